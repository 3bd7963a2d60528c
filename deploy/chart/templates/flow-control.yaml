{{- if and .Values.flowControl (not .Values.shadow) }}
{{- $everything := list (dict "verbs" (list "*") "apiGroups" (list "*") "resources" (list "*") "namespaces" (list "*") "clusterScope" true) }}
{{- $leases := list (dict "verbs" (list "get" "create" "update" "patch") "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "namespaces" (list .Release.Namespace)) }}
# Without these, Muster shares the level workload-low with every tenant's service accounts.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
{{ include "muster.metadata" (dict "root" . "component" "flow-control" "name" "scheduling" "clusterWide" true) }}
spec:
  type: Limited
  limited:
    # Of an API server's default 600 seats this keeps 76, which is what the allocator has in flight during a burst.
    nominalConcurrencyShares: 50
    lendablePercent: 25
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}
{{- /* The lowest precedence wins. Kubernetes has its own leases at 100, its controllers at 800 and kube-system at 900. */}}
{{- include "muster.flowSchema" (dict "root" . "name" "leases" "precedence" 150 "level" "leader-election" "by" "ByUser" "rules" $leases "services" (include "muster.services" .)) }}
{{- include "muster.flowSchema" (dict "root" . "name" "scheduling" "precedence" 850 "level" "muster-scheduling" "by" "ByUser" "rules" $everything "services" "watcher allocator") }}
{{- /* These write objects that tenants' webhooks see. A request keeps its seat while a webhook hangs, so they stay away from the binds. */}}
{{- include "muster.flowSchema" (dict "root" . "name" "controllers" "precedence" 850 "level" "workload-high" "by" "ByNamespace" "rules" $everything "services" "gang-admission launcher-gate job-controller") }}
{{- end }}

{{- define "muster.flowSchema" }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "muster.metadata" (dict "root" .root "component" "flow-control" "name" .name "clusterWide" true) }}
spec:
  matchingPrecedence: {{ .precedence }}
  priorityLevelConfiguration: {name: {{ .level }}}
  distinguisherMethod: {type: {{ .by }}}
  rules:
  - resourceRules: {{ toJson .rules }}
    subjects:
    {{- range splitList " " .services }}
    - kind: ServiceAccount
      serviceAccount: {namespace: {{ quote $.root.Release.Namespace }}, name: muster-{{ . }}}
    {{- end }}
{{- end }}
