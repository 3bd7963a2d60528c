about: Freed room goes to the gang of the highest priority, and among equals to the oldest.
steps:
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
- gang: {name: z-old, spec: {minMember: 2}, roles: &two [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=z-old, says: .+}]
- gang: {name: a-young, spec: {minMember: 2}, roles: *two}
- gang: {name: urgent, spec: {minMember: 2, priorityClassName: urgent}, roles: *two}
- expect: [{pods: role=worker, says: .+}]
- nodes: [{name: a, has: {cpu: 3}}]
- expect: [{pods: gang=urgent, running: 2}, {pods: role=worker, bound: 2}]
- pods: {match: gang=urgent, become: Succeeded}
- expect: [{pods: gang=z-old, bound: 2}, {pods: gang=a-young, bound: 0}]
