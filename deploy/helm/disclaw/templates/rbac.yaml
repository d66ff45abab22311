apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
# RBAC cannot narrow these rights to DisClaw's own pods. They reach every pod of the namespace, and
# through a new pod every Secret, volume and service account in it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get] # A WebSocket begins with a GET.
  - apiGroups: [""]
    resources: [events] # They say why a pod does not start.
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    resourceNames: [{{ include "disclaw.workspacesClaim" . | quote }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "disclaw.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name | quote }}
    namespace: {{ .Release.Namespace | quote }}
