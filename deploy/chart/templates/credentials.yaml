{{- if include "muster.runsNATS" . }}
{{- $it := dict "root" . "component" "credentials" "files" (list "credentials") }}
{{- include "muster.account" $it }}
{{- range concat (list "authority" "server" "reader") (include "muster.services" . | splitList " ") }}
---
# The issuer fills it. The chart states no data, so nothing drifts.
apiVersion: v1
kind: Secret
{{ include "muster.metadata" (set (omit $it) "name" (print "nats-" .)) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "muster.metadata" $it }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  template:
    {{- include "muster.pod" $it | nindent 4 }}
        # It serves nothing that could be probed, and exits when a renewal fails.
        args:
        - credentials
        - --namespace={{ .Release.Namespace }}
        - --hosts=muster-nats.{{ .Release.Namespace }}.svc
        - --lifetime={{ .Values.nats.certificateLifetime }}
{{- end }}
