about: A PodGroup's status is no subresource, so any writer of the spec can wipe or falsify it. It comes back.
steps:
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
- gang: {name: podless, spec: {minMember: 1}}
- gang: {name: lost, spec: {minMember: 1, queue: nowhere}, roles: [{name: worker, replicas: 1}]}
- expect: &truth
  - {group: g, phase: Running, says: 'Scheduled: '}
  - {object: podgroups.scheduling.volcano.sh/g, path: .status.running, matches: "1"}
  - {group: podless, phase: Inqueue}
  - {group: lost, phase: Pending}
  - {pods: gang=lost, bound: 0}
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {status: null}}
- patch: {object: podgroups.scheduling.volcano.sh/podless, with: {status: null}}
- patch: {object: podgroups.scheduling.volcano.sh/lost, with: {status: {phase: Inqueue}}}
- expect: *truth
