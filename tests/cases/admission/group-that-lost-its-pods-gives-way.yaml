about: A Running group that loses all its pods has to be admitted again, and is not Completed.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 2}}}
- gang: {name: g, spec: {minMember: 1, queue: team, minResources: {cpu: 2}}, roles: [{name: worker, replicas: 1, needs: {cpu: 2}}]}
- expect: [&running {group: g, phase: Running}]
- patch: {object: queues.scheduling.volcano.sh/team, with: {spec: {capability: {cpu: 1}}}}
- hold: [*running, {pods: gang=g, bound: 1}]
  seconds: 1
- pods: {match: gang=g, become: Gone}
- expect: [{group: g, phase: Pending, says: 'Unschedulable: It needs 2 cpu.*'}]
