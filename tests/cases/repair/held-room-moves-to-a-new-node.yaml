about: A lost member's node is deleted. The next room to appear is kept for its replacement.
steps:
- nodes: [{name: gpu, count: 2, has: {nvidia.com/gpu: 1}}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2}]
- gang: {name: newcomer, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=newcomer, says: 'Unschedulable: .*'}]
- pods: {match: gang=g, count: 1, become: Gone}
- expect: [{group: g, phase: Unknown}] # or the nodes, which are watched apart, could overtake the pod
- delete: nodes/gpu-0
- nodes: [{name: new, has: {nvidia.com/gpu: 1}}]
- hold: [{pods: gang=newcomer, bound: 0}]
  seconds: 1
- gang: {name: g, roles: [{name: worker, replicas: 1, from: 0, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2, within: [gpu-1, new]}, {pods: gang=newcomer, bound: 0}]
