about: A queue takes no more of a node group than its limit, and its next gang starts when that has room.
steps:
- nodes: [{name: a, labels: {volcano.sh/nodegroup-name: h100}, has: {nvidia.com/gpu: 8}}]
- create:
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: team, annotations: {volcano.sh/nodegroup-resource-limits: '{"h100": {"nvidia.com/gpu": "3"}}'}}
    spec: {weight: 1}
- gang: {name: first, spec: {minMember: 2, queue: team}, roles: &two [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=first, running: 2}]
- gang: {name: second, spec: {minMember: 2, queue: team}, roles: *two}
- expect: [{pods: gang=second, bound: 0, says: 'OverQuota: It needs 2 nvidia.com/gpu, but queue "team" has 1 left of its limit of 3 for node group "h100".'}]
- pods: {match: gang=first, become: Succeeded}
- expect: [{pods: gang=second, bound: 2}]
