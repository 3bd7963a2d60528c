- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: {{.Name}}}
  spec:
    pytorchReplicaSpecs:
      Master: {replicas: 1, template: {{template "template" .}}}
      Worker: {replicas: {{dec .Workers}}, template: {{template "template" .}}}
