about: A member that also names a native PodGroup waits with a message, and so does the gang that needs it.
steps:
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: plain, replicas: 1}, {name: native, replicas: 1, spec: {schedulingGroup: {podGroupName: native}}}]}
- expect:
  - {pods: gang=g, bound: 0, says: 'Unsupported: .*schedulingGroup.*not supported.*'}
  - {group: g, says: 'Unschedulable: Pod g-native-0 uses .*schedulingGroup.*'}
