apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  runPolicy: {backoffLimit: 0}
  pytorchReplicaSpecs:
    Master: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Head}}}
    Worker: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Worker}}}
