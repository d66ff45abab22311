# Copy this file to disclaw.yaml and change what you need. The values shown are the defaults.
# docs/configuration.md explains every key, and marks the few that need a restart. The others apply as you save.

# The folder that holds one workspace per agent. Empty means $DISCLAW_HOME/workspaces.
workspaces_root:

# The channel for /new-agent and the other commands.
management_channel: disclaw

# Who is served: user ids, role ids or the word everyone.
# With none, only the server's owner and the application's owner are.
access:
  admins: []
  members: []

# The CLI's command inside the agent's image.
claude_command: claude

# A run is ended after this long with no sign of life.
claude_timeout_seconds: 120

# The limit for a whole run.
max_run_minutes: 30

# How many turns run at once, those of tasks included. The others wait.
max_concurrent_agents: 4

# A longer answer comes as a preview and a .md file.
attach_after_characters: 8000

# Show an answer while it is being written. With false it is posted once, at the end.
streaming: true

# How many messages one person may send in a minute. 0 is no limit.
user_messages_per_minute: 10

# What each agent may use in a day. 0 is no limit.
# Tokens include cache reads, and usd is at API list prices. Both stop a run midway.
daily_budget:
  runs: 200
  tokens: 0
  usd: 0

# What all agents together may use in a calendar month. 0 is no limit.
monthly_budget:
  runs: 0
  tokens: 0
  usd: 100

# With less free space than this, runs are stopped and new messages are refused. 0 is no reserve.
disk_reserve_mb: 512

# For how many days things are kept. 0 is for ever.
retention:
  messages_days: 90
  audit_days: 365
  transcripts_days: 30 # after a channel or thread has left the session
  inbox_days: 7 # only unchanged attachments whose session is over
  images_days: 30 # only those that no profile or agent uses

# Upstreams that named agents reach with a secret from .env, which they never see.
# docs/integrations.md has examples of this key and the next three.
routes: []

# Variables from .env that named agents get, and can read.
variables: []

# Hosts on your own network that agents may reach.
private_hosts: []

# The containers that the Docker tools of ops agents may see. With none, the tools are off.
docker_containers: []

# The most containers started ahead of a message. auto goes by the machine's memory, and 0 turns that off.
warm_containers: auto

# The dashboard, the API, /healthz and /metrics, or off. Under Compose, set DISCLAW_PORT in .env instead.
listen: 127.0.0.1:7878
# Where browsers find them, if that is by a name or through a proxy, such as https://disclaw.example.com.
public_url: ""
# Previews of the agents' apps, or off. Under Compose, leave this: they share the dashboard's port.
preview_listen: 127.0.0.1:7979
# Their HTTPS address behind a proxy, for a phone. See docs/previews.md.
preview_url: ""

# What runs the agents' containers: docker or kubernetes.
runtime: docker
# A runtime of Docker's, such as gVisor's runsc, or a RuntimeClass on Kubernetes. Empty is the default one.
oci_runtime: ""
# For runtime: kubernetes. The Helm chart writes these. See docs/kubernetes.md.
kubernetes:
  namespace: "" # empty for DisClaw's own
  claim: "" # the ReadWriteMany claim that is mounted at workspaces_root
  registry: "" # where you push the agents' images
  network_lock: interface # or policy
  pull_secrets: []
  node_selector: [] # such as [pool=agents]
  tolerations: [] # taints, such as ['pool=agents:NoSchedule']
