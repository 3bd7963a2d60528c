about: One member's claim is missing and then unbound. The whole gang says so, and starts when the claim is bound.
steps:
- nodes: [{name: a}]
- gang:
    name: g
    spec: {minMember: 2}
    roles: [{name: worker, replicas: 1}, {name: reader, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]
- expect:
  - {pods: gang=g, bound: 0, says: 'ClaimUnusable: PersistentVolumeClaim "data" does not exist.'}
  - {group: g, says: '.*"data" does not exist.*'}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- expect: [{pods: gang=g, bound: 0, says: 'ClaimUnusable: PersistentVolumeClaim "data" is not bound yet.'}]
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: data}
- expect: [{pods: gang=g, bound: 2}]
