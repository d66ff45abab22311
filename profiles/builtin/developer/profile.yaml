description: Writes and runs code with git, Node.js, Python and Go. New hosts and pushes ask first.
model: sonnet
tools: [Read, Write, Edit, Glob, Grep, TaskCreate, TaskGet, TaskList, TaskUpdate, AskUserQuestion, Skill, NotebookEdit, Bash, Agent, WebFetch, WebSearch]
writes: ['**']
# This profile runs any program. The list is what a profile starts from if it extends this one and has `commands` of its own.
commands: [
  # Version control and downloads
  git, curl,
  # Node.js
  node, npm, npx, pnpm, pnpx, yarn, corepack, tsc, tsx, ts-node, jest, vitest, mocha, ava, playwright, c8, nyc,
  eslint, prettier, biome, vite, next, webpack, esbuild, rollup, turbo,
  # Python
  python, python3, pip, pip3, pipx, uv, uvx, poetry, pipenv, pdm, hatch, virtualenv, deactivate, pytest, tox, nox, coverage,
  ruff, black, isort, flake8, pylint, mypy, pyright, pre-commit, flask, uvicorn, django-admin,
  # Go
  go, gofmt, goimports, golangci-lint, staticcheck, govulncheck, gotestsum,
  # C
  make, cc, gcc, cpp, as, ld, ar, ranlib, nm, objdump, readelf, size, strings, strip, ldd, gcov, pkg-config,
  # Files
  ls, cat, head, tail, cp, mv, rm, mkdir, rmdir, touch, ln, chmod, install, find, stat, file, tree, du, df, realpath, readlink,
  basename, dirname, mktemp, truncate, split, unlink, sync, tar, gzip, gunzip, zcat, zgrep, xz, unxz, xzcat, zip, unzip,
  # Text
  grep, egrep, fgrep, rg, sed, awk, jq, sort, uniq, wc, cut, tr, tee, paste, join, comm, diff, cmp, patch, nl, tac, rev, fold, fmt,
  column, expand, unexpand, shuf, seq, numfmt, iconv, od, xxd, hexdump, base64, cksum, md5sum, sha1sum, sha256sum, sha512sum, more, less,
  # Processes and the system
  sh, bash, env, xargs, time, timeout, nohup, nice, stdbuf, sleep, ps, pgrep, pkill, kill, free, uptime, nproc, date, uname, arch,
  hostname, id, whoami, which, printenv, expr, bc, 'yes',
  # The shell's own
  cd, pwd, pushd, popd, dirs, echo, printf, read, readarray, mapfile, test, '[', ':', 'true', 'false', export, unset, set, shopt,
  local, declare, typeset, readonly, let, shift, getopts, source, '.', command, type, hash, umask, ulimit, trap, wait, jobs, disown,
  exit, return, break, continue,
]
network:
  mode: ask
mcp:
  - name: github
    route: github-mcp
seccomp: standard
image:
  base: dev
limits:
  memory_mb: 4096
  cpus: 2
  processes: 1024
  tmp_mb: 1024
  workspace_mb: 20480
