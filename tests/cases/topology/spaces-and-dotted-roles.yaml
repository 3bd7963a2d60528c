about: Role names may hold dots and hyphens, and have spaces around them.
steps:
- nodes: [{name: a, count: 4}]
- gang:
    name: g
    annotations: {volcano.sh/task-topology-affinity: " ps.v1 , gpu-worker.v1 ", volcano.sh/task-topology-anti-affinity: " ps.v1 ; log-sink "}
    spec: {minMember: 7}
    roles: [{name: ps.v1, replicas: 2}, {name: gpu-worker.v1, replicas: 2}, {name: log-sink, replicas: 3}]
- expect:
  - {pods: gang=g, bound: 7}
  - {pods: role=ps.v1, spread: 2}
  - {pods: 'role in (ps.v1, gpu-worker.v1)', spread: 2}
  - {pods: role=log-sink, spread: 3}
  - {events: reason=InvalidTaskTopology, exist: 0}
