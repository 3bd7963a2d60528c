apiVersion: apps/v1
kind: StatefulSet
metadata: {name: train, annotations: {scheduling.volcano.sh/group-min-member: "2"}}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: train}}
  template: {{template "pod" .Worker}}
