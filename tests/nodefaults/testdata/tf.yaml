apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: train}
spec:
  runPolicy: {backoffLimit: 0}
  tfReplicaSpecs:
    Chief: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Head}}}
    Worker: {replicas: 1, restartPolicy: {{.Policy}}, template: {{template "pod" .Worker}}}
