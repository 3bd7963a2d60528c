about: A member's room comes free only some time after its deletion, and is kept for its replacement then.
kubelet: {holdTerminating: true}
steps:
- nodes: [{name: gpu, count: 2, has: {nvidia.com/gpu: 1}}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2}]
- gang: {name: newcomer, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=newcomer, says: 'Unschedulable: .*'}]
- pods: {match: gang=g, count: 1, become: Terminating}
- hold: [{pods: gang=newcomer, bound: 0}]
  seconds: 1
- pods: {match: gang=g, count: 1, become: Gone}
- hold: [{pods: gang=newcomer, bound: 0}]
  seconds: 1
- gang: {name: g, roles: [{name: worker, replicas: 1, from: 0, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2}, {pods: gang=newcomer, bound: 0}]
