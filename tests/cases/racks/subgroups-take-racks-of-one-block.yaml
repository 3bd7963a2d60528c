about: The gang must fit one block and each subgroup one rack. The tighter block has the room, but in racks that are too small.
steps:
- nodes:
  - {name: a, count: 3, has: {nvidia.com/gpu: 1}, labels: {block: east, rack: one}}
  - {name: b, count: 1, has: {nvidia.com/gpu: 1}, labels: {block: east, rack: two}}
  - {name: c, count: 2, has: {nvidia.com/gpu: 1}, labels: {block: west, rack: one}}
  - {name: d, count: 3, has: {nvidia.com/gpu: 1}, labels: {block: west, rack: two}}
- gang:
    name: g
    spec:
      minMember: 4
      networkTopology: {mode: hard, highestTierAllowed: 2}
      subGroupPolicy: [{name: stage, subGroupSize: 2, minSubGroups: 2, matchLabelKeys: [part], networkTopology: {mode: hard, highestTierAllowed: 1}}]
    roles:
    - {name: worker, replicas: 2, from: 0, labels: {part: one}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 2, from: 2, labels: {part: two}, needs: {nvidia.com/gpu: 1}}
- expect: [{pods: part=one, bound: 2, within: [c-0, c-1]}, {pods: part=two, bound: 2, within: [d-0, d-1, d-2]}]
