description: Writes and runs code in its workspace, with a shell and sub-agents.
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate, Bash, Agent]
seccomp: standard
image:
  base: dev
limits:
  memory_mb: 4096
  cpus: 2
  processes: 1024
  tmp_mb: 1024
