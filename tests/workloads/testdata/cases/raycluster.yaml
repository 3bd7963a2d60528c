about: A RayCluster that outgrows the free room keeps its pods, and its new workers start together. An urgent one that only an autoscaled cluster's spare workers stand in the way of takes just those.
steps:
- nodes: [{name: a, count: 3, has: {nvidia.com/gpu: 8}}]
- create:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: lab}
    spec:
      headGroupSpec: &head
        template: {spec: {containers: [{name: head, image: example.test/idle, resources: {limits: {cpu: 4}}}]}}
      workerGroupSpecs:
      - &workers
        groupName: gpu
        replicas: 2
        minReplicas: 1
        maxReplicas: 8
        template: &worker {spec: {containers: [{name: worker, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]}}
- expect: [{pods: ray.io/cluster=lab, running: 3}]
- patch: {object: rayclusters.ray.io/lab, with: {spec: {workerGroupSpecs: [{groupName: gpu, replicas: 4, minReplicas: 1, maxReplicas: 8, template: *worker}]}}}
- expect: [{pods: ray.io/cluster=lab, exist: 5, says: "Unschedulable: .*"}]
- hold: [{pods: ray.io/cluster=lab, exist: 5, bound: 3}, {group: ray-lab-pg, phase: Running}]
  seconds: 1
- nodes: [{name: b, has: {nvidia.com/gpu: 8}}]
- expect: [{pods: ray.io/cluster=lab, running: 5}]
- patch: {object: rayclusters.ray.io/lab, with: {spec: {enableInTreeAutoscaling: true}}}
- expect: [{object: podgroups.scheduling.volcano.sh/ray-lab-pg, path: .spec.minMember, matches: "2"}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent-ray}, value: 1000}
- create:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: urgent, labels: {ray.io/priority-class-name: urgent-ray}}
    spec: {headGroupSpec: *head, workerGroupSpecs: [*workers]}
- expect:
  - {pods: ray.io/cluster=urgent, running: 3}
  - {pods: ray.io/cluster=lab, exist: 5, running: 3}
  - {events: "reason=CreatedHeadPod,involvedObject.name=lab", exist: 1}
