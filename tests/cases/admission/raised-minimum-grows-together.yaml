about: A running gang whose minimum is raised stays Running, and its new members start together or not at all.
steps:
- nodes: [{name: a, count: 3, has: &node {nvidia.com/gpu: 8}}]
- gang: {name: ray, spec: {minMember: 2}, roles: [{name: first, replicas: 2, needs: *node}]}
- expect: [&first {pods: role=first, running: 2}, &running {group: ray, phase: Running}]
- patch: {object: podgroups.scheduling.volcano.sh/ray, with: {spec: {minMember: 4}}}
- expect: [{group: ray, says: ".*Only 2 of the 4 pods.*"}]
- gang: {name: ray, roles: [{name: later, replicas: 2, needs: *node}]}
- expect: [{pods: role=later, says: ".*insufficient free nvidia.com/gpu.*"}]
- hold: [*first, *running, {pods: role=later, bound: 0}]
- nodes: [{name: b, has: *node}]
- expect: [{pods: gang=ray, running: 4}]
