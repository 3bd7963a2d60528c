about: A node with a PreferNoSchedule taint is used only when no other has room.
steps:
- nodes: [{name: a, has: {cpu: 2}, spec: {taints: [{key: old, effect: PreferNoSchedule}]}}, {name: b, has: {cpu: 3}}]
- gang: {name: first, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=first, bound: 2, within: [b]}]
- gang: {name: second, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=second, bound: 2, spread: 2}]
