{{- $monitoring := .Values.monitoring }}
{{- $it := dict "root" . "component" "metrics" "labels" $monitoring.labels }}
{{- if not .Values.shadow }}
apiVersion: v1
kind: Service
{{ include "muster.metadata" (omit $it "labels") }}
spec:
  clusterIP: None
  # The metrics of a pod that is not ready matter most.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: muster
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "muster.metadata" $it }}
spec:
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  endpoints:
  - {port: metrics, interval: 30s}
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "muster.metadata" (set (omit $it) "name" "alerts") }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{ include "muster.metadata" (dict "root" . "component" "metrics" "name" "dashboard" "labels" (merge (dict) $monitoring.labels (dict "grafana_dashboard" "1"))) }}
data:
  muster.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
