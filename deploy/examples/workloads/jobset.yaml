# Data is fetched first. Then two workers start together, with room held for the launcher, which comes once they are Ready.
# It needs the JobSet controller, and no PodGroup.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tune
  annotations:
    scheduling.volcano.sh/queue-name: default
spec:
  successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
  replicatedJobs:
  - name: fetch
    template:
      spec:
        template:
          spec:
            schedulerName: volcano
            restartPolicy: OnFailure
            containers:
            - name: fetch
              image: tune # your image
              resources:
                limits: {cpu: 2, memory: 8Gi}
  - name: worker
    dependsOn: [{name: fetch, status: Complete}]
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            schedulerName: volcano
            restartPolicy: OnFailure
            containers:
            - name: worker
              image: tune
              resources:
                limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
  - name: launcher
    dependsOn: [{name: worker, status: Ready}]
    template:
      spec:
        template:
          spec:
            schedulerName: volcano
            restartPolicy: OnFailure
            containers:
            - name: launcher
              image: tune
              resources:
                limits: {cpu: 1, memory: 2Gi}
