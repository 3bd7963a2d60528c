# Four workers of four GPUs, and a launcher that starts only when all of them are Ready.
# The muster-sandbox/ annotations script the sandbox's stand-in kubelet; a real cluster ignores them.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
spec:
  launcherCreationPolicy: WaitForWorkersReady
  slotsPerWorker: 4
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        metadata:
          annotations:
            muster-sandbox/succeed-after: 3s
        spec:
          containers:
          - name: launcher
            image: allreduce # your image, with mpirun and sshd
            command: [mpirun, -n, "16", python, train.py]
            resources:
              limits: {cpu: 1, memory: 1Gi}
    Worker:
      replicas: 4
      template:
        metadata:
          annotations:
            muster-sandbox/ready-after: 2s
        spec:
          containers:
          - name: worker
            image: allreduce
            readinessProbe:
              tcpSocket: {port: 22}
            resources:
              limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 4}
