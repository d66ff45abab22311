apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
data:
  disclaw.yaml: {{ include "disclaw.settings" . | toJson }}
  {{- range $path, $text := .Values.profiles }}
  {{ include "disclaw.profileKey" $path }}: {{ toJson $text }}
  {{- end }}
