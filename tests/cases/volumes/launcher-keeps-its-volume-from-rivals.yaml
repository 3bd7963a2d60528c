about: The only volume that can serve a promised launcher is kept for it, or its workers would wait for ever.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk-a}
    spec:
      storageClassName: local
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      local: {path: /mnt/disk}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}
- each: [results, rival]
  create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $each}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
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
              containers: &main [{name: main, image: example.test/mpi}]
              volumes: [{name: data, persistentVolumeClaim: {claimName: results}}]
        Worker: {replicas: 2, template: {spec: {containers: *main}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, running: 2}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: rival}}]}}]}
- expect: [{pods: gang=rival, says: '.*no volume to bind.*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]
