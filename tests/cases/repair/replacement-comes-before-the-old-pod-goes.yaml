about: A replacement that arrives while the old pod still terminates gets its room, ahead of a gang of higher priority.
kubelet: {holdTerminating: true}
steps:
- nodes: [{name: gpu, count: 2, has: &gpu {nvidia.com/gpu: 1}}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: *gpu}]}
- expect: [{pods: gang=g, running: 2}]
- gang: {name: newcomer, spec: {minMember: 1, priorityClassName: urgent}, roles: [{name: worker, replicas: 1, needs: *gpu}]}
- pods: {match: gang=g, count: 1, become: Terminating}
- gang: {name: g, roles: [{name: worker, replicas: 1, from: 2, needs: *gpu}]}
- expect: [{pods: role=worker, bound: 1, says: 'Unschedulable: .*'}]
- delete: pods/g-worker-0
- expect: [{pods: gang=g, running: 2}, {pods: gang=newcomer, bound: 0}]
