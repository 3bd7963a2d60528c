about: Two gangs wake at once for three local volumes. One gets two, and the other claims none until a fourth comes.
steps:
- nodes: [{name: a, spec: {unschedulable: true}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- each: [one, two, three]
  create: &disk
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: $each}
    spec:
      storageClassName: local
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      local: {path: /mnt/$each}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}
- each: [g, h]
  gang:
    name: $each
    spec: {minMember: 2}
    roles:
    - name: worker
      replicas: 2
      spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
- expect: [{pods: role=worker, says: .*cordoned.*}]
- patch: {object: nodes/a, with: {spec: {unschedulable: false}}}
- expect:
  - {pods: role=worker, bound: 2, gangs: 1, says: '.*no volume to bind.*'}
  - {object: persistentvolumes, path: '.items[*].spec.claimRef.name', distinct: 2}
- {each: [four], create: *disk}
- expect: [{pods: role=worker, bound: 4}]
