# Two parameter servers and four workers. Task topology spreads the servers, and puts the workers beside them.
# The muster-sandbox/ annotation scripts the sandbox's stand-in kubelet; a real cluster ignores it.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: wide-deep
  annotations:
    volcano.sh/task-topology-affinity: ps,worker
    volcano.sh/task-topology-anti-affinity: ps
spec:
  plugins:
    tensorflow: []
  policies:
  - {event: PodEvicted, action: RestartJob}
  tasks:
  - name: ps
    replicas: 2
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: tensorflow
          image: wide-deep # your image, with TensorFlow
          resources:
            limits: {cpu: 2, memory: 8Gi}
  - name: worker
    replicas: 4
    policies:
    - {event: TaskCompleted, action: CompleteJob}
    template:
      metadata:
        annotations:
          muster-sandbox/succeed-after: 3s
      spec:
        restartPolicy: Never
        containers:
        - name: tensorflow
          image: wide-deep
          resources:
            limits: {cpu: 4, memory: 8Gi}
