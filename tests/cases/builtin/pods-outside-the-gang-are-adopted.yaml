about: An operator with no gang scheduling left pods in no PodGroup. They stay, and the replacement of one starts alone.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: j}
    spec:
      runPolicy: {managedBy: example.test/other}
      mpiReplicaSpecs:
        Launcher: {template: &pod {spec: {containers: [{name: main, image: example.test/mpi}]}}}
        Worker: {replicas: 2, template: *pod}
- each: ["0", "1"]
  owner: mpijobs.kubeflow.org/j
  create: {apiVersion: v1, kind: Pod, metadata: {name: j-worker-$each, labels: {age: old}}, spec: {nodeName: a, containers: [{name: main, image: example.test/mpi}]}}
- patch: {object: mpijobs.kubeflow.org/j, with: {spec: {runPolicy: {managedBy: null}}}}
- expect: [{pods: age=old, running: 2}, {pods: training.kubeflow.org/job-role=launcher, running: 1}]
- pods: {match: age=old, count: 1, become: Gone}
- expect: [{pods: age=old, running: 1}, {pods: training.kubeflow.org/job-role=worker, running: 1}]
