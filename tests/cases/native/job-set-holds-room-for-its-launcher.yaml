about: A JobSet whose pods join a native PodGroup that counts its launcher gets a stand-in for that, and starts when it fits too.
steps:
- nodes: [{name: a, has: {cpu: 2}}]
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
- create: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: train}, spec: {schedulingPolicy: {gang: {minCount: 3}}}}
- create:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: train}
    spec:
      replicatedJobs:
      - name: node
        template:
          spec: &node
            parallelism: 2
            template:
              metadata: {labels: {jobset.sigs.k8s.io/replicatedjob-name: node}}
              spec: &pod
                schedulerName: volcano
                schedulingGroup: {podGroupName: train}
                restartPolicy: Never
                containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]
      - name: launcher
        dependsOn: [{name: node, status: Ready}]
        template: {spec: &launcher {template: {metadata: {labels: {jobset.sigs.k8s.io/replicatedjob-name: launcher}}, spec: *pod}}}
- create: {apiVersion: batch/v1, kind: Job, metadata: {name: node}, spec: *node}
- expect:
  - {pods: job-name=node, exist: 2, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 pods .*'}
  - {object: pods, path: '.items[?(@.spec.schedulerName=="muster-stand-in")].metadata.ownerReferences[0].apiVersion', matches: scheduling.k8s.io/v1beta1}
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: job-name=node, running: 2}]
- create: {apiVersion: batch/v1, kind: Job, metadata: {name: launcher}, spec: *launcher}
- expect: [{pods: job-name=launcher, running: 1}, {object: podgroups.scheduling.k8s.io/train, path: ".status.conditions[*].status", matches: "True"}]
- delete: customresourcedefinitions.apiextensions.k8s.io/jobsets.jobset.x-k8s.io
