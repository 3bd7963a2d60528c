about: A launcher's pod comes before its claim, and is deleted while its volume is provisioned. A rival gets its room at neither time.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a, has: {cpu: 3}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      mpiReplicaSpecs:
        Launcher:
          replicas: 1
          template:
            spec:
              containers: &main [{name: main, image: example.test/mpi, resources: {limits: {cpu: 1}}}]
              volumes:
              - name: scratch
                ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
        Worker: {replicas: 2, template: {spec: {containers: *main}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, running: 2}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- pods: {match: *workers, become: Ready}
- expect: [{pods: &launcher training.kubeflow.org/job-role=launcher, bound: 0, nominated: 1}]
- pods: {match: *launcher, become: Gone}
- hold: [{pods: gang=rival, bound: 0}]
