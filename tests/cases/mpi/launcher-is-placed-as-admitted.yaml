about: The launcher's RuntimeClass brings a selector, a toleration and an overhead, and a LimitRange its request. The room that is held is for all of that, and follows an edit.
kubelet: {holdReady: true}
steps:
- create:
    apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: walled}
    handler: walled
    overhead: {podFixed: {cpu: 1}}
    scheduling: {nodeSelector: {pool: walled}, tolerations: [{key: walled, operator: Exists}]}
- create: {apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, defaultRequest: {cpu: 2}}]}}
- nodes:
  - {name: open}
  - {name: small, has: {cpu: 2}, labels: {pool: walled}, spec: {taints: [{key: walled, effect: NoSchedule}]}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: pi}
    spec:
      launcherCreationPolicy: WaitForWorkersReady
      mpiReplicaSpecs:
        Launcher:
          replicas: 1
          template: {spec: {runtimeClassName: walled, containers: [{name: main, image: example.test/mpi, volumeMounts: [{name: ssh-auth, mountPath: /keys}]}]}}
        Worker: {replicas: 2, template: {spec: {containers: [{name: main, image: example.test/mpi}]}}}
- expect: [{pods: &workers training.kubeflow.org/job-role=worker, bound: 0, exist: 2, says: 'Unschedulable: .* role "launcher" asks for 3 cpu.*'}]
- patch: {object: limitranges/defaults, with: {spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}}
- expect: [{pods: *workers, running: 2}]
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}, spec: {nodeSelector: {pool: walled}, tolerations: [{operator: Exists}]}}]}
- expect: [{pods: gang=rival, says: 'Unschedulable: .*'}]
- pods: {match: *workers, become: Ready}
- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1, within: [small]}]
