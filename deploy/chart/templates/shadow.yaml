{{- if .Values.shadow }}
{{- $it := dict "root" . "component" "shadow" "files" (list "watcher") "onlyClusterRules" true "resources" .Values.services.defaults.resources }}
{{- include "muster.account" $it }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "muster.metadata" $it }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  template:
    {{- include "muster.pod" $it | nindent 4 }}
        args:
        - shadow
        - --health-listen=:8080
        {{- include "muster.policyFlags" . | nindent 8 }}
        {{- include "muster.topologyFlag" . | nindent 8 }}
        {{- include "muster.schedulerNameFlag" . | nindent 8 }}
        ports:
        - {name: metrics, containerPort: 8080}
        {{- include "muster.probes" $it | nindent 8 }}
{{- end }}
