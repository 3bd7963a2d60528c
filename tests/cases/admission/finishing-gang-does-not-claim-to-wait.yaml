about: A gang whose finished pods are cleaned up one by one does not say that it lacks pods.
steps:
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2}]}
- expect: [{pods: gang=g, running: 2}]
- pods: {match: gang=g, become: Succeeded}
- expect: [{group: g, phase: Completed}]
- pods: {match: gang=g, count: 1, become: Gone}
- hold: [{group: g, phase: Completed, says: '|Scheduled: '}]
