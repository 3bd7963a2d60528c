# Two replicas of a model that spans two nodes. Each replica is a gang.
# It needs the LeaderWorkerSet controller with gangSchedulingManagement.schedulerProvider set to volcano.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: chat
  annotations:
    scheduling.volcano.sh/queue-name: default
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate: # the leader's too, as there is no leaderTemplate
      spec:
        schedulerName: volcano
        containers:
        - name: server
          image: chat # your image
          resources:
            limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
