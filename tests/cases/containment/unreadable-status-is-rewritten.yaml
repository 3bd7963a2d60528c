about: A status is Muster's to write, so a value in it that cannot be read stops nothing, and goes.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: garbled}}
- gang: {name: g, spec: {minMember: 1, queue: garbled}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- expect: [{group: g, phase: Running}, {object: &queue queues.scheduling.volcano.sh/garbled, path: .status.allocated.cpu, matches: "1"}]
- patch: {object: *queue, subresource: status, with: {status: {allocated: {memory: "1e9.5"}}}}
- patch:
    object: &group podgroups.scheduling.volcano.sh/g
    with:
      status:
        conditions:
        - {type: Note, status: "True", lastTransitionTime: "2030-01-01t00:00:00z"}
        - {type: Late, status: "True", lastTransitionTime: "9999-12-31T23:59:59-01:00"}
- gang: {name: g, roles: [{name: spare, replicas: 1}]}
- expect:
  - {pods: gang=g, bound: 2}
  - {object: *group, path: '.status.conditions[*].type', matches: Note Late Scheduled}
  - {object: *group, path: '.status.conditions[*].lastTransitionTime', matches: '9999-12-31T23:59:59Z \S+'}
  - {object: *queue, path: '.status.allocated.*', matches: '[12] [12]'}
