# This folder is not a profile. It is what every profile starts from: no tools and the tightest box.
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
