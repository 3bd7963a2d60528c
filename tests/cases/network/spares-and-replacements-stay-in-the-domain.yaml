about: Once a gang has its leaf, later members wait for room there rather than take free nodes elsewhere.
steps:
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}}, {name: b, count: 2, has: {nvidia.com/gpu: 1}}]
- each: [a, b]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- gang: {name: g, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, running: 2, within: [b-0, b-1], says: &outside '.*1 outside the network topology domain.*'}]
- nodes: [{name: b-2, has: {nvidia.com/gpu: 1}}]
- expect: [{pods: gang=g, running: 3, within: &leaf [b-0, b-1, b-2]}]
- {each: [b-0, b-1], patch: {object: nodes/$each, with: {spec: {unschedulable: true}}}}
- pods: {match: gang=g, count: 2, become: Gone}
- gang: {name: g, roles: [{name: worker, replicas: 1, from: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, bound: 1, says: *outside}]
- patch: {object: nodes/b-1, with: {spec: {unschedulable: false}}}
- expect: [{pods: gang=g, bound: 2, within: *leaf}]
