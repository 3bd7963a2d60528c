about: A Deployment that starts as a gang is updated pod by pod, with room for one surge pod or with none, and is a gang again afterwards.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: serve, annotations: {scheduling.volcano.sh/group-min-member: "3"}}
    spec:
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
      selector: {matchLabels: {app: serve}}
      template:
        metadata: {labels: {app: serve, version: one}}
        spec: {schedulerName: volcano, terminationGracePeriodSeconds: 0, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- expect: [{pods: app=serve, exist: 3, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 pods .*'}]
- nodes: [{name: b, has: {cpu: 2}}]
- expect: [{pods: app=serve, running: 3}]
- patch: {object: deployments.apps/serve, with: {spec: {template: {metadata: {labels: {version: two}}}}}}
- expect:
  - {pods: version=two, running: 3}
  - {pods: version=one, exist: 0}
  - {object: podgroups.scheduling.volcano.sh, path: '.items[*].spec.minMember', matches: "3"}
# The default strategy frees one pod's room, and makes two new pods.
- patch:
    object: deployments.apps/serve
    with:
      metadata: {annotations: {scheduling.volcano.sh/group-min-member: "4"}}
      spec: {replicas: 4, strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}
- expect: [{pods: version=two, running: 4}]
- patch: {object: deployments.apps/serve, with: {spec: {template: {metadata: {labels: {version: three}}}}}}
- expect:
  - {pods: version=three, running: 4}
  - {pods: version=two, exist: 0}
  - {object: podgroups.scheduling.volcano.sh, path: '.items[*].spec.minMember', matches: "4"}
