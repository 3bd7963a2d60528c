about: A gang whose minimum is lowered to the members that it has left needs no replacement.
steps:
- nodes: [{name: gpu, count: 2, has: {nvidia.com/gpu: 1}}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2}]
- gang: {name: newcomer, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=newcomer, says: 'Unschedulable: .*'}]
- pods: {match: gang=g, count: 1, become: Gone}
- hold: [{pods: gang=newcomer, bound: 0}]
  seconds: 1
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {spec: {minMember: 1}}}
- expect: [{pods: gang=newcomer, bound: 1}]
