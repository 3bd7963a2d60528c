about: A running gang whose PodGroup becomes unreadable keeps its pods and its quota, and has a lost member replaced.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: two}, spec: {capability: {cpu: 2}}}
- gang: {name: runs, spec: {minMember: 2, queue: two}, roles: [{name: chief, replicas: 1, needs: {cpu: 1}}, {name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=runs, running: 2}]
- patch: {object: podgroups.scheduling.volcano.sh/runs, with: {spec: {minResources: {memory: "1e9.5"}}}}
- expect: [{events: 'involvedObject.name=runs,reason=InvalidObject', says: .*1e9.5.*}]
- gang: {name: next, spec: {minMember: 1, queue: two}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=next, says: 'OverQuota: .*'}, {pods: gang=runs, running: 2}, {group: runs, phase: Running}]
- pods: {match: 'gang=runs,role=worker', count: 1, become: Gone}
- gang: {name: runs, roles: [{name: second, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: gang=runs, running: 2}, {pods: gang=next, bound: 0}]
