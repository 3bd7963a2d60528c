about: Members on three nodes share one ReadWriteMany claim. When its volume turns out not to reach them all, they move to where it does.
steps:
- nodes: [{name: a, has: {cpu: 1}, labels: {zone: near}}, {name: b, has: {cpu: 1}, labels: {zone: far}}, {name: c, count: 2, has: {cpu: 1}, labels: {zone: near}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect:
  - {object: persistentvolumeclaims/data, path: '.metadata.annotations.volume\.kubernetes\.io/selected-node', matches: a}
  - {pods: gang=g, bound: 0, nominated: 3, says: '.* 0 of 1 are ready.'}
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      storageClassName: fast
      claimRef: {namespace: $namespace, name: data}
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteMany]
      csi: {driver: disks.example.test, volumeHandle: data}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [near]}]}]}}
- expect: [{pods: gang=g, bound: 3, within: [a, c-0, c-1]}]
