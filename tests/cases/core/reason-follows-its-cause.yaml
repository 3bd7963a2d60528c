about: A reason follows its cause, from the queue to the nodes and back.
steps:
- nodes: [{name: a, has: {cpu: 1}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1}}
- gang: {name: g, spec: {minMember: 1, queue: team}, roles: [{name: worker, replicas: 1, needs: {cpu: 2}}]}
- expect: [&noRoom {pods: gang=g, says: 'Unschedulable: .*1 node: 1 with insufficient cpu even when empty.'}]
- patch: {object: &team queues.scheduling.volcano.sh/team, with: {spec: {capability: {cpu: 1}}}}
- expect: [{pods: gang=g, says: 'OverQuota: .*'}]
- patch: {object: *team, with: {spec: {capability: null}}}
- expect: [*noRoom]
- patch: {object: nodes/a, with: {spec: {unschedulable: true}}}
- expect: [{pods: gang=g, says: 'Unschedulable: .*1 cordoned.'}]
- delete: nodes/a
- expect: [{pods: gang=g, says: 'Unschedulable: .*no nodes.'}]
- delete: *team
- expect: [{pods: gang=g, says: 'QueueMissing: .*'}]
