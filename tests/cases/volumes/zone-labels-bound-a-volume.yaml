about: An older volume names its zones in a label, and nodes may carry the newer form of that label.
steps:
- nodes:
  - {name: a, has: {cpu: 1}, labels: {topology.kubernetes.io/zone: one}}
  - {name: b, has: {cpu: 1}, labels: {topology.kubernetes.io/zone: two}}
  - {name: c, has: {cpu: 1}, labels: {topology.kubernetes.io/zone: three}}
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data, labels: {failure-domain.beta.kubernetes.io/zone: two__three}}
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], csi: {driver: disks.example.test, volumeHandle: data}}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: data, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 3, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: [{pods: gang=g, bound: 2, within: [b, c], says: '.*1 out of reach of a volume.*'}]
