about: When the provisioner cannot serve a node, it removes the annotation. That member moves, and the other keeps its volume and its node.
steps:
- nodes: [{name: a, has: {cpu: 1}}, {name: b, has: {cpu: 1}}, {name: c, has: {cpu: 1}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - name: worker
      replicas: 2
      needs: {cpu: 1}
      spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
- expect: [{object: persistentvolumeclaims, path: &selected '.items[*].metadata.annotations.volume\.kubernetes\.io/selected-node', matches: a b}]
- patch: {object: persistentvolumeclaims/g-worker-0-data, with: {metadata: {annotations: {volume.kubernetes.io/selected-node: null}}}}
- expect: [{object: persistentvolumeclaims, path: *selected, matches: c b}, {pods: gang=g, bound: 0}]
- each: [g-worker-0-data, g-worker-1-data]
  create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: $each}
    spec:
      storageClassName: fast
      claimRef: {namespace: $namespace, name: $each}
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: $each}
- expect: [{object: pods, path: '.items[*].spec.nodeName', matches: c b}]
