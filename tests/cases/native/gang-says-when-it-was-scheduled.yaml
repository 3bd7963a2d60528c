about: Kubernetes' own PodGroup waits whole and says why, starts when minCount is lowered, and never takes its condition back.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: trio-0, labels: {gang: trio}}
    spec: &trio {schedulerName: volcano, schedulingGroup: {podGroupName: trio}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: trio-1, labels: {gang: trio}}, spec: *trio}
- create: {apiVersion: v1, kind: Pod, metadata: {name: trio-2, labels: {gang: trio}}, spec: *trio}
- expect: [{pods: gang=trio, bound: 0, says: '.*PodGroup "trio" does not exist in scheduling.k8s.io/v1beta1.*'}]
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: trio}
    spec: {schedulingPolicy: {gang: {minCount: 3}}}
- expect:
  - {object: podgroups.scheduling.k8s.io/trio, path: ".status.conditions[*]['type', 'status', 'reason']", matches: "PodGroupInitiallyScheduled False Unschedulable"}
  - {object: podgroups.scheduling.k8s.io/trio, path: ".status.conditions[*].message", matches: "There is room for 2 of the 3 pods.*"}
  - {events: 'involvedObject.apiVersion=scheduling.k8s.io/v1beta1,involvedObject.name=trio,reason=Unschedulable'}
  - {pods: gang=trio, bound: 0}
- patch: {object: podgroups.scheduling.k8s.io/trio, with: {spec: {schedulingPolicy: {gang: {minCount: 2}}}}}
- expect: [{pods: gang=trio, bound: 2}, {object: podgroups.scheduling.k8s.io/trio, path: ".status.conditions[*]['type', 'status', 'reason']", matches: "PodGroupInitiallyScheduled True Scheduled"}]
- patch: {object: podgroups.scheduling.k8s.io/trio, with: {spec: {schedulingPolicy: {gang: {minCount: 4}}}}}
- hold: [{pods: gang=trio, bound: 2}, {object: podgroups.scheduling.k8s.io/trio, path: ".status.conditions[*]['type', 'status', 'reason']", matches: "PodGroupInitiallyScheduled True Scheduled"}]
