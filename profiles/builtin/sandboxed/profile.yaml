description: Reads and writes files in its workspace. No shell, no network.
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate]
seccomp: strict
image:
  base: minimal
