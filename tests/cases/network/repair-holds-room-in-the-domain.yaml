about: When a lost member's node goes too, the room that is held for it is in the gang's leaf, and other leaves stay free.
steps:
- nodes: [{name: b, count: 2, has: {nvidia.com/gpu: 1}}]
- each: [a, b]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- gang: {name: g, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2}]
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}}, {name: b-2, has: {nvidia.com/gpu: 1}}]
- patch: {object: nodes/b-0, with: {spec: {unschedulable: true}}}
- pods: {match: gang=g, count: 1, become: Gone}
- gang: {name: newcomer, spec: {minMember: 1}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=newcomer, bound: 1, within: [a-0], says: '.*spare.*'}]
- gang: {name: g, roles: [{name: worker, replicas: 1, from: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, bound: 2, within: [b-1, b-2]}]
