about: The root and default queues are made at the start, and again if they are deleted.
steps:
- nodes: [{name: a}]
- expect: &both
  - {object: &root queues.scheduling.volcano.sh/root, path: .status.state, matches: Open}
  - {object: *root, path: .spec.reclaimable, matches: "false"}
  - {object: &default queues.scheduling.volcano.sh/default, path: .status.state, matches: Open}
  - {object: *default, path: .spec.parent, matches: root}
- delete: *default
- delete: *root
- expect: *both
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
- expect: [{pods: gang=g, bound: 1}]
