about: Subgroups have a topology of their own. Each takes the tightest leaf that holds it, though its ranks are not neighbours.
steps:
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}}, {name: b, count: 2, has: {nvidia.com/gpu: 1}}, {name: c, count: 3, has: {nvidia.com/gpu: 1}}]
- each: [a, b, c]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- gang:
    name: g
    spec:
      minMember: 4
      subGroupPolicy: [{name: stage, subGroupSize: 2, minSubGroups: 2, matchLabelKeys: [part], networkTopology: {mode: hard, highestTierAllowed: 1}}]
    roles:
    - {name: worker, replicas: 1, from: 0, labels: {part: one}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 1, from: 1, labels: {part: two}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 1, from: 2, labels: {part: one}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 1, from: 3, labels: {part: two}, needs: {nvidia.com/gpu: 1}}
- expect: [{pods: part=one, bound: 2, within: [b-0, b-1]}, {pods: part=two, bound: 2, within: [c-0, c-1, c-2]}]
