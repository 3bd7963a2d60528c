{{- if not .Values.shadow }}
{{- range $name := include "muster.services" . | splitList " " }}
{{- /* A setting of the service's own replaces the default whole. */}}
{{- $settings := omit $.Values.services.defaults }}
{{- range $key, $value := get $.Values.services $name | default dict }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- $webhook := has $name (list "launcher-gate" "job-controller") }}
{{- $it := dict "root" $ "component" $name "files" (list "every-service" $name) "webhook" $webhook "resources" $settings.resources "extraRules" $settings.extraRules }}
{{- include "muster.account" $it }}
{{- include "muster.disruptionBudget" $it }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "muster.metadata" $it }}
spec:
  replicas: {{ $settings.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  template:
    {{- include "muster.pod" $it | nindent 4 }}
        args:
        - {{ $name }}
        - --namespace={{ $.Release.Namespace }}
        - --health-listen=:8080
        {{- if eq $name "watcher" }}
        - --log-replicas={{ $.Values.nats.replicas }}
        {{- end }}
        {{- if has $name (list "gang-admission" "allocator") }}
        {{- include "muster.policyFlags" $ | nindent 8 }}
        {{- end }}
        {{- if eq $name "allocator" }}
        {{- include "muster.topologyFlag" $ | nindent 8 }}
        {{- end }}
        {{- if eq $name "job-controller" }}
        - --run-kinds={{ join "," $.Values.runKinds }}
        {{- end }}
        {{- if $webhook }}
        - --webhook-listen=:9443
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
        - {name: metrics, containerPort: 8080}
        {{- if $webhook }}
        - {name: webhook, containerPort: 9443}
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
