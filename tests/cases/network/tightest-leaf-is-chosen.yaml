about: Members are listed by name, by pattern or by label. Each gang takes the smallest leaf that holds it.
steps:
- nodes:
  - {name: big, count: 4, has: {nvidia.com/gpu: 1}}
  - {name: mid, count: 3, has: {nvidia.com/gpu: 1}, labels: {switch: mid}}
  - {name: small, count: 2, has: {nvidia.com/gpu: 1}}
- each: [big]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: mid}
    spec: {tier: 1, members: [{type: Node, selector: {labelMatch: {matchLabels: {switch: mid}}}}]}
- create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: small}
    spec: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: small-0}}}, {type: Node, selector: {exactMatch: {name: small-1}}}]}
- gang: {name: pair, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=pair, bound: 2, within: [small-0, small-1]}]
- gang: {name: trio, spec: {minMember: 3, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=trio, bound: 3, within: [mid-0, mid-1, mid-2]}]
- gang: {name: quartet, spec: {minMember: 4, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 4, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=quartet, bound: 4}]
