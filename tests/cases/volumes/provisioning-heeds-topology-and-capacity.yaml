about: A volume is asked for only where its class is allowed and its driver reports space.
steps:
- nodes: [{name: a, labels: {zone: a}}, {name: b, labels: {zone: b}}, {name: c, labels: {zone: c}}]
- create: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks.example.test}, spec: {storageCapacity: true}}
- create:
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: disks.example.test
    volumeBindingMode: WaitForFirstConsumer
    allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b, c]}]}]
- each: [a, b, c]
  create: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: $each}, storageClassName: fast, nodeTopology: {matchLabels: {zone: $each}}, capacity: 100Mi}
- patch: {object: csistoragecapacities.storage.k8s.io/a, with: {capacity: 1Ti}}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: [{pods: gang=g, says: 'Unschedulable: .*3 with no volume to bind or provision.*'}]
- patch: {object: csistoragecapacities.storage.k8s.io/c, with: {capacity: 1Ti}}
- expect: [{object: persistentvolumeclaims/data, path: '.metadata.annotations.volume\.kubernetes\.io/selected-node', matches: c}]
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
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [c]}]}]}}
- expect: [{pods: gang=g, bound: 1, within: [c]}]
