{{- define "disclaw.selector" -}}
app.kubernetes.io/name: disclaw
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "disclaw.labels" -}}
{{ include "disclaw.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "disclaw.dataClaim" -}}
{{ .Values.data.existingClaim | default (print .Release.Name "-data") }}
{{- end }}

{{- define "disclaw.workspacesClaim" -}}
{{ .Values.workspaces.existingClaim | default (print .Release.Name "-workspaces") }}
{{- end }}

{{/* The keys of disclaw.yaml that follow from the chart's values. DisClaw reads them only at its start. */}}
{{- define "disclaw.runtimeSettings" -}}
{{- $labels := list }}
{{- range $name, $value := .Values.agentNodeSelector }}
{{- $labels = append $labels (print $name "=" $value) }}
{{- end -}}
runtime: kubernetes
kubernetes:
  claim: {{ include "disclaw.workspacesClaim" . | quote }}
  registry: {{ required "registry is not set. Run `disclaw push REGISTRY > images.yaml`, and add `-f images.yaml`." .Values.registry | quote }}
  network_lock: {{ .Values.networkLock }}
  pull_secrets: {{ toJson (.Values.pullSecrets | default list) }}
  node_selector: {{ toJson $labels }}
  tolerations: {{ toJson (.Values.agentTolerations | default list) }}
{{- end }}

{{/* The operator's text comes first, so that a mistake is reported with its line in their file. */}}
{{- define "disclaw.settings" -}}
{{- $text := trimPrefix "\ufeff" .Values.settings }}
{{- with regexFind "(?m)^(runtime|kubernetes) *:" $text }}
{{- fail (printf "settings has the key `%s`, which the chart writes. Remove it, and use the values registry, networkLock, pullSecrets, agentNodeSelector and agentTolerations." (trimAll " :" .)) }}
{{- end }}
{{- $text = regexReplaceAll "(?m)^\\{\\s*\\}" $text "" }}
{{- if regexMatch "(?m)^\\{" $text }}
{{- fail "settings is written in braces, so the chart cannot add its keys. Write one key a line, as in disclaw.example.yaml." }}
{{- end }}
{{- print $text "\n" (include "disclaw.runtimeSettings" .) "\n" }}
{{- end }}

{{/* A ConfigMap's keys cannot hold a path. */}}
{{- define "disclaw.profileKey" -}}
{{ regexReplaceAll "[^A-Za-z0-9-]+" . "." | trunc 200 }}-{{ sha256sum . | trunc 8 }}
{{- end }}
