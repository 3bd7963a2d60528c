about: Roles that would rather be apart are apart where they can be, and share a node where they must.
steps:
- nodes: [{name: a, count: 2}]
- gang:
    name: apart
    annotations: {volcano.sh/task-topology-anti-affinity: "ps,worker"}
    spec: {minMember: 4}
    roles: [{name: ps, replicas: 2}, {name: worker, replicas: 2}]
- gang:
    name: crowded
    annotations: {volcano.sh/task-topology-anti-affinity: shard}
    spec: {minMember: 3}
    roles: [{name: shard, replicas: 3}]
- expect:
  - {pods: gang=apart, bound: 4, spread: 2}
  - {pods: role=ps, spread: 1}
  - {pods: role=worker, spread: 1}
  - {pods: gang=crowded, bound: 3, spread: 2}
