about: A group whose pods have all finished is Completed, however they ended, and does not claim to wait.
steps:
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: good, replicas: 1}, {name: bad, replicas: 1}]}
- expect: [{pods: gang=g, running: 2}]
- pods: {match: role=bad, become: Failed}
- expect: [{object: &g podgroups.scheduling.volcano.sh/g, path: .status.failed, matches: "1"}]
- pods: {match: role=good, become: Succeeded}
- expect: [{group: g, phase: Completed}, {object: *g, path: .status.succeeded, matches: "1"}]
- hold: [{group: g, phase: Completed, says: '|Scheduled: '}]
