about: A PodGroup that sums a JobSet's steps waits until the JobSet is known, whose CRD comes late. Each step then starts whole, with room for the launcher.
steps:
- nodes: [{name: a, has: {cpu: 4}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: train}, spec: {minMember: 4, minResources: {cpu: 6}}}
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: init}
    spec: &init
      template:
        metadata: {labels: {jobset.sigs.k8s.io/replicatedjob-name: init}, annotations: &member {scheduling.k8s.io/group-name: train}}
        spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
- expect: [{pods: job-name=init, bound: 0, says: 'TooFewPods: .*'}]
- create:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: jobsets.jobset.x-k8s.io}
    spec:
      group: jobset.x-k8s.io
      scope: Namespaced
      names: {kind: JobSet, plural: jobsets}
      versions: [{name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
- expect: [{object: customresourcedefinitions.apiextensions.k8s.io/jobsets.jobset.x-k8s.io, path: '.status.conditions[?(@.type=="Established")].status', matches: "True"}]
- create:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: train}
    spec:
      replicatedJobs:
      - {name: init, template: {spec: *init}}
      - name: node
        dependsOn: [{name: init, status: Complete}]
        template:
          spec: &node
            parallelism: 2
            template:
              metadata: {labels: {jobset.sigs.k8s.io/replicatedjob-name: node}, annotations: *member}
              spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 2}}}]}
      - name: launcher
        dependsOn: [{name: node, status: Ready}]
        template:
          spec: &launcher
            template:
              metadata: {labels: {jobset.sigs.k8s.io/replicatedjob-name: launcher}, annotations: *member}
              spec: &gpu {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 1}}}]}
- expect: [{pods: job-name=init, running: 1}]
- pods: {match: job-name=init, become: Succeeded}
- create: {apiVersion: batch/v1, kind: Job, metadata: {name: node}, spec: *node}
- expect: [{pods: job-name=node, exist: 2, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 pods .*'}]
# Only admission gives the launcher the toleration.
- nodes: [{name: b, has: {cpu: 1, nvidia.com/gpu: 1}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}]
- expect: [{pods: job-name=node, running: 2}]
- create: {apiVersion: v1, kind: Pod, metadata: {name: rival, labels: {app: rival}}, spec: *gpu}
- expect: [{pods: app=rival, bound: 0, says: 'Unschedulable: .*'}]
- create: {apiVersion: batch/v1, kind: Job, metadata: {name: launcher}, spec: *launcher}
- expect: [{pods: job-name=launcher, running: 1}, {pods: app=rival, bound: 0}, {group: train, phase: Running}]
- delete: customresourcedefinitions.apiextensions.k8s.io/jobsets.jobset.x-k8s.io
