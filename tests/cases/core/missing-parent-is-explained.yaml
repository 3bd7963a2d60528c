about: A queue whose parent does not exist must not escape the capability of the root.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: orphan}, spec: {weight: 1, parent: typo}}
- gang: {name: g, spec: {minMember: 1, queue: orphan}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, bound: 0, says: '.*"typo".*'}]
