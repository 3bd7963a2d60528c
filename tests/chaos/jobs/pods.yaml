- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: {{.Name}}}
  spec: {minMember: {{.Workers}}, queue: default}
{{- range $i := .Workers}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: {{$.Name}}-{{$i}}
    labels: { {{template "labels" $}} }
    annotations: { {{template "annotations" $}}, scheduling.k8s.io/group-name: {{$.Name}}}
  spec: {schedulerName: volcano, restartPolicy: Never, containers: {{template "containers" $}}}
{{- end}}
