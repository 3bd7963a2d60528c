apiVersion: v1
kind: Pod
metadata: {name: newcomer}
spec:
  schedulerName: volcano
  nodeSelector: {rack: {{.Pool}}}
  containers: [{name: main, image: example.test/train, resources: {limits: {nvidia.com/gpu: 8}}}]
