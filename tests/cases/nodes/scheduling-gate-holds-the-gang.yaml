about: A gated member that the minimum needs keeps the whole gang waiting, and takes no room meanwhile.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- gang:
    name: g
    spec: {minMember: 2}
    roles: [{name: free, replicas: 1, needs: {cpu: 1}}, {name: gated, replicas: 1, needs: {cpu: 1}, spec: {schedulingGates: [{name: example.test/wait}]}}]
- expect: [{pods: role=free, says: 'SchedulingGates: Only 1 of the 2 pods .* free of scheduling gates.'}, {pods: role=gated, says: 'SchedulingGated: .*'}]
- gang: {name: other, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 2}}]}
- expect: [{pods: gang=other, running: 1}, {pods: gang=g, bound: 0}]
- pods: {match: gang=other, become: Succeeded}
- patch: {object: pods/g-gated-0, with: {spec: {schedulingGates: null}}}
- expect: [{pods: gang=g, bound: 2}]
