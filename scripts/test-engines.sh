#!/usr/bin/env bash
# Usage: scripts/test-engines.sh [docker] [gvisor] [podman]
# Tests DisClaw on a current Docker, under gVisor and on Podman, or on those named. It needs root.
# Each engine runs on a throw-away machine with no way out. The host's Docker fetches what they need.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib.sh

(($#)) || set -- docker gvisor podman
for part in "$@"; do [[ $part =~ ^(docker|gvisor|podman)$ ]] || usage; done
lab=$(lab_folder)
work=$lab/engines
machine=$PWD/scripts/machine.sh

# on ENGINE COMMAND... runs a client of that engine, which sees no folder of the host but the lab.
on() { DOCKER_HOST=unix://$work/$1.sock TMPDIR=$work/tmp "${@:2}"; }

take_down() {
  "$machine" down engine-docker
  "$machine" down engine-podman
  rm -rf --one-file-system "$work"
}

# offline_base NAME FROM INSTRUCTION... makes a base image that holds what a build would download.
offline_base() {
  printf '%s\n' "FROM $2" "${@:3}" | docker build --quiet --tag "disclaw-test-offline:$1" --file - "$work/context" >/dev/null
}

make_offline_bases() {
  local version
  version=$(sed -nE 's/^const CLIVersion = "(.*)"/\1/p' images/images.go)
  cp images/guest.mod "$work/context/go.mod"
  cp images/guest.sum "$work/context/go.sum"
  offline_base debian "$debian_image" 'RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates poppler-data poppler-utils' \
    'RUN rm -rf /var/lib/apt/lists/* /etc/apt/sources.list /etc/apt/sources.list.d/*'
  offline_base golang "$golang_image" 'COPY go.mod go.sum /tmp/guest/' \
    'RUN cd /tmp/guest && go mod download && CGO_ENABLED=0 go build github.com/hashicorp/yamux encoding/json os/exec os/signal' 'ENV GOPROXY=off'
  offline_base node "$node_image" \
    "RUN cd /tmp && npm pack --cache /tmp/npm @anthropic-ai/claude-code-linux-\$(node -p process.arch)@$version && rm ./*.tgz" 'ENV npm_config_offline=true'
}

# start_engine ENGINE COMMAND...
start_engine() {
  "$machine" start "engine-$1" engine "${@:2}"
  await 120 on "$1" docker version || die "$(tail "$lab/hosts/engine-$1/engine.log")"
  on "$1" docker version --format '{{range .Server.Components}}{{.Name}} {{.Version}}; {{end}}'
  docker save disclaw-test-offline:{debian,golang,node} "$dev_image" | on "$1" docker load --quiet >/dev/null
  # Podman files what it loads under localhost, where it would not look.
  local image loaded=
  [[ $1 == docker ]] || loaded=localhost/
  for image in "${base_images[@]}"; do on "$1" docker tag "${loaded}disclaw-test-offline:${image%:*}" "$image"; done
  on "$1" docker tag "$loaded$dev_image" "$dev_image"
}

# configure_docker DEFAULT_RUNTIME also adds runtimes that are set up wrong, which DisClaw must refuse.
configure_docker() {
  cat >"$work/daemon.json" <<END
{"default-runtime": "$1", "features": {"containerd-snapshotter": true}, "iptables": false, "ip6tables": false, "runtimes": {
  "runsc": {"path": "$work/runsc", "runtimeArgs": ["--oci-seccomp", "--network=none"]},
  "runsc-no-seccomp": {"path": "$work/runsc", "runtimeArgs": ["--network=none"]},
  "runsc-no-limits": {"path": "$work/runsc", "runtimeArgs": ["--oci-seccomp", "--network=none", "--ignore-cgroups"]},
  "runsc-is-runc": {"path": "runc"}}}
END
}

default_runtime_is() { [[ $(on docker docker info --format '{{.DefaultRuntime}}') == "$1" ]]; }

# use_docker DEFAULT_RUNTIME
use_docker() {
  configure_docker "$1"
  if "$machine" running engine-docker; then
    "$machine" run engine-docker pkill -HUP --pidfile /run/docker.pid
    await 60 default_runtime_is "$1"
    return
  fi
  # The runsc of sid panics. That of trixie is linked statically.
  "$machine" root trixie runsc
  cp "$lab/root-trixie/usr/bin/runsc" "$work/"
  "$work/runsc" --version | sed -n 1p
  "$machine" up engine-docker sid
  start_engine docker dockerd --config-file "$work/daemon.json" --data-root /data/docker --pidfile /run/docker.pid --host "unix://$work/docker.sock"
}

use_podman() {
  "$machine" up engine-podman sid
  # Root may not be allowed to raise the limits to Podman's defaults.
  cat >"$work/containers.conf" <<END
[containers]
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$(ulimit -Hu | sed s/unlimited/-1/)"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
[network]
firewall_driver = "none"
END
  "$machine" run engine-podman mount --mkdir --bind /data /var/lib/containers
  start_engine podman env "CONTAINERS_CONF=$work/containers.conf" podman system service --time 0 "unix://$work/podman.sock"
}

# check ENGINE PACKAGE GO_TEST_FLAG... goes on after a failure, so that one run names them all.
check() {
  say "== $part: $2"
  on "$1" go test -tags integration,engines -count=1 -parallel 2 -timeout 20m "./integration/$2" "${@:3}" || failed+=("$part:$2")
}

check_demo() { check "$1" bot -run TestTheDemoNeedsNoAccount; }

check_locks() {
  check "$1" doctor -run TestAllIsWellBesideTheRunningBot
  check "$1" isolation
}

test_docker() {
  use_docker runc
  check docker engines
  check_demo docker
  check_locks docker
}

test_gvisor() {
  use_docker runc
  DISCLAW_TEST_OCI_RUNTIME=runsc check docker engines -run 'Clone3|TestABox'
  DISCLAW_TEST_OCI_RUNTIME=runsc check_locks docker
  # The demo reads no settings, so it shows that gVisor is also found as the engine's default.
  use_docker runsc
  check_demo docker
}

test_podman() {
  use_podman
  # Podman has no BuildKit, and its socket has one runtime.
  DOCKER_BUILDKIT=0 check podman engines -skip 'BuildKit|SetUpWrong'
  check_demo podman
  check_locks podman
}

scripts/need.sh go docker bases compose machines
"$machine" root sid docker.io containerd runc podman
take_down
trap take_down EXIT
mkdir -p "$work"/{context,tmp}
dev_image=$(go run ./integration/internal/agentimage dev)
make_offline_bases
failed=()
for part in "$@"; do "test_$part"; done
((${#failed[@]} == 0)) || die "Failed: ${failed[*]}"
