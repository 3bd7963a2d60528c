apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: openmpi}
spec:
  slotsPerWorker: 2
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy: {backoffLimit: 0}
  mpiReplicaSpecs:
    Launcher:
      restartPolicy: Never
      template:
        spec:
          containers:
          - name: main
            image: debian
            command: [mpirun.openmpi, --allow-run-as-root, --bind-to, none, python3, -c]
            args:
            - |
              from mpi4py import MPI
              hosts = MPI.COMM_WORLD.gather(MPI.Get_processor_name())
              if hosts: print("ranks:", *hosts)
    Worker:
      replicas: 2
      template: {spec: {containers: [{name: main, image: debian}]}}
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: mpich}
spec:
  mpiImplementation: MPICH
  slotsPerWorker: 2
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy: {backoffLimit: 0}
  mpiReplicaSpecs:
    Launcher:
      restartPolicy: Never
      template: {spec: {containers: [{name: main, image: debian, command: [sh, -c, 'echo ranks: $(mpirun.mpich hostname | sort)']}]}}
    Worker:
      replicas: 2
      template: {spec: {containers: [{name: main, image: debian}]}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: volcano}
spec:
  plugins: {mpi: []}
  tasks:
  - name: master
    replicas: 1
    dependsOn: {name: [worker]}
    policies: [{event: TaskCompleted, action: CompleteJob}]
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: main
          image: debian
          command: [sh, -c, 'mpirun.openmpi --allow-run-as-root --bind-to none --host "$MPI_HOST" python3 -c "$0"']
          args:
          - |
            from mpi4py import MPI
            hosts = MPI.COMM_WORLD.gather(MPI.Get_processor_name())
            if hosts: print("ranks:", *hosts)
  - name: worker
    replicas: 2
    template: {spec: {restartPolicy: Never, containers: [{name: main, image: debian, command: [/usr/sbin/sshd, -De]}]}}
