about: Under a ResourceQuota jobs get whole minimums, oldest first, at the size that a LimitRange gives their pods. Those that wait say why, and go on when there is room.
steps:
- nodes: [{name: a}]
- create: {apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, default: {cpu: 2}, defaultRequest: {cpu: 1}}]}}
- create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.cpu: "8", count/pods: "20"}}}
- expect: [{object: resourcequotas/team, path: .status.used.count/pods, matches: "0"}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: huge}
    spec: {tasks: [{name: worker, replicas: 9, template: &pod {spec: {containers: [{name: main, image: example.test/idle}]}}}]}
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: first}, spec: {tasks: [{name: worker, replicas: 3, template: *pod}]}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: second}
    spec: {launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {template: *pod}, Worker: {replicas: 3, template: *pod}}}
- create: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: third}, spec: {tasks: [{name: worker, replicas: 1, template: *pod}]}}
- expect:
  - {pods: volcano.sh/job-name=first, running: 3}
  - {object: jobs.batch.volcano.sh/huge, path: .status.state.message, matches: '.*18 limits.cpu, more than the whole of ResourceQuota "team".*'}
  - {object: jobs.batch.volcano.sh/third, path: .status.state.reason, matches: OverResourceQuota}
  - {events: 'involvedObject.kind=MPIJob,reason=PodGroupPending', says: '.*8 limits.cpu.*ResourceQuota "team".*'}
  - {pods: volcano.sh/job-name, exist: 3}
  - {pods: training.kubeflow.org/job-name=second, exist: 0}
- pods: {match: volcano.sh/job-name=first, become: Succeeded}
- expect: [{pods: training.kubeflow.org/job-role=worker, running: 3}]
- hold: [{pods: volcano.sh/job-name=third, exist: 0}]
- pods: {match: training.kubeflow.org/job-role=worker, become: Ready}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]
- patch: {object: resourcequotas/team, with: {spec: {hard: {limits.cpu: "17"}}}}
- expect: [{pods: volcano.sh/job-name=third, running: 1}, {pods: volcano.sh/job-name=huge, exist: 0}]
- patch: {object: limitranges/defaults, with: {spec: {limits: [{type: Container, default: {cpu: 500m}, defaultRequest: {cpu: 500m}}]}}}
- expect: [{pods: volcano.sh/job-name=huge, running: 9}]
