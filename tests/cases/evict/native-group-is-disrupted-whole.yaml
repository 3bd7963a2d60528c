about: A native PodGroup preempts by its own priority, and one whose disruption mode is all loses no member alone.
steps:
- nodes: [{name: a, has: {cpu: 3}}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: low}
    spec: {schedulingPolicy: {gang: {minCount: 1}}, disruptionMode: {all: {}}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: low-0, labels: {gang: low}}
    spec: &low {schedulerName: volcano, schedulingGroup: {podGroupName: low}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: low-1, labels: {gang: low}}, spec: *low}
- create: {apiVersion: v1, kind: Pod, metadata: {name: low-2, labels: {gang: low}}, spec: *low}
- expect: [{pods: gang=low, running: 3}]
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: high}
    spec: {schedulingPolicy: {gang: {minCount: 1}}, priorityClassName: high}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: high-0, labels: {gang: high}}
    spec: &high {schedulerName: volcano, schedulingGroup: {podGroupName: high}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- expect: [{pods: gang=high, bound: 1}, {pods: gang=low, exist: 0}]
