about: With room for only one member, it goes to the role that the task order names first.
steps:
- nodes: [{name: a, has: {cpu: 1}, spec: {unschedulable: true}}]
- gang:
    name: g
    annotations: {volcano.sh/task-topology-task-order: "mid-role, z-role"}
    spec: {minMember: 1}
    roles: [{name: a-role, replicas: 1, needs: {cpu: 1}}, {name: mid-role, replicas: 1, needs: {cpu: 1}}, {name: z-role, replicas: 1, needs: {cpu: 1}}]
- expect: [{pods: gang=g, says: '.*cordoned.*'}]
- patch: {object: nodes/a, with: {spec: {unschedulable: false}}}
- expect: [{pods: role=mid-role, bound: 1}]
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: role=z-role, bound: 1}, {pods: role=a-role, bound: 0}]
