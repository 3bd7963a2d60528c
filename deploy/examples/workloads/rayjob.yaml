# A Ray cluster for one job. The head and the workers start together, and the submitter follows when they are Ready.
# It needs KubeRay with --batch-scheduler=volcano, which also sets the pods' schedulerName.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tune
  labels:
    volcano.sh/queue-name: default
spec:
  entrypoint: python tune.py
  shutdownAfterJobFinishes: true # or the cluster keeps its GPUs
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers:
          - name: head
            image: tune # your image, with Ray
            resources:
              limits: {cpu: 4, memory: 16Gi}
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      template:
        spec:
          containers:
          - name: worker
            image: tune
            resources:
              limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
