about: A bound volume's node affinity decides where its users go, and a gang too large for that zone waits for it to grow.
steps:
- nodes: [{name: east, count: 2, has: {cpu: 1}, labels: {zone: east}}, {name: west-0, has: {cpu: 1}, labels: {zone: west}}]
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteMany]
      csi: {driver: disks.example.test, volumeHandle: data}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [west]}]}]}}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: data, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: .*2 out of reach of a volume.*'}]
- nodes: [{name: west-1, has: {cpu: 1}, labels: {zone: west}}]
- expect: [{pods: gang=g, bound: 2, within: [west-0, west-1]}]
