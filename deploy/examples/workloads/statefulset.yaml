# Two shards that start together or not at all.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: index
  annotations:
    scheduling.volcano.sh/group-min-member: "2"
spec:
  replicas: 2
  podManagementPolicy: Parallel # by default, the second pod is created only when the first is Ready
  selector:
    matchLabels: {app: index}
  template:
    metadata:
      labels: {app: index}
      annotations:
        scheduling.volcano.sh/queue-name: default
    spec:
      schedulerName: volcano
      containers:
      - name: shard
        image: index # your image
        resources:
          limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
