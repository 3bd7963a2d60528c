about: When the provisioner gives back the only node, the gang asks for that node again.
steps:
- nodes: [{name: a}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: &asked [{object: persistentvolumeclaims/data, path: '.metadata.annotations.volume\.kubernetes\.io/selected-node', matches: a}]
- patch: {object: persistentvolumeclaims/data, with: {metadata: {annotations: {volume.kubernetes.io/selected-node: null}}}}
- expect: *asked
