{{- if not .Values.shadow }}
{{- $port := int .Values.webhooks.port }}
{{- if and .Values.webhooks.hostNetwork (ge $port 10245) (le $port 10259) }}
{{- fail "with webhooks.hostNetwork, webhooks.port and the next three must be free on the nodes, where Kubernetes itself uses 10248 to 10259" }}
{{- else if and (not .Values.webhooks.hostNetwork) (eq $port 8080) }}
{{- fail "webhooks.port cannot be 8080, which serves the metrics" }}
{{- end }}
{{- range $name := include "muster.services" . | splitList " " }}
{{- /* A setting of the service's own replaces the default whole. */}}
{{- $settings := omit $.Values.services.defaults }}
{{- range $key, $value := get $.Values.services $name | default dict }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- $webhook := has $name (list "launcher-gate" "job-controller") }}
{{- $onHost := and $webhook $.Values.webhooks.hostNetwork }}
{{- $ports := dict "webhook" $port "metrics" 8080 }}
{{- if $onHost }}
{{- /* The two services can share a node. Two replicas of one cannot, and the scheduler knows it by their ports. */}}
{{- $first := add $port (eq $name "job-controller" | ternary 1 0) }}
{{- $ports = dict "webhook" $first "metrics" (add $first 2) }}
{{- end }}
{{- $it := dict "root" $ "component" $name "files" (list "every-service" $name) "webhook" $webhook "hostNetwork" $onHost "resources" $settings.resources "extraRules" $settings.extraRules }}
{{- include "muster.account" $it }}
{{- include "muster.disruptionBudget" $it }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "muster.metadata" $it }}
spec:
  replicas: {{ $settings.replicas }}
  strategy:
    {{- if $onHost }}
    # A further pod might find no node whose ports are free.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  template:
    {{- include "muster.pod" $it | nindent 4 }}
        args:
        - {{ $name }}
        - --namespace={{ $.Release.Namespace }}
        - --health-listen=:{{ $ports.metrics }}
        {{- if eq $name "watcher" }}
        - --log-replicas={{ $.Values.nats.replicas }}
        {{- include "muster.schedulerNameFlag" $ | nindent 8 }}
        {{- end }}
        {{- if has $name (list "gang-admission" "allocator") }}
        {{- include "muster.policyFlags" $ | nindent 8 }}
        {{- end }}
        {{- if eq $name "allocator" }}
        {{- include "muster.topologyFlag" $ | nindent 8 }}
        {{- end }}
        {{- if eq $name "job-controller" }}
        - --run-kinds={{ join "," $.Values.runKinds }}
        {{- with $.Values.pytorchInitImage }}
        - {{ print "--pytorch-init-container-image=" . | quote }}
        {{- end }}
        {{- end }}
        {{- if $webhook }}
        - --webhook-listen=:{{ $ports.webhook }}
        - --webhook-service=muster-{{ $name }}
        - --webhook-owner=muster-{{ $name }}
        {{- end }}
        {{- range $settings.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        {{- range $settings.env }}
        - {{ toJson . }}
        {{- end }}
        - name: MUSTER_NATS_URL
          value: {{ $.Values.nats.external.url | default (printf "tls://muster-nats.%s.svc:4222?certificates=/credentials" $.Release.Namespace) | quote }}
        ports:
        - {name: metrics, containerPort: {{ $ports.metrics }}}
        {{- if $webhook }}
        - {name: webhook, containerPort: {{ $ports.webhook }}}
        # Goes on answering until the API server has stopped calling.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        {{- end }}
        {{- include "muster.probes" $it | nindent 8 }}
        volumeMounts:
        - {name: credentials, mountPath: /credentials, readOnly: true}
      volumes:
      - name: credentials
        secret:
          {{- if $.Values.nats.external.url }}
          secretName: muster-nats-{{ $name }}
          optional: {{ not (contains "/credentials" $.Values.nats.external.url) }}
          {{- else }}
          {{- include "muster.certificates" $name | nindent 10 }}
          {{- end }}
{{- if $webhook }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" $it }}
spec:
  selector:
    {{- include "muster.selector" $it | nindent 4 }}
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
{{- end }}
{{- end }}
{{- end }}
