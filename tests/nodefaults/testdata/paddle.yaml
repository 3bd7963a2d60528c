apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata: {name: train}
spec:
  runPolicy: {backoffLimit: 0}
  paddleReplicaSpecs:
    Master: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Head}}}
    Worker: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Worker}}}
