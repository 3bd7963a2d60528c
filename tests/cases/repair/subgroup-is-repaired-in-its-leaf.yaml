about: The room that is held for a lost member is in the leaf of its subgroup.
steps:
- nodes: [{name: b, count: 2, has: &gpu {nvidia.com/gpu: 1}}]
- each: [a, b]
  create:
    apiVersion: topology.volcano.sh/v1alpha1
    kind: HyperNode
    metadata: {name: $each}
    spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^$each-}}}]}
- gang:
    name: g
    spec:
      minMember: 2
      subGroupPolicy: [{name: stage, subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [role], networkTopology: {mode: hard, highestTierAllowed: 1}}]
    roles: [{name: worker, replicas: 2, needs: *gpu}]
- expect: [{pods: gang=g, running: 2}]
- nodes: [{name: a-0, has: *gpu}, {name: b-2, has: *gpu}]
- patch: {object: nodes/b-0, with: {spec: {unschedulable: true}}}
- pods: {match: gang=g, count: 1, become: Gone}
- gang: {name: newcomer, spec: {minMember: 1}, roles: [{name: worker, replicas: 2, needs: *gpu}]}
- expect: [{pods: gang=newcomer, bound: 1, within: [a-0], says: '.*spare.*'}]
- gang: {name: g, roles: [{name: worker, replicas: 1, needs: *gpu}]}
- expect: [{pods: gang=g, bound: 2, within: [b-1, b-2]}]
