about: A Queue and a job's PodGroup hold values that Go's types refuse. The queue obeys a Command, and the group follows its job and goes with it.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: typo}, spec: {capability: {memory: "1e9.5"}}}
- expect: [{object: &queue queues.scheduling.volcano.sh/typo, path: .status.state, matches: Open}]
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: close}, action: CloseQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: typo, uid: ""}}
- create:
    apiVersion: kubeflow.org/v1
    kind: TFJob
    metadata: {name: j}
    spec: {tfReplicaSpecs: {Worker: {replicas: 1, template: {spec: {containers: [{name: tensorflow, image: example.test/idle}]}}}}}
- expect: [{pods: &pods training.kubeflow.org/job-name=j, running: 1}, {object: *queue, path: .status.state, matches: Closed}]
- patch: &spoil {object: &group podgroups.scheduling.volcano.sh/j, with: {spec: {minResources: {memory: "1e9.5"}}}}
- patch: {object: tfjobs.kubeflow.org/j, with: {spec: {tfReplicaSpecs: {Worker: {replicas: 2}}}}}
- expect: [{pods: *pods, running: 2}, {object: *group, path: .spec.minMember, matches: "2"}]
- patch: *spoil
- pods: {match: *pods, become: Succeeded}
- expect: [{object: podgroups.scheduling.volcano.sh, path: '.items[*].metadata.name', matches: ""}]
