about: Spare members stop at the queue's capability, say so, and follow when it is raised.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 3}}}
- gang: {name: g, spec: {minMember: 2, queue: team}, roles: [{name: worker, replicas: 5, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, bound: 3, says: 'OverQuota: .*spare members wait.*"team".*0 left of its capability of 3.'}, {group: g, phase: Running}]
- patch: {object: queues.scheduling.volcano.sh/team, with: {spec: {capability: null}}}
- expect: [{pods: gang=g, bound: 5}, {group: g, says: 'Scheduled: '}]
