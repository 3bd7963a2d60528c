{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $it := dict "root" . "component" "network" }}
{{- $nats := dict "matchLabels" (include "muster.selector" (dict "component" "nats") | fromYaml) | toJson }}
{{- $muster := "matchLabels: {app.kubernetes.io/name: muster}" }}
{{- $component := "key: app.kubernetes.io/component" }}
# Policies add up. This one denies all of Muster's pods whatever the others do not allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "muster.metadata" (set $it "name" "all") }}
spec:
  podSelector: { {{ $muster }} }
  policyTypes: [Ingress, Egress]
  {{- with $policy.metricsFrom }}
  ingress:
  - from: {{ toJson . }}
    ports: [{port: 8080}]
  {{- end }}
  egress:
  - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "muster.metadata" (set $it "name" "clients") }}
spec:
  podSelector:
    {{ $muster }}
    matchExpressions: [{ {{ $component }}, operator: NotIn, values: [nats]}]
  policyTypes: [Egress]
  egress:
  - ports: [{{ range $policy.apiServerPorts }}{port: {{ . }}}, {{ end }}]
  - ports: [{port: 4222}]
    {{- if not .Values.nats.external.url }}
    to: [{podSelector: {{ $nats }}}]
    {{- end }}
  {{- range $policy.extraEgress }}
  - {{ toJson . }}
  {{- end }}
{{- if not (or .Values.shadow .Values.webhooks.hostNetwork) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "muster.metadata" (set $it "name" "webhooks") }}
spec:
  podSelector:
    {{ $muster }}
    matchExpressions: [{ {{ $component }}, operator: In, values: [launcher-gate, job-controller]}]
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: {{ .Values.webhooks.port }}}]
    {{- with $policy.webhooksFrom }}
    from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- if include "muster.runsNATS" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "muster.metadata" (set $it "name" "nats") }}
spec:
  podSelector: {{ $nats }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports: [{port: 4222}]
    {{- /* No selector matches a pod on its node's network. NATS still admits only those that have a certificate. */}}
    {{- if not .Values.webhooks.hostNetwork }}
    from:
    - podSelector:
        {{ $muster }}
        matchExpressions: [{ {{ $component }}, operator: In, values: {{ include "muster.services" . | splitList " " | toJson }}}]
    {{- end }}
  - ports: [{port: 6222}]
    from: [{podSelector: {{ $nats }}}]
  egress:
  - ports: [{port: 6222}]
    to: [{podSelector: {{ $nats }}}]
{{- end }}
{{- end }}
