- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  metadata: {name: {{.Name}}}
  spec:
    schedulerName: volcano
    queue: default
    minAvailable: {{.Workers}}
    plugins: {svc: [], env: []}
    policies: [{events: [PodEvicted, PodFailed], action: RestartJob}]
    tasks:
    - {name: chief, replicas: 1, template: {{template "template" .}}}
    - {name: worker, replicas: {{dec .Workers}}, template: {{template "template" .}}}
