# The workers of four such sets would fill the cluster, and leave no room for a launcher.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
  replicatedJobs:
  - name: worker
    replicas: 1
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 4}}}]
  - name: launcher
    dependsOn: [{name: worker, status: Ready}]
    replicas: 1
    template:
      spec:
        parallelism: 1
        completions: 1
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]
