about: A node takes no more volumes than its driver allows, a shared one counts once, and a slot that comes free wakes the gang.
steps:
- nodes: [{name: a}]
- create: {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disks.example.test, nodeID: a, allocatable: {count: 2}}]}}
- each: [old, one, two]
  create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: $each}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: $each}
- each: [old, one, two]
  create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $each}, spec: {volumeName: $each, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang: {name: old, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: old}}]}}]}
- expect: [{pods: gang=old, running: 3}]
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - {name: worker, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: one}}]}}
    - {name: worker, replicas: 1, from: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: two}}]}}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: .*1 at the volume attach limit of disks.example.test.*'}]
- pods: {match: gang=old, become: Succeeded}
- expect: [{pods: gang=g, bound: 2}]
