about: A gang that does not fit says how much of it would and what each node lacks, and keeps that up to date.
steps:
- gang: {name: g, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, needs: {cpu: 500m, memory: 2Gi, nvidia.com/gpu: 4}}]}
- expect: [{pods: gang=g, says: 'Unschedulable: .*The cluster has no nodes.'}]
- nodes: [{name: small, count: 2, has: {nvidia.com/gpu: 2}}, {name: large, has: {nvidia.com/gpu: 4}}]
- expect:
  - pods: gang=g
    says: >-
      Unschedulable: There is room for 1 of the 3 pods that the gang needs.
      A pod of role "worker" asks for 500m cpu, 2Gi memory, 4 nvidia.com/gpu.*
      2 with insufficient nvidia.com/gpu even when empty, 1 with insufficient free nvidia.com/gpu.
  - {group: g, phase: Inqueue, says: 'Unschedulable: There is room for 1 of the 3 pods .*'}
- nodes: [{name: another, has: {nvidia.com/gpu: 4}}]
- expect: [{pods: gang=g, says: '.*room for 2 of the 3 pods.*'}, {group: g, says: '.*room for 2 of the 3 pods.*'}]
