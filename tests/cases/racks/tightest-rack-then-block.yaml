about: Labels describe the network. A gang takes the smallest rack that holds it, or a block if it may; racks of one name in two blocks are two racks.
steps:
- nodes:
  - {name: a, count: 3, has: {nvidia.com/gpu: 1}, labels: {block: east, rack: one}}
  - {name: b, count: 2, has: {nvidia.com/gpu: 1}, labels: {block: east, rack: two}}
  - {name: c, count: 3, has: {nvidia.com/gpu: 1}, labels: {block: west, rack: one}}
  - {name: d, count: 1, has: {nvidia.com/gpu: 1}, labels: {block: west, rack: two}}
- gang: {name: pair, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=pair, bound: 2, within: [b-0, b-1]}]
- gang: {name: quartet, spec: {minMember: 4, networkTopology: {mode: hard, highestTierName: rack}}, roles: [{name: worker, replicas: 4, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=quartet, bound: 0, says: 'Unschedulable: There is room for 3 of the 4 .*outside the network topology domain.*'}]
- patch: {object: podgroups.scheduling.volcano.sh/quartet, with: {spec: {networkTopology: {highestTierName: block}}}}
- expect: [{pods: gang=quartet, bound: 4, within: [c-0, c-1, c-2, d-0]}]
