- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: {{.Name}}}
  spec:
    pytorchReplicaSpecs:
      Master: {replicas: 1, restartPolicy: Never, template: {{template "template" .}}}
      Worker: {replicas: {{dec .Workers}}, restartPolicy: Never, template: {{template "template" .}}}
