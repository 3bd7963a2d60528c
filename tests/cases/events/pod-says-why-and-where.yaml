about: A waiting pod and its PodGroup each have one Event, which follows the reason. A bound pod has one that names its node.
steps:
- nodes: [{name: a, has: {cpu: 1}}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: first, replicas: 1, needs: {cpu: 1}}]}
- expect:
  - {events: &pod 'type=Warning,reason=FailedScheduling,involvedObject.kind=Pod', exist: 1, says: Only 1 of the 2 pods.*}
  - {events: &group 'type=Warning,reason=Unschedulable,involvedObject.kind=PodGroup,involvedObject.name=g', exist: 1, says: Only 1 of the 2 pods.*}
- gang: {name: g, roles: [{name: second, replicas: 1, needs: {cpu: 1}}]}
- expect:
  - {events: 'reason=FailedScheduling,involvedObject.name=g-first-0', exist: 1, says: There is room for 1 of the 2 pods.*}
  - {events: *pod, exist: 2}
  - {events: *group, exist: 1, says: There is room for 1 of the 2 pods.*}
- nodes: [{name: b, has: {cpu: 1}}]
- expect:
  - {events: 'type=Normal,reason=Scheduled,involvedObject.kind=Pod', exist: 2, says: Successfully assigned .*/g-.* to b}
