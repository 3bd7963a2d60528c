about: What happens to a job is posted under the reason and type that its own controller would use.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: v}
    spec:
      policies: [{event: PodFailed, action: RestartJob}]
      tasks: [{name: w, replicas: 1, template: &pod {spec: {restartPolicy: Never, containers: [{name: tensorflow, image: example.test/idle}]}}}]
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: "$each"}, spec: {tfReplicaSpecs: {Worker: {replicas: 1, template: *pod}}}}
  each: [good, bad]
- create: {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: late}, spec: {runPolicy: {activeDeadlineSeconds: 1}, tfReplicaSpecs: {Worker: {template: *pod}}}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec: {runPolicy: {suspend: true}, mpiReplicaSpecs: {Launcher: {replicas: 1, template: *pod}, Worker: {replicas: 1, template: *pod}}}
- expect:
  - {pods: volcano.sh/job-name=v, running: 1}
  - {pods: 'training.kubeflow.org/job-name in (good,bad)', running: 2}
  - {events: 'type=Normal,reason=MPIJobCreated'}
  - {events: 'type=Normal,reason=MPIJobSuspended'}
- patch: {object: mpijobs.kubeflow.org/pi, with: {spec: {runPolicy: {suspend: false}}}}
- pods: {match: volcano.sh/job-name=v, become: Failed}
- pods: {match: training.kubeflow.org/job-name=good, become: Succeeded}
- pods: {match: training.kubeflow.org/job-name=bad, become: Failed}
- expect:
  - {events: 'type=Normal,reason=ExecuteAction,involvedObject.name=v', says: 'Executing RestartJob, because pod v-w-0 failed.'}
  - {pods: volcano.sh/job-name=v, running: 1}
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: stop}, action: TerminateJob, target: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: v, uid: ""}}
- expect:
  - {events: 'type=Normal,reason=CommandIssued,involvedObject.name=v', exist: 1}
  - {events: 'type=Normal,reason=ExecuteAction,involvedObject.name=v', exist: 2}
  - {events: 'type=Normal,reason=Terminated,involvedObject.name=v', exist: 1}
  - {events: 'type=Normal,reason=TFJobSucceeded,involvedObject.name=good', exist: 1}
  - {events: 'type=Warning,reason=TFJobFailed,involvedObject.name=bad', exist: 1}
  - {events: 'type=Normal,reason=TFJobFailed,involvedObject.name=late', says: .*deadline.*}
  - {events: 'type=Normal,reason=MPIJobResumed', exist: 1}
  - {events: 'type=Normal,reason=MPIJobRunning', exist: 1}
