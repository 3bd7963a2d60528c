# Two pods that start together, by Kubernetes' own PodGroup. The cluster must serve scheduling.k8s.io/v1beta1.
#
# The muster-sandbox/ annotation scripts the sandbox's stand-in kubelet; a real cluster ignores it.
apiVersion: scheduling.k8s.io/v1beta1
kind: PodGroup
metadata:
  name: native
spec:
  schedulingPolicy:
    gang: {minCount: 2}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: native
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      annotations:
        muster-sandbox/succeed-after: 4s
    spec:
      schedulerName: volcano
      schedulingGroup: {podGroupName: native}
      restartPolicy: Never
      containers:
      - name: main
        image: busybox:1.37
        command: [sleep, "4"]
        resources:
          requests: {cpu: 100m}
