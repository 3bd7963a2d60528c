about: Moving a waiting group to another queue, or lowering its minimum, takes effect at once.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- gang: {name: g, spec: {minMember: 3, queue: nowhere}, roles: [{name: worker, replicas: 3, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, says: 'QueueMissing: .*'}]
- patch: {object: &g podgroups.scheduling.volcano.sh/g, with: {spec: {queue: default}}}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: .*'}]
- patch: {object: *g, with: {spec: {minMember: 2}}}
- expect: [{pods: gang=g, bound: 2, says: 'Unschedulable: The gang has its minimum.*'}, {group: g, phase: Running}]
