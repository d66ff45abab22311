{{- if eq (include "disclaw.dataClaim" .) (include "disclaw.workspacesClaim" .) }}
{{- fail "data and workspaces name the same claim, which would put the database among the agents' folders. Give each its own." }}
{{- end }}
{{- range $name, $mode := dict "data" "ReadWriteOnce" "workspaces" "ReadWriteMany" }}
{{- $volume := get $.Values $name }}
{{- if not $volume.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "disclaw.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ $mode }}]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $volume.size }}
{{- end }}
{{- end }}
