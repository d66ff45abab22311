{{- if .Values.expose }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
spec:
  selector: {{- include "disclaw.selector" . | nindent 4 }}
  # The pod is not ready while Discord is down, which is when the dashboard is most needed.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 7878
{{- end }}
