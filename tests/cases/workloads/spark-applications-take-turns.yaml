about: Twice the cluster's worth of Spark applications, as spark-operator writes them. Their drivers alone would fill it. Each driver that starts gets its executors, and all get their turn.
steps:
- each: [a, b, c, d]
  gang:
    name: spark-$each-pg
    spec: {minMember: 1, minResources: {cpu: 8, memory: 24Gi}}
    roles: [{name: driver, replicas: 1, labels: {spark-role: driver, app: $each}, needs: {cpu: 4, memory: 8Gi}}]
- nodes: [{name: only, has: {cpu: 16}}]
- expect:
  - {pods: "app in (a,b)", running: 2}
  - {pods: "app in (c,d)", bound: 0, says: "OthersAnnounced: .*"}
- each: [a, b]
  gang: &executors
    name: spark-$each-pg
    roles: [{name: executor, replicas: 2, labels: {spark-role: executor, app: $each}, needs: {cpu: 2, memory: 8Gi}}]
- expect: [{pods: "app in (a,b)", running: 6}, {pods: "app in (c,d)", bound: 0}]
# A driver deletes its executors before it ends. The room of one application is not split between two drivers.
- pods: {match: "app=a,spark-role=executor", become: Gone}
- pods: {match: app=a, become: Succeeded}
- expect: [{group: spark-a-pg, phase: Completed}, {pods: app=c, running: 1}, {pods: app=d, bound: 0, says: "OthersAnnounced: .*"}]
- {each: [c], gang: *executors}
- expect: [{pods: app=c, running: 3}]
- pods: {match: "app=b,spark-role=executor", become: Gone}
- pods: {match: app=b, become: Failed}
- expect: [{pods: app=d, running: 1}]
- {each: [d], gang: *executors}
- expect: [{pods: "app in (c,d)", running: 6}]
