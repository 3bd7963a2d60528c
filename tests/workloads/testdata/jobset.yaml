# Three Jobs, none of which is any use without the others.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  replicatedJobs:
  - name: learner
    replicas: 1
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 4}}}]
  - name: actor
    replicas: 2
    template:
      spec:
        parallelism: 1
        completions: 1
        template:
          spec:
            schedulerName: volcano
            containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 4}}}]
