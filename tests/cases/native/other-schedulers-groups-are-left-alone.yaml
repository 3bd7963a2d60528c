about: A native PodGroup gets no status and no Event unless a pod in it names Muster.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: theirs}
    spec: {schedulingPolicy: {gang: {minCount: 2}}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: theirs-0, labels: {gang: theirs}}
    spec: &theirs {schedulerName: another, schedulingGroup: {podGroupName: theirs}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: ours}
    spec: {schedulingPolicy: {basic: {}}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: ours-0, labels: {gang: ours}}
    spec: &ours {schedulerName: volcano, schedulingGroup: {podGroupName: ours}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: ours-1, labels: {gang: ours}}, spec: *ours}
- create: {apiVersion: v1, kind: Pod, metadata: {name: ours-2, labels: {gang: ours}}, spec: *ours}
- expect: [{pods: gang=ours, bound: 2}, {object: podgroups.scheduling.k8s.io/ours, path: ".status.conditions[*].status", matches: "True"}]
- hold:
  - {pods: gang=theirs, bound: 0}
  - {object: podgroups.scheduling.k8s.io/theirs, path: .status, matches: '(\{\})?'}
  - {events: involvedObject.name=theirs, exist: 0}
