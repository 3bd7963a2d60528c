about: A gang waits, and says why, while its queue is missing or closed.
steps:
- nodes: [{name: a}]
- gang: {name: early, spec: {minMember: 1, queue: team}, roles: &one [{name: worker, replicas: 1}]}
- expect:
  - {group: early, phase: Pending, says: 'Unschedulable: Queue "team" does not exist.'}
  - {pods: gang=early, says: 'QueueMissing: Queue "team" does not exist.'}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1}}
- expect: [{pods: gang=early, bound: 1}, {object: &team queues.scheduling.volcano.sh/team, path: .status.state, matches: Open}]
- patch: {object: *team, subresource: status, with: {status: {state: Closed}}}
- hold: [{object: *team, path: .status.state, matches: Closed}]
  seconds: 1
- gang: {name: late, spec: {minMember: 1, queue: team}, roles: *one}
- expect: [{pods: gang=late, says: 'QueueNotOpen: Queue "team" is Closed, not Open.'}, {pods: gang=early, bound: 1}]
- patch: {object: *team, subresource: status, with: {status: {state: Open}}}
- expect: [{pods: gang=late, bound: 1}]
