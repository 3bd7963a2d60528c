{{/* A ServiceAccount and its roles. Also takes the `files` in rules/ that it gets, and `extraRules`. */}}
{{- define "muster.account" }}
{{- $rules := dict "ClusterRole" (.extraRules | default list) "Role" list }}
{{- range .files }}
{{- $file := $.root.Files.Get (printf "rules/%s.yaml" .) | fromYaml }}
{{- $_ := set $rules "ClusterRole" (concat $rules.ClusterRole ($file.cluster | default list)) }}
{{- if not $.onlyClusterRules }}
{{- $_ := set $rules "Role" (concat $rules.Role ($file.namespace | default list)) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "muster.metadata" . }}
automountServiceAccountToken: {{ not (empty .files) }}
{{- range $kind, $granted := $rules }}
{{- if $granted }}
{{- $metadata := include "muster.metadata" (set (omit $) "clusterWide" (eq $kind "ClusterRole")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
{{ toYaml $granted }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: muster-{{ $.component }}}
subjects:
- {kind: ServiceAccount, name: muster-{{ $.component }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
