about: A node with no rack is in no domain. A soft gang may use it, and a hard one once it is labelled.
steps:
- nodes: [{name: a, count: 1, has: {nvidia.com/gpu: 1}, labels: {block: east, rack: one}}, {name: new, count: 1, has: {nvidia.com/gpu: 1}}]
- gang: {name: soft, spec: {minMember: 2, networkTopology: {mode: soft}}, roles: &two [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=soft, running: 2}]
- pods: {match: gang=soft, become: Succeeded}
- gang: {name: hard, spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}, roles: *two}
- expect: [{pods: gang=hard, bound: 0, says: '.*1 outside the network topology domain.*'}]
- patch: {object: nodes/new-0, with: {metadata: {labels: {block: east, rack: one}}}}
- expect: [{pods: gang=hard, bound: 2}]
