about: Members with like claims are not alike if some of them share one. The three that do need the one node that holds them all.
steps:
- nodes: [{name: a, has: {cpu: 1}}, {name: b, has: {cpu: 2}}, {name: c, has: {cpu: 3}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- each: [a, b, c]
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
- each: [own, shared]
  create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $each}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- gang:
    name: g
    spec: {minMember: 4}
    roles:
    - {name: worker, replicas: 1, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: own}}]}}
    - {name: worker, replicas: 3, from: 1, labels: {uses: shared}, needs: {cpu: 1}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}}
- expect: [{pods: gang=g, bound: 4}, {pods: uses=shared, within: [c]}]
