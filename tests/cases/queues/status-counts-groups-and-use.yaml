about: A queue's status counts its groups by phase and sums what their pods take.
steps:
- nodes: [{name: a, has: {nvidia.com/gpu: 8}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 8}}}
- gang: {name: runs, spec: {minMember: 2, queue: team}, roles: [{name: worker, replicas: 2, needs: {cpu: 1500m, memory: 1Gi, nvidia.com/gpu: 1}}]}
- gang: {name: admitted, spec: {minMember: 1, queue: team}}
- gang: {name: too-big, spec: {minMember: 1, queue: team, minResources: {cpu: 9}}}
- expect:
  - {object: &team queues.scheduling.volcano.sh/team, path: ".status['pending','inqueue','running']", matches: 1 1 1}
  - {object: *team, path: ".status.allocated['cpu','memory']", matches: 3 2Gi}
  - {object: *team, path: '.status.allocated.nvidia\.com/gpu', matches: "2"}
  - {pods: gang=runs, running: 2}
- pods: {match: gang=runs, become: Succeeded}
- delete: podgroups.scheduling.volcano.sh/too-big
- expect:
  - {object: *team, path: ".status['pending','inqueue','running','completed']", matches: 0 1 0 1}
  - {object: *team, path: .status.allocated.cpu, matches: "|0"}
