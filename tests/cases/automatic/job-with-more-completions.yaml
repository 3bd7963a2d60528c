about: A Job's later pods join its group as earlier ones finish, also after the group was Completed.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: waves, annotations: {scheduling.volcano.sh/group-min-member: "2"}}
    spec:
      parallelism: 2
      completions: 3
      template: {spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}
- expect: [{pods: &pods job-name=waves, running: 2}]
- pods: {match: *pods, become: Succeeded}
- expect: [{pods: *pods, bound: 3, running: 1}, {object: podgroups.scheduling.volcano.sh, path: '.items[*].status.phase', matches: Running}]
