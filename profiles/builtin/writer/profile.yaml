description: Writes and edits Markdown files, and reads web pages. No shell.
model: sonnet
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate, AskUserQuestion, Skill, WebFetch]
writes: ['**/*.md']
network:
  mode: public
seccomp: strict
image:
  base: minimal
limits:
  memory_mb: 1024
  cpus: 1
  processes: 128
  tmp_mb: 64
  workspace_mb: 2048
