# The two steps never run at once.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  replicatedJobs:
  - name: fetch
    replicas: 1
    template:
      spec:
        parallelism: 1
        completions: 1
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]
  - name: worker
    dependsOn: [{name: fetch, status: Complete}]
    replicas: 2
    template:
      spec:
        parallelism: 1
        completions: 1
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]
