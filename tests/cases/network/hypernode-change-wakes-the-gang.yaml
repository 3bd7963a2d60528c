about: A hard topology waits while the network is not described, and while no domain holds it. A change to a HyperNode wakes it.
steps:
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}}, {name: b, count: 1, has: {nvidia.com/gpu: 1}}, {name: c, count: 1, has: {nvidia.com/gpu: 1}}]
- gang: {name: g, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, bound: 0, says: 'InvalidField: .*no HyperNodes.*'}]
- each: [a, b]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: .*outside the network topology domain.*'}]
- patch: {object: hypernodes.topology.volcano.sh/b, with: {spec: {members: [{type: Node, selector: {regexMatch: {pattern: '^[bc]-'}}}]}}}
- expect: [{pods: gang=g, bound: 2, within: [b-0, c-0]}]
