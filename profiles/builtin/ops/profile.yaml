description: Looks after running systems, with a full shell and tools for Docker and Kubernetes.
model: sonnet
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate, AskUserQuestion, Skill, Bash, Agent, WebFetch]
writes: ['**']
commands: ['*']
network:
  mode: ask
mcp:
  - name: kubernetes
    route: kubernetes
docker: true
seccomp: standard
image:
  base: dev
limits:
  memory_mb: 2048
  cpus: 2
  processes: 512
  tmp_mb: 512
  workspace_mb: 10240
