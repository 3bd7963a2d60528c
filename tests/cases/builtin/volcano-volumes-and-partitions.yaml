about: A Volcano Job gets one claim for a volume that names none, and a failure restarts just its partition.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: data}
    spec:
      volumes: [{mountPath: /data, volumeClaim: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}]
      tasks: [{name: worker, replicas: 1, template: &pod {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}}]
- expect:
  - {object: persistentvolumeclaims, path: '.items[*].metadata.name', matches: &claim 'data-pvc-\w+'}
  - {object: jobs.batch.volcano.sh/data, path: '.spec.volumes[0].volumeClaimName', matches: *claim}
  - {object: pods/data-worker-0, path: '.spec.volumes[0].persistentVolumeClaim.claimName', matches: *claim}
  - {object: jobs.batch.volcano.sh/data, path: .status.state.message, matches: .*data-pvc-.*}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: j}
    spec:
      policies: [{event: PodFailed, action: RestartPartition}]
      tasks: [{name: worker, replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 2}, template: *pod}]
- expect: [&running {pods: volcano.sh/job-name=j, running: 4}]
- pods: {match: volcano.sh/partition-id=1, count: 1, become: Failed}
- expect:
  - *running
  - {object: pods, path: '.items[*].metadata.annotations.volcano\.sh/job-retry-count', matches: 0 0 0 1 1}
