{{/*
Names are fixed, as those of the leases and the webhooks are: a cluster has one Muster.
Unless it says otherwise, a helper takes a dict with the chart's `root` and a `component`.
The templates call that dict $it. `omit $it`, with no keys, copies it, because `set` changes a dict in place.
*/}}

{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* Also takes a `name`, more `labels`, the `hook` that the object belongs to, and `clusterWide`. */}}
{{- define "muster.metadata" -}}
metadata:
  name: muster-{{ .name | default .component }}
  {{- if not .clusterWide }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- merge (dict) (include "muster.labels" . | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .hook }}
  annotations:
    helm.sh/hook: {{ . }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
{{- end }}

{{/* These take the root. */}}

{{- define "muster.services" -}}
watcher gang-admission allocator launcher-gate job-controller
{{- end }}

{{- define "muster.runsNATS" -}}
{{ if not (or .Values.shadow .Values.nats.external.url) }}true{{ end }}
{{- end }}

{{- define "muster.policyFlags" -}}
- --evict={{ .Values.evict }}
{{- range $flag, $value := dict "hold-after" .Values.holdAfter "min-run-time" .Values.minRunTime "release-broken-after" .Values.releaseBrokenAfter "replace-after" .Values.replaceAfter }}
{{- with $value }}
- --{{ $flag }}={{ . }}
{{- end }}
{{- end }}
{{- if kindIs "slice" .Values.badConditions }}
- --bad-conditions={{ join "," .Values.badConditions }}
{{- end }}
{{- end }}

{{- define "muster.schedulerNameFlag" -}}
- --scheduler-name={{ join "," .Values.schedulerNames }}
{{- end }}

{{- define "muster.topologyFlag" -}}
- --topology-labels={{ join "," .Values.topologyLabels }}
{{- end }}
