# An agent's pod needs no connection: its pipe is an exec, which comes through the kubelet.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-agents
  labels: {{- include "disclaw.labels" . | nindent 4 }}
  annotations:
    # Turns go on for a while after an uninstall, and must not gain a network.
    helm.sh/resource-policy: keep
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: disclaw-agent
  policyTypes: [Ingress, Egress]
