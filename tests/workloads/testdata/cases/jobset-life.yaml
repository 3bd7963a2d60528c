about: A JobSet is one gang through a suspension and a restart. One whose Jobs each take a rack starts with their first pods.
steps:
- nodes: [{name: a, has: {cpu: 4}, labels: {rack: a}}]
- create:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: train}
    spec:
      failurePolicy: {maxRestarts: 1}
      replicatedJobs:
      - name: fetch
        template:
          spec:
            template: &pod
              spec: {schedulerName: volcano, restartPolicy: Never, terminationGracePeriodSeconds: 0, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 1}}}]}
      - {name: worker, replicas: 2, dependsOn: [{name: fetch, status: Complete}], template: {spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: *pod}}}
      - {name: launcher, dependsOn: [{name: worker, status: Ready}], template: {spec: {template: *pod}}}
- expect: [{pods: &fetch jobset.sigs.k8s.io/replicatedjob-name=fetch, running: 1}]
- pods: {match: *fetch, become: Succeeded}
- expect:
  - {pods: &workers jobset.sigs.k8s.io/replicatedjob-name=worker, exist: 4, bound: 0, says: 'Unschedulable: There is room for 4 of the 5 pods .*'}
  - {object: &groups podgroups.scheduling.volcano.sh, path: '.items[*].spec.minMember', matches: "5"}
- nodes: [{name: b, has: {cpu: 1}, labels: {rack: b}}]
- expect: [&whole {pods: &all jobset.sigs.k8s.io/jobset-name=train, running: 5}]
- patch: {object: &set jobsets.jobset.x-k8s.io/train, with: {spec: {suspend: true}}}
- gang: {name: other, spec: {minMember: 5}, roles: [{name: worker, replicas: 5, needs: {cpu: 1}}]}
- expect: [{pods: gang=other, running: 5}]
- patch: {object: *set, with: {spec: {suspend: false}}}
- pods: {match: gang=other, become: Gone}
- delete: podgroups.scheduling.volcano.sh/other
- expect: [*whole]
- pods: {match: *workers, count: 1, become: Succeeded}
- pods: {match: 'jobset.sigs.k8s.io/replicatedjob-name=worker,jobset.sigs.k8s.io/job-index=1', count: 1, become: Failed}
- expect: [{pods: &again jobset.sigs.k8s.io/restart-attempt=1, exist: 1, running: 1}, {pods: jobset.sigs.k8s.io/restart-attempt=0, exist: 0}]
- pods: {match: *again, become: Succeeded}
- expect: [{pods: *again, running: 5}]
- pods: {match: *again, become: Succeeded}
- expect: [{object: *set, path: .status.terminalState, matches: Completed}, {object: *groups, path: '.items[*].status.phase', matches: Completed}]
- delete: *set
- nodes: [{name: c, has: {cpu: 1}, labels: {rack: b}}]
- create:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: racks, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}
    spec:
      replicatedJobs: [{name: slice, replicas: 2, template: {spec: {parallelism: 2, completions: 2, template: *pod}}}]
- expect: [{pods: jobset.sigs.k8s.io/jobset-name=racks, running: 4, spread: 3}]
