{{- /* The rights of a hook last only as long as it runs. Also takes `args`. */}}
{{- define "muster.hook" }}
{{- include "muster.account" (set . "files" (list .component)) }}
---
apiVersion: batch/v1
kind: Job
{{ include "muster.metadata" . }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    {{- include "muster.pod" . | nindent 4 }}
        args: {{ prepend .args .component | toJson }}
      restartPolicy: Never
{{- end }}

{{- if not .Values.shadow }}
{{- if .Values.installCRDs }}
{{- /* Not crds/, which Argo CD would apply over Volcano's and the operators' own, and prune. */}}
{{- include "muster.hook" (dict "root" . "component" "install-crds" "hook" "pre-install,pre-upgrade" "args" list) }}
{{- end }}
{{- include "muster.hook" (dict "root" . "component" "cleanup" "hook" "post-delete" "args" (list (print "--namespace=" .Release.Namespace))) }}
{{- end }}
