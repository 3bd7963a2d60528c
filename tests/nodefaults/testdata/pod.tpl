{{- /* A pod takes a whole node. The one that is to be struck likes the faulty node best, and the spare least. The other keeps to the peer. */}}
{{- define "pod"}}{metadata: {labels: {app: train}}, spec: {
      schedulerName: volcano, terminationGracePeriodSeconds: 1,
      nodeSelector: {topology.kubernetes.io/zone: {{.Pool}}{{if not .IsStruck}}, part: peer{{end}}},
      {{- with .Toleration}}
      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: {{.}}}],
      {{- end}}
      {{- if .Claims}}
      resourceClaims: [{name: nic, resourceClaimTemplateName: nic}],
      {{- end}}
      affinity: {
        {{- if and .OneRack (not .HasTopology)}}
        podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: train}}}]},
        {{- end}}
        nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
          {weight: 100, preference: {matchExpressions: [{key: part, operator: In, values: [faulty]}]}},
          {weight: 50, preference: {matchExpressions: [{key: part, operator: In, values: [peer]}]}},
          {weight: 10, preference: {matchExpressions: [{key: part, operator: In, values: [far]}]}}]}},
      containers: [{name: {{or .Container "main"}}, image: example.test/train, resources: {limits: {nvidia.com/gpu: 8}}}]}}
{{- end}}
