about: A PodGroup of Kubernetes and one of Volcano share a name, and each keeps its own minimum, queue and status.
steps:
- nodes: [{name: a, has: {cpu: 4}}]
- gang: {name: twin, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- create:
    apiVersion: scheduling.k8s.io/v1beta1
    kind: PodGroup
    metadata: {name: twin, annotations: {scheduling.volcano.sh/queue-name: late}}
    spec: {schedulingPolicy: {gang: {minCount: 2}}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: native-0, labels: {gang: native}}
    spec: &native {schedulerName: volcano, schedulingGroup: {podGroupName: twin}, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: native-1, labels: {gang: native}}, spec: *native}
- expect: [{pods: gang=twin, bound: 2}, {pods: gang=native, bound: 0, says: '.*Queue "late" does not exist.*'}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: late}, spec: {weight: 1}}
- expect: [{pods: gang=native, bound: 2}, {group: twin, phase: Running}, {object: podgroups.scheduling.k8s.io/twin, path: ".status.conditions[*].status", matches: "True"}]
