# A head and two workers of eight GPUs, which start together and run until the cluster is deleted.
# It needs KubeRay with --batch-scheduler=volcano, which also sets the pods' schedulerName.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: notebook
  labels:
    volcano.sh/queue-name: default
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - name: head
          image: rayproject/ray
          resources:
            limits: {cpu: 4, memory: 16Gi}
  workerGroupSpecs:
  - groupName: gpu
    replicas: 2
    minReplicas: 2
    maxReplicas: 4
    template:
      spec:
        containers:
        - name: worker
          image: rayproject/ray
          resources:
            limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
