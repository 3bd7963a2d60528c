about: Kubernetes' own controllers make the pods, which may be privileged. One that asks for GPUs tolerates their taint.
steps:
- nodes: [{name: plain}, {name: gpu, has: {nvidia.com/gpu: 8}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}]
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: serve}
    spec:
      replicas: 2
      selector: {matchLabels: &serve {app: serve}}
      template:
        metadata: {labels: *serve}
        spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 1}}}]}
- create:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: store}
    spec:
      replicas: 2
      selector: {matchLabels: &store {app: store}}
      template:
        metadata: {labels: *store}
        spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle, securityContext: {privileged: true}}]}
- expect:
  - {pods: app=serve, running: 2, within: [gpu]}
  - {pods: app=store, running: 2, within: [plain]}
  - {object: deployments.apps/serve, path: .status.readyReplicas, matches: "2"}
