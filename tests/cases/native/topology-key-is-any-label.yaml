about: The members of a native PodGroup share one value of its topology key, and use no node that lacks the label.
steps:
- nodes: [{name: a, has: {cpu: 1}, labels: {example.test/row: one}}, {name: b, has: {cpu: 1}, labels: {example.test/row: two}}, {name: c, has: {cpu: 8}}]
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: row}
    spec: {schedulingPolicy: {gang: {minCount: 2}}, schedulingConstraints: {topology: [{key: example.test/row}]}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: row-0, labels: {gang: row}}
    spec: &row {schedulerName: volcano, schedulingGroup: {podGroupName: row}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: row-1, labels: {gang: row}}, spec: *row}
- create: {apiVersion: v1, kind: Pod, metadata: {name: row-2, labels: {gang: row}}, spec: *row}
- hold: [{pods: gang=row, bound: 0}]
- nodes: [{name: d, has: {cpu: 1}, labels: {example.test/row: two}}]
- expect: [{pods: gang=row, bound: 2, within: [b, d]}]
- hold: [{pods: gang=row, bound: 2}]
