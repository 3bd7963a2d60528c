apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: train}
spec:
  launcherCreationPolicy: {{.Policy}}
  runPolicy: {backoffLimit: 0}
  mpiReplicaSpecs:
    Launcher: {replicas: 1, restartPolicy: Never, template: {{template "pod" .Head}}}
    Worker: {replicas: 1, template: {{template "pod" .Worker}}}
