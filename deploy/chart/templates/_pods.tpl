{{/* The start of a pod template, up to the keys that its one container has to add. Also takes `resources`, `priorityClassName` and `hostNetwork`. */}}
{{- define "muster.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "muster.labels" . | nindent 4 }}
  {{- with $values.podAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  # Muster cannot place the pods that it needs in order to run.
  schedulerName: default-scheduler
  serviceAccountName: muster-{{ .component }}
  enableServiceLinks: false
  securityContext:
    {{- include "muster.podSecurityContext" .root | nindent 4 }}
  {{- if .hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  {{- /* A hook runs before the chart's class is made, or after it has gone. */}}
  {{- with coalesce .priorityClassName $values.priorityClassName (and (not .hook) (not $values.shadow) "muster-critical") }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- range $key := list "nodeSelector" "tolerations" }}
  {{- with get $values $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
  {{- end }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
      - weight: {{ $weight }}
        podAffinityTerm:
          topologyKey: {{ $key }}
          labelSelector:
            matchLabels:
              {{- include "muster.selector" $ | nindent 14 }}
      {{- end }}
  containers:
  - name: {{ .component }}
    image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
    imagePullPolicy: {{ $values.image.pullPolicy }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    resources: {{ .resources | default (dict "requests" (dict "cpu" "10m" "memory" "64Mi")) | toJson }}
{{- end }}

{{/* Takes the root. OpenShift refuses IDs outside the namespace's range, and fills in those that are missing. */}}
{{- define "muster.podSecurityContext" -}}
{{- $context := .Values.podSecurityContext | default dict }}
{{- $assigned := toString .Values.assignedUserIDs }}
{{- if or (eq $assigned "true") (and (eq $assigned "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
{{- $context = omit $context "runAsUser" "runAsGroup" "fsGroup" }}
{{- end }}
{{- toYaml $context }}
{{- end }}

{{/* Also takes `webhook`. A replica serves that without NATS, and so stays ready without it. */}}
{{- define "muster.probes" -}}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, {{ if .webhook }}port: webhook, scheme: HTTPS{{ else }}port: metrics{{ end }}}
  periodSeconds: 3
  timeoutSeconds: 3
{{- end }}

{{/* Takes a holder. Naming the keys makes a pod wait until the issuer has filled the Secret. */}}
{{- define "muster.certificates" -}}
secretName: muster-nats-{{ . }}
items:
{{- range list "tls.crt" "tls.key" "ca.crt" }}
- {key: {{ . }}, path: {{ . }}}
{{- end }}
{{- end }}

{{- define "muster.disruptionBudget" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "muster.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "muster.selector" . | nindent 6 }}
{{- end }}
