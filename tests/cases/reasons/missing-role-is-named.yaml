about: A gang with enough pods, but too few of one role, names that role.
steps:
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 3, minTaskMember: {ps: 2}}, roles: [{name: ps, replicas: 1}, {name: worker, replicas: 3}]}
- expect: [{pods: gang=g, bound: 0, says: 'TooFewPods: Only 1 of the 2 pods of role "ps" .*'}]
- gang: {name: g, roles: [{name: ps, replicas: 1, from: 1}]}
- expect: [{pods: gang=g, bound: 5}]
