about: Members that share one unbound local claim must all go to one node, so the volume on the small node will not do.
steps:
- nodes: [{name: small, has: {cpu: 1}}, {name: large, has: {cpu: 2}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- each: [small, large]
  create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk-$each}
    spec:
      storageClassName: local
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      local: {path: /mnt/disk}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [$each]}]}]}}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect:
  - {pods: gang=g, bound: 2, within: [large]}
  - {object: persistentvolumeclaims/data, path: .spec.volumeName, matches: disk-large}
