description: Reads and writes files in its workspace. No shell, no network.
model: sonnet
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate, AskUserQuestion, Skill]
writes: ['**']
network:
  mode: none
seccomp: strict
image:
  base: minimal
limits:
  memory_mb: 1024
  cpus: 1
  processes: 128
  tmp_mb: 64
  workspace_mb: 2048
