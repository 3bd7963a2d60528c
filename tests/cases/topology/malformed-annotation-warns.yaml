about: A malformed annotation gives one Warning that names the cause, and the gang runs all the same.
steps:
- nodes: [{name: a}]
- gang: {name: empty, annotations: {volcano.sh/task-topology-affinity: "ps,,worker"}, spec: &spec {minMember: 2}, roles: &roles [{name: ps, replicas: 1}, {name: worker, replicas: 1}]}
- gang: {name: repeat, annotations: {volcano.sh/task-topology-anti-affinity: "ps,ps"}, spec: *spec, roles: *roles}
- gang: {name: groups, annotations: {volcano.sh/task-topology-task-order: "ps;worker"}, spec: *spec, roles: *roles}
- gang: {name: typo, annotations: {volcano.sh/task-topology-affinity: "ps,wroker"}, spec: *spec, roles: *roles}
- expect:
  - {pods: gang, bound: 8}
  - {events: 'type=Warning,reason=InvalidTaskTopology', exist: 4}
  - {events: involvedObject.name=empty, says: '.*task-topology-affinity has an empty role name.*'}
  - {events: involvedObject.name=repeat, says: '.*task-topology-anti-affinity repeats the role "ps".*'}
  - {events: involvedObject.name=groups, says: '.*task-topology-task-order .* cannot contain ";".*'}
  - {events: involvedObject.name=typo, says: '.*"wroker", which no pod has.*'}
