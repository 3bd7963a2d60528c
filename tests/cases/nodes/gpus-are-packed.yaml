about: Small gangs share a node, so that whole nodes stay free for a gang that needs them.
steps:
- nodes: [{name: a, count: 3, has: {nvidia.com/gpu: 8}}]
- gang: {name: one, spec: {minMember: 2}, roles: [{name: small, replicas: 2, needs: {cpu: 1, nvidia.com/gpu: 1}}]}
- gang: {name: two, spec: {minMember: 1}, roles: [{name: small, replicas: 1, needs: {cpu: 8, nvidia.com/gpu: 2}}]}
- gang: {name: three, spec: {minMember: 2}, roles: [{name: small, replicas: 2, needs: {memory: 1Gi, nvidia.com/gpu: 2}}]}
- expect: [{pods: role=small, bound: 5, spread: 1}]
- gang: {name: large, spec: {minMember: 2}, roles: [{name: large, replicas: 2, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=large, bound: 2}]
