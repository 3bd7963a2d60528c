apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train}
spec:
  maxRetry: 1
  plugins: {svc: [], env: []}
  policies: [{{.Policy}}]
  {{- if .OneRack}}
  networkTopology: {mode: hard, highestTierAllowed: 1}
  {{- end}}
  tasks:
  - {name: chief, replicas: 1, template: {{template "pod" .Head}}}
  - {name: worker, replicas: 1, template: {{template "pod" .Worker}}}
