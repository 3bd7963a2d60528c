about: A launcher that has no pod yet counts with its claim. Workers wait until it can be served, and its room is held by its volume.
kubelet: {holdReady: true}
steps:
- nodes: [{name: a, has: {cpu: 2}}, {name: b, has: {cpu: 1}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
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
              volumes: [{name: data, persistentVolumeClaim: {claimName: results}}]
        Worker: {replicas: 2, template: {spec: {containers: *main}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, bound: 0, says: '.*"results" does not exist.'}]
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: results}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- expect: [{pods: *workers, bound: 0, says: '.*no volume to bind.*'}]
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
- expect: [{pods: *workers, running: 2, spread: 2}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=rival, says: 'Unschedulable: .*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1, within: [a]}, {pods: gang=rival, bound: 0}]
