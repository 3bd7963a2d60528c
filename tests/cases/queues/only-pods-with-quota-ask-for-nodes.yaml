about: Two gangs lack nodes, and their queue has quota for one. The second asks for nodes only once the quota is raised.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: thrifty}, spec: {capability: {nvidia.com/gpu: 24}}}
- gang: {name: first, spec: {minMember: 2, queue: thrifty}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=first, says: 'Unschedulable: .*'}]
- gang: {name: second, spec: {minMember: 2, queue: thrifty}, roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=first, says: 'Unschedulable: .*'}, {pods: gang=second, says: 'OverQuota: .* It needs 16 nvidia.com/gpu, more than queue "thrifty" will have left .*'}]
- patch: {object: queues.scheduling.volcano.sh/thrifty, with: {spec: {capability: {nvidia.com/gpu: 32}}}}
- expect: [{pods: gang=second, says: 'Unschedulable: .*'}]
