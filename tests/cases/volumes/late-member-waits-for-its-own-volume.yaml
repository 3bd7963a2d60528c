about: A member that joins a running gang waits for its own volume, and the gang runs on.
steps:
- nodes: [{name: a}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2}]}
- expect: [{pods: gang=g, running: 2}]
- gang: {name: g, roles: [{name: spare, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: [{group: g, phase: Running}, {pods: role=spare, bound: 0, nominated: 1}]
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      storageClassName: fast
      claimRef: {namespace: $namespace, name: data}
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: data}
- expect: [{pods: gang=g, running: 3}]
