{{- if not (or .Values.shadow .Values.priorityClassName) }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "muster.metadata" (dict "root" . "component" "critical" "clusterWide" true) }}
description: Muster's own pods, which no job may displace.
# The highest below Kubernetes' own classes.
value: 1000000000
# Installing or upgrading Muster must disturb no running job.
preemptionPolicy: Never
{{- end }}
