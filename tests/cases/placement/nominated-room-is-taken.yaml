about: Room that another scheduler has nominated is kept from an equal priority, but not from a higher one, and comes free with the nomination's end.
steps:
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: above-the-neighbour}, value: 1}
- nodes: [{name: a, has: {nvidia.com/gpu: 8}}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: neighbour}
    spec: {containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 6}}}]}
- patch: {object: pods/neighbour, subresource: status, with: {status: {nominatedNodeName: a}}}
- gang: {name: equal, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 2}}]}
- expect: [{pods: gang=equal, bound: 0, says: 'Unschedulable: .* nominated for pod .*/neighbour.*'}]
- gang: {name: higher, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 4}, spec: {priorityClassName: above-the-neighbour}}]}
- expect: [{pods: gang=higher, bound: 1}, {pods: gang=equal, bound: 0}]
- patch: {object: pods/neighbour, subresource: status, with: {status: {nominatedNodeName: null}}}
- expect: [{pods: gang=equal, bound: 2}]
