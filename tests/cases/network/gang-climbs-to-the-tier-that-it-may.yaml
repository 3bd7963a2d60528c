about: No leaf holds the gang. It waits while it may not cross leaves, and then takes the one spine that holds it.
steps:
- nodes: [{name: a, count: 2, has: {nvidia.com/gpu: 1}}, {name: b, count: 1, has: {nvidia.com/gpu: 1}}, {name: c, count: 2, has: {nvidia.com/gpu: 1}}]
- each: [a, b, c]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: left}
    spec: {tier: 2, tierName: spine, members: [{type: HyperNode, selector: {exactMatch: {name: a}}}]}
- create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: right}
    spec: {tier: 2, tierName: spine, members: [{type: HyperNode, selector: {exactMatch: {name: b}}}, {type: HyperNode, selector: {exactMatch: {name: c}}}]}
- gang: {name: g, spec: {minMember: 3, networkTopology: {mode: hard, highestTierName: leaf}}, roles: [{name: worker, replicas: 3, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 .*3 outside the network topology domain.*'}]
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {spec: {networkTopology: {highestTierName: spin}}}}
- expect: [{pods: gang=g, bound: 0, says: 'InvalidField: .*no tier is named "spin".'}]
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {spec: {networkTopology: {highestTierName: spine}}}}
- expect: [{pods: gang=g, bound: 3, within: [b-0, c-0, c-1]}]
