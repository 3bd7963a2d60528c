about: The JobSet and the PodGroup that Trainer writes for an MPI runtime with an initializer. The PodGroup sums steps that never run together, and more than the cluster has. The job runs all the same, also after a restart.
steps:
- nodes: [{name: a, count: 3, has: {nvidia.com/gpu: 8}}]
- gang: {name: tune, spec: {minMember: 4, minResources: {nvidia.com/gpu: 32}}}
- create:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: tune}
    spec:
      failurePolicy: {maxRestarts: 1}
      successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
      replicatedJobs:
      - name: dataset-initializer
        template: &one
          spec:
            backoffLimit: 0
            template: &pod
              metadata: {annotations: {scheduling.k8s.io/group-name: tune}}
              spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]}
      - name: node
        dependsOn: [{name: dataset-initializer, status: Complete}]
        template: {spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: *pod}}
      - name: launcher
        dependsOn: [{name: node, status: Ready}]
        template: *one
- expect: [{pods: jobset.sigs.k8s.io/replicatedjob-name=dataset-initializer, running: 1}]
- pods: {match: jobset.sigs.k8s.io/replicatedjob-name=dataset-initializer, become: Succeeded}
- expect: [{pods: "jobset.sigs.k8s.io/replicatedjob-name in (node,launcher)", running: 3}]
- pods: {match: jobset.sigs.k8s.io/replicatedjob-name=launcher, become: Failed}
- expect: [{pods: "jobset.sigs.k8s.io/replicatedjob-name=dataset-initializer,jobset.sigs.k8s.io/restart-attempt=1", running: 1}]
- pods: {match: "jobset.sigs.k8s.io/replicatedjob-name=dataset-initializer,jobset.sigs.k8s.io/restart-attempt=1", become: Succeeded}
- expect: [{pods: "jobset.sigs.k8s.io/replicatedjob-name in (node,launcher),jobset.sigs.k8s.io/restart-attempt=1", running: 3}]
- pods: {match: "jobset.sigs.k8s.io/replicatedjob-name=launcher,jobset.sigs.k8s.io/restart-attempt=1", become: Succeeded}
- expect:
  - {object: jobsets.jobset.x-k8s.io/tune, path: .status.terminalState, matches: Completed}
  - {group: tune, phase: Completed}
