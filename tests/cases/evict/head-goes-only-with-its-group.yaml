about: A Ray head is the youngest pod of its group, and no larger than a worker. Each replica of an urgent Deployment takes a worker's room.
steps:
- nodes: [{name: a, count: 3, has: &node {nvidia.com/gpu: 8}}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: serving}, value: 500}
- gang: {name: ray, spec: {minMember: 1}, roles: [{name: member, replicas: 2, needs: *node}]}
- expect: [{pods: gang=ray, running: 2}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: head, labels: {ray.io/node-type: head}, annotations: {scheduling.k8s.io/group-name: ray, volcano.sh/task-spec: member}}
    spec: {schedulerName: volcano, containers: &containers [{name: main, image: example.test/idle, resources: {limits: *node}}]}
- expect: [&head {pods: ray.io/node-type=head, running: 1}]
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: serve}
    spec:
      replicas: 2
      selector: {matchLabels: &serve {app: serve}}
      template: {metadata: {labels: *serve}, spec: {schedulerName: volcano, priorityClassName: serving, containers: *containers}}
- expect: [{pods: app=serve, running: 2}, {pods: gang=ray, exist: 0}, *head]
  seconds: 20
