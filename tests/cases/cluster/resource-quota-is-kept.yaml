about: A ResourceQuota refuses the pod that would exceed it, and has room again when another has gone. A client may give one its first status.
steps:
- nodes: [{name: a}]
- create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: "2"}}}
- expect: [{object: resourcequotas/team, path: .status.used.pods, matches: "0"}]
- create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: preset}, spec: {hard: &hard {secrets: "2"}}, status: {hard: *hard, used: {secrets: "0"}}}
- gang: {name: first, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
- create:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: &labels {app: web}}
      template: {metadata: {labels: *labels}, spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}}
- expect: [{pods: app=web, exist: 1, running: 1}, {events: reason=FailedCreate, says: '.*exceeded quota: team.*'}]
- pods: {match: gang=first, become: Gone}
- expect: [{pods: app=web, running: 2}]
