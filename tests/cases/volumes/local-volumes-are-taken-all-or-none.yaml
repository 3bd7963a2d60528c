about: Each member's ephemeral claim needs a local volume. With one too few, none is claimed; with enough, each member sits by its own.
steps:
- nodes: [{name: a}, {name: b}, {name: c}, {name: d}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- each: [b, c]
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
- gang:
    name: g
    spec: {minMember: 3}
    roles:
    - name: worker
      replicas: 3
      spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
- expect: [{pods: gang=g, says: 'Unschedulable: There is room for 2 of the 3 .*4 with no volume to bind or provision.*'}]
- hold: [{pods: gang=g, bound: 0}, {object: persistentvolumes, path: '.items[*].spec.claimRef.name', matches: ''}]
  seconds: 1
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk-d}
    spec:
      storageClassName: local
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      local: {path: /mnt/disk}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [d]}]}]}}
- expect:
  - {pods: gang=g, bound: 3, spread: 3, within: [b, c, d]}
  - {object: persistentvolumes, path: '.items[*].spec.claimRef.name', matches: g-worker-0-data g-worker-1-data g-worker-2-data}
  - {object: pods, path: '.items[*].spec.nodeName', matches: b c d}
