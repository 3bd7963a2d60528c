about: A ReadWriteOncePod claim serves one pod, inside a gang as between gangs, and passes on when that pod goes.
steps:
- nodes: [{name: a}, {name: b}]
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOncePod]
      csi: {driver: disks.example.test, volumeHandle: data}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: data, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}}
- gang: {name: pair, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: &uses {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: [{pods: gang=pair, bound: 0, says: &inUse '.*another pod uses the ReadWriteOncePod claim data.*'}]
- gang: {name: first, spec: {minMember: 1}, roles: &one [{name: worker, replicas: 1, spec: *uses}]}
- expect: [{pods: gang=first, running: 1}]
- gang: {name: second, spec: {minMember: 1}, roles: *one}
- expect: [{pods: gang=second, bound: 0, says: *inUse}]
- pods: {match: gang=first, become: Gone}
- expect: [{pods: gang=second, bound: 1}, {pods: gang=pair, bound: 0}]
