description: Reads and writes files in its workspace. No shell, no network.
tools: [Read, Write, Edit, Glob, Grep, TodoWrite]
seccomp: strict
image:
  base: minimal
