{{- define "labels"}}chaos/job: {{.Name}}{{end}}
{{- define "annotations"}}muster-sandbox/ready-after: {{.ReadyAfter}}{{end}}
{{- define "containers"}}[{name: pytorch, image: example.test/train, resources: {limits: {nvidia.com/gpu: {{.GPUs}}}}}]{{end}}
{{- define "template"}}{metadata: {labels: { {{template "labels" .}} }, annotations: { {{template "annotations" .}} }}, spec: {containers: {{template "containers" .}}}}{{end}}
