about: Only admission gives a pod that asks for a GPU the toleration of the GPU nodes' taint. A task that has no pods yet is placed with it.
steps:
- nodes: [{name: cpu}, {name: gpu, has: {nvidia.com/gpu: 2}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: steps}
    spec:
      tasks:
      - {name: store, replicas: 1, template: {spec: {containers: [{name: main, image: example.test/store}]}}}
      - name: train
        replicas: 2
        dependsOn: {name: [store]}
        template: {spec: {containers: [{name: main, image: example.test/train, resources: {limits: {nvidia.com/gpu: 1}}}]}}
- expect: [{pods: volcano.sh/task-spec=train, running: 2, within: [gpu]}]
