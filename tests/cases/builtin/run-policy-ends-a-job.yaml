about: A deadline, a failure and a success each end a Kubeflow job, which is then cleaned as its policy says.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: kubeflow.org/v1
    kind: TFJob
    metadata: {name: late}
    spec:
      runPolicy: {activeDeadlineSeconds: 1, cleanPodPolicy: All}
      tfReplicaSpecs: {Worker: &two {replicas: 2, template: {spec: {containers: [{name: tensorflow, image: example.test/idle}]}}}}
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: good}, spec: {runPolicy: {cleanPodPolicy: Running}, tfReplicaSpecs: {PS: *two, Worker: *two}}}
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: bad}, spec: {runPolicy: {ttlSecondsAfterFinished: 0}, tfReplicaSpecs: {Worker: *two}}}
- expect: [{pods: training.kubeflow.org/job-name=good, running: 4}, {pods: &bad training.kubeflow.org/job-name=bad, running: 2}]
- pods: {match: 'training.kubeflow.org/job-name=good,training.kubeflow.org/job-role=master', become: Succeeded}
- pods: {match: *bad, count: 1, become: Failed}
- expect:
  - {object: tfjobs.kubeflow.org, path: '.items[*].status.conditions[-1:].reason', matches: TFJobSucceeded TFJobFailed}
  - {object: tfjobs.kubeflow.org/late, path: '.status.conditions[-1:].message', matches: .*deadline.*}
  - {pods: training.kubeflow.org/job-name=late, exist: 0}
  - {pods: training.kubeflow.org/job-name=good, exist: 1}
  - {object: services/good-worker-0, path: .spec.clusterIP, matches: None}
  - {object: podgroups.scheduling.volcano.sh, path: '.items[*].metadata.name', matches: ""}
