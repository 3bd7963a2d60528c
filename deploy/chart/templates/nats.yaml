{{- if include "muster.runsNATS" . }}
{{- $nats := .Values.nats }}
{{- $resources := $nats.resources | default dict | deepCopy }}
{{- /* A node that is short of disk first evicts the pods that use more than they asked for. A limit serves as a request too. */}}
{{- if not (or $nats.storage.persistent (dig "limits" "ephemeral-storage" "" $resources)) }}
{{- $resources = merge $resources (dict "requests" (dict "ephemeral-storage" $nats.storage.size)) }}
{{- end }}
{{- $it := dict "root" . "component" "nats" "resources" $resources "priorityClassName" $nats.priorityClassName }}
{{- /* Neither a cluster of NATS servers nor a claim can be reshaped in place, so another shape is another StatefulSet. */}}
{{- $set := print "nats-" (list $nats.replicas (and $nats.storage.persistent $nats.storage) | toJson | sha256sum | trunc 4) }}
{{- $pods := list }}
{{- range until (int $nats.replicas) }}
{{- $pods = append $pods (printf "muster-%s-%d" $set .) }}
{{- end }}
{{- include "muster.account" $it }}
{{- include "muster.disruptionBudget" $it }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" (set (omit $it) "labels" (dict "muster.sh/log" "true")) }}
  annotations:
    muster.sh/reader-secret: muster-nats-reader
spec:
  selector:
    {{- include "muster.selector" $it | nindent 4 }}
  ports:
  - {name: client, port: 4222, targetPort: client}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" (set (omit $it) "name" "nats-peers") }}
spec:
  clusterIP: None
  # A server is ready only once it has found its peers.
  publishNotReadyAddresses: true
  selector:
    {{- include "muster.selector" $it | nindent 4 }}
  ports:
  - {name: peers, port: 6222, targetPort: peers}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "muster.metadata" (set (omit $it) "name" $set) }}
spec:
  replicas: {{ $nats.replicas }}
  serviceName: muster-nats-peers
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "muster.selector" $it | nindent 6 }}
  template:
    {{- include "muster.pod" $it | nindent 4 }}
        args:
        - nats
        - --name=$(POD_NAME)
        - --listen=:4222
        - --health-listen=:8080
        - --certificates=/credentials
        - --data-dir=/data
        - --max-size={{ $nats.storage.size }}
        - --sync-always
        {{- if gt (int $nats.replicas) 1 }}
        - --cluster-listen=:6222
        {{- range $pods }}
        - --peers={{ . }}.muster-nats-peers.{{ $.Release.Namespace }}.svc:6222
        {{- end }}
        {{- end }}
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        ports:
        - {name: client, containerPort: 4222}
        - {name: peers, containerPort: 6222}
        - {name: metrics, containerPort: 8080}
        # A server checks all its files before it answers.
        startupProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 2
          failureThreshold: 300
        {{- include "muster.probes" $it | nindent 8 }}
        volumeMounts:
        - {name: credentials, mountPath: /credentials, readOnly: true}
        - {name: data, mountPath: /data}
      volumes:
      - name: credentials
        secret:
          {{- include "muster.certificates" "server" | nindent 10 }}
  {{- if not $nats.storage.persistent }}
      - {name: data, emptyDir: {}}
  {{- else }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with $nats.storage.className }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ $nats.storage.size }}}
  {{- end }}
---
# Bind this to whoever may use `muster explain`, `status` and `ui`. The log names the pods of every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "muster.metadata" (set (omit $it) "name" "log-reader") }}
rules:
- {apiGroups: [""], resources: [services, pods], verbs: [list]}
- {apiGroups: [""], resources: [pods/portforward], resourceNames: {{ toJson $pods }}, verbs: [get, create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-nats-reader], verbs: [get]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
{{- end }}
