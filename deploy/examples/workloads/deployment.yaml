# Four replicas, each of which starts as soon as there is room for it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: embed
spec:
  replicas: 4
  selector:
    matchLabels: {app: embed}
  template:
    metadata:
      labels: {app: embed}
      annotations:
        scheduling.volcano.sh/queue-name: default
    spec:
      schedulerName: volcano
      containers:
      - name: server
        image: embed # your image
        resources:
          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
