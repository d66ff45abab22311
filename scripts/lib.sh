# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this file

debian_image=debian:trixie-slim
golang_image=golang:1.26-trixie
node_image=node:24-trixie-slim
base_images=("$debian_image" "$golang_image" "$node_image")

tools=${DISCLAW_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/disclaw/tools}

# lab_folder prints where machine.sh keeps its machines.
lab_folder() { realpath -m "${DISCLAW_LAB:-$tools/lab}"; }

say() { printf '%s\n' "$@" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

have_image() { docker image inspect "$@" >/dev/null 2>&1; }

# bounded SECONDS COMMAND... has no bound where timeout is missing, as on macOS.
bounded() {
  if have timeout; then timeout "$@"; else "${@:2}"; fi
}

# await SECONDS COMMAND... repeats the command until it succeeds. If it never does, it prints the last output.
await() {
  local end=$((SECONDS + $1)) output
  until output=$("${@:2}" 2>&1); do
    ((SECONDS < end)) || { say "Still failing after $1 seconds: ${*:2}" "$output"; return 1; }
    sleep 0.25
  done
}

# usage prints the comment at the top of the running script, and exits.
usage() { die "$(sed -n '1d; /^#/!q; s/^# \?//p' "$0")"; }

# at_least VERSION MINIMUM
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }

can_apt() { ((EUID == 0)) && have apt-get; }

apt_refresh() {
  [[ ${apt_refreshed:-} ]] && return
  # One unreachable source fails the update, while the others may still have what we need.
  apt-get update -qq </dev/null >/dev/null 2>&1 || true
  apt_refreshed=yes
}

# apt_offers PACKAGE [MINIMUM] says whether we can install the package at that version or later.
apt_offers() {
  can_apt || return
  apt_refresh
  local version
  version=$(LC_ALL=C apt-cache policy "$1" | awk '$1 == "Candidate:" { sub(/^[0-9]+:/, "", $2); print $2 }')
  [[ $version == [0-9]* ]] && at_least "$version" "${2:-0}"
}

# apt_install PACKAGE... gives up rather than remove a package that conflicts.
apt_install() {
  can_apt || return
  say "Installing with apt-get: $*"
  apt_refresh
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-remove \
    -o DPkg::Lock::Timeout=120 "$@" </dev/null >/dev/null
}
