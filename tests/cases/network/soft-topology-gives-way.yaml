about: A soft topology takes one leaf if one holds the gang, and otherwise runs across them.
steps:
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}}, {name: b, count: 3, has: {nvidia.com/gpu: 1}}, {name: c, count: 2, has: {nvidia.com/gpu: 1}}]
- each: [a, b, c]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- gang: {name: fits, spec: &soft {minMember: 3, networkTopology: {mode: soft}}, roles: &three [{name: worker, replicas: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=fits, bound: 3, within: [b-0, b-1, b-2]}]
- gang: {name: crosses, spec: *soft, roles: *three}
- expect: [{pods: gang=crosses, bound: 3}]
