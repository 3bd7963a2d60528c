about: No member is bound until every volume is provisioned. The gang keeps and shows its room, and other gangs run meanwhile.
steps:
- nodes: [{name: gpu, count: 2, has: {nvidia.com/gpu: 1}}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- gang:
    name: g
    spec: {minMember: 3}
    roles:
    - {name: chief, replicas: 1}
    - name: worker
      replicas: 2
      needs: {nvidia.com/gpu: 1}
      spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}
- expect:
  - {object: persistentvolumeclaims, path: '.items[*].metadata.annotations.volume\.kubernetes\.io/selected-node', matches: gpu-0 gpu-1}
  - {pods: gang=g, bound: 0, nominated: 3, says: 'ClaimsPending: .* 0 of 2 are ready.'}
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
- gang: {name: other, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- each: [g-worker-0-data]
  create: &provisioned
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: $each}
    spec:
      storageClassName: fast
      claimRef: {namespace: $namespace, name: $each}
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: $each}
- expect:
  - {pods: gang=g, bound: 0, nominated: 3, says: '.* 1 of 2 are ready.'}
  - {pods: gang=other, running: 2}
  - {pods: gang=rival, bound: 0, says: '.*2 with insufficient free nvidia.com/gpu.*'}
- {each: [g-worker-1-data], create: *provisioned}
- expect:
  - {pods: gang=g, running: 3}
  - {object: pods/g-worker-1, path: .spec.nodeName, matches: gpu-1}
  - {pods: gang=rival, bound: 0}
