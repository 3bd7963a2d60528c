{{- define "labels"}}chaos/job: {{.Name}}{{end}}
{{- define "annotations"}}muster-sandbox/ready-after: {{.ReadyAfter}}{{end}}
{{- define "containers"}}[{name: pytorch, image: example.test/train, resources: {limits: {nvidia.com/gpu: {{.GPUs}}}}}]{{end}}
{{- define "template"}}{metadata: {labels: { {{template "labels" .}} }, annotations: { {{template "annotations" .}} }}, spec: { {{if .Exposed}}{{template "exposed" .}}, {{end}}containers: {{template "containers" .}}}}{{end}}
{{- define "exposed"}}terminationGracePeriodSeconds: 1, nodeSelector: {chaos/pool: {{.Name}}}, tolerations: [{key: chaos/pool, operator: Exists}], affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [{{.FaultyNode}}]}]}}]}}{{end}}
