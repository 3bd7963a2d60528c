about: Without eviction a guarantee stays free on the nodes that its owner may use, and a guest is told so.
steps:
- nodes:
  - {name: fast, labels: {volcano.sh/nodegroup-name: fast}, has: {nvidia.com/gpu: 4}}
  - {name: slow, labels: {volcano.sh/nodegroup-name: slow}, has: {nvidia.com/gpu: 4}}
- create:
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: owner}
    spec:
      weight: 1
      guarantee: {resource: {nvidia.com/gpu: 3}}
      affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [fast]}}
- expect: [{object: queues.scheduling.volcano.sh/owner, path: .status.state, matches: Open}]
- gang: {name: guest, spec: {minMember: 1}, roles: [{name: worker, replicas: 8, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=guest, bound: 5, says: 'Unschedulable: .* 1 with room kept for the guarantee of queue "owner",.*'}]
- gang: {name: owner, spec: {minMember: 3, queue: owner}, roles: [{name: worker, replicas: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=owner, bound: 3}, {pods: gang=guest, bound: 5}]
