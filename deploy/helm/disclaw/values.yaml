# docs/kubernetes.md has the steps. `disclaw push REGISTRY > images.yaml` writes image, registry and profiles.

# The orchestrator's image, and the registry of the agents' images. Both are required.
image: ""
registry: ""
# The files of profiles.d, by their paths in it. An edit applies without a restart; adding or removing a file restarts the pod.
profiles: {}

# An existing Secret with the key .env: kubectl create secret generic disclaw --from-file=.env
secret: disclaw
# Existing Secrets with the registry's login.
pullSecrets: []

# The text of disclaw.yaml, without runtime and kubernetes: --set-file settings=disclaw.yaml
# It is text because Helm would round Discord's ids as numbers.
# Unless it sets warm_containers, up to 8 agents' pods wait for a message, and each requests 256Mi.
settings: ""

# How an agent's pod loses its network. interface needs NET_ADMIN in an init container, which only the
# Pod Security level privileged allows. policy needs a network plugin that enforces NetworkPolicy.
networkLock: interface

# The database and the checkpoints, on a ReadWriteOnce volume. Both volumes are kept on uninstall.
data:
  existingClaim: ""
  storageClass: ""
  size: 20Gi
# The agents' files, on a ReadWriteMany volume that user 1000 may write in.
workspaces:
  existingClaim: ""
  storageClass: ""
  size: 100Gi

# For the orchestrator's pod. A profile sets the limits of an agent's.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []
# The labels of the nodes that agents' pods may run on.
agentNodeSelector: {}
# The taints that they tolerate, each as kubectl taint takes it: pool=agents:NoSchedule
agentTolerations: []

# With false, the dashboard, the API and previews listen on the pod's loopback, for kubectl port-forward.
# With true, the cluster reaches them through a Service.
expose: false

# With true, the pod runs with the bot stopped, as a restore needs.
maintenance: false
