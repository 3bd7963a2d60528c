# A gang of bare pods that starts only when a server and two of its three workers fit at once.
# The third worker is spare: it joins when there is room.
# The muster-sandbox/ annotation scripts the sandbox's stand-in kubelet; a real cluster ignores it.
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: recommender
spec:
  minMember: 3
  minTaskMember:
    server: 1
    worker: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: recommender-server-0
  annotations:
    scheduling.k8s.io/group-name: recommender
    volcano.sh/task-spec: server
    muster-sandbox/succeed-after: 4s
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
  - name: server
    image: recommender
    resources:
      limits: {cpu: 8, memory: 64Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: recommender-worker-0
  annotations:
    scheduling.k8s.io/group-name: recommender
    volcano.sh/task-spec: worker
    muster-sandbox/succeed-after: 4s
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
  - name: worker
    image: recommender
    resources:
      limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: recommender-worker-1
  annotations:
    scheduling.k8s.io/group-name: recommender
    volcano.sh/task-spec: worker
    muster-sandbox/succeed-after: 4s
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
  - name: worker
    image: recommender
    resources:
      limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: recommender-worker-2
  annotations:
    scheduling.k8s.io/group-name: recommender
    volcano.sh/task-spec: worker
    muster-sandbox/succeed-after: 4s
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
  - name: worker
    image: recommender
    resources:
      limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 2}
