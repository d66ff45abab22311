#!/usr/bin/env bash
# Usage: scripts/need.sh NAME...
# Finds or fetches each of: go cc docker bases compose chromium zip golangci-lint shellcheck tsc vite axe machines kubernetes.
# It is silent about what is already there, and says how to get what it cannot fetch.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib.sh

golangci_lint_version=2.12.2
typescript_version=5.9.3
axe_version=4.14.1
kubernetes_version=1.34.3
helm_version=4.2.0

PATH=$tools/bin:$PATH

link_tools() {
  mkdir -p "$tools/bin" && ln -sf "$@" "$tools/bin/" && hash -r
}

# conda_install SPEC PROGRAM... installs a package of conda-forge and links its programs.
conda_install() {
  have micromamba || return
  local spec=$1 prefix=$tools/$2 program
  say "Installing $spec from conda-forge into $prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$spec" \
    </dev/null >/dev/null || return
  for program in "${@:2}"; do
    link_tools "$prefix/bin/$program" || return
  done
}

go_at_least() {
  local version
  version=$(go env GOVERSION 2>/dev/null) && at_least "${version#go}" "$1"
}

need_go() {
  local wanted root
  wanted=$(awk '$1 == "go" { print $2 }' go.mod)
  go_at_least "$wanted" && return

  # From 1.21 on, any Go can fetch and verify a newer one.
  if ! have go && apt_offers golang-go 1.21; then
    apt_install golang-go ca-certificates
  fi
  if have go && root=$(GOTOOLCHAIN=go$wanted go env GOROOT); then
    link_tools "$root/bin/go" "$root/bin/gofmt"
  fi
  go_at_least "$wanted" && return

  conda_install "go-nocgo=${wanted%.*}" go gofmt && go_at_least "$wanted" && return
  die "DisClaw needs Go $wanted or later: see https://go.dev/doc/install" \
    "The demo also runs with Docker alone: docker compose run --rm disclaw demo"
}

need_cc() {
  local compiler=${CC:-cc}
  have "${compiler%% *}" || apt_install gcc libc6-dev ||
    die "Go's race detector needs a C compiler." \
      "  Debian, Ubuntu: sudo apt-get install gcc libc6-dev" \
      "  macOS:          xcode-select --install"
}

need_docker() { scripts/start-docker.sh; }

need_bases() {
  have_image "${base_images[@]}" && return
  local image output
  for image in "${base_images[@]}"; do
    have_image "$image" && continue
    say "Pulling $image"
    output=$(bounded 20 docker pull "$image" 2>&1) && continue
    if [[ $output != *"Pulling from"* ]]; then
      say "No container registry answers, so the base images will be stand-ins. Docker said: ${output:-nothing in 20 seconds}"
      scripts/offline-bases.sh
      return
    fi
    # The registry answered, so the download is only slow.
    docker pull "$image" >&2
  done
}

have_compose() { docker compose version >/dev/null 2>&1; }

need_compose() {
  have_compose && return
  local package plugins=${DOCKER_CONFIG:-$HOME/.docker}/cli-plugins
  for package in docker-compose-plugin docker-compose-v2 docker-compose; do
    apt_offers "$package" 2 && apt_install "$package" && have_compose && return
  done
  # This version builds without the buildx plugin.
  if conda_install 'docker-compose>=5.5.1' docker-compose; then
    say "Linking it into $plugins"
    mkdir -p "$plugins"
    ln -sf "$tools/bin/docker-compose" "$plugins/"
  fi
  have_compose || die "The Compose plugin of Docker is missing: see https://docs.docker.com/compose/install/"
}

need_chromium() {
  have chromium && [[ $(fc-list 'Noto Color Emoji' 2>/dev/null) && $(fc-list Inter) ]] && return
  local packages=(chromium fontconfig fonts-noto-color-emoji fonts-inter fonts-dejavu-core)
  apt_install "${packages[@]}" ||
    die "The browser tests and the pictures need chromium on the PATH, and the fonts Inter and Noto Color Emoji." \
      "  Debian: sudo apt-get install ${packages[*]}"
}

need_zip() {
  have zip || apt_install zip ||
    die "The archives for Windows need zip." \
      "  Debian, Ubuntu: sudo apt-get install zip"
}

need_golangci_lint() {
  # This fails with a version too old for our configuration or our Go.
  golangci-lint linters >/dev/null 2>&1 && return
  conda_install "golangci-lint=$golangci_lint_version" golangci-lint && return
  say "Building golangci-lint $golangci_lint_version into $tools/bin"
  GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version"
}

need_shellcheck() {
  have shellcheck || apt_install shellcheck || conda_install shellcheck shellcheck ||
    die "ShellCheck is missing." \
      "  Debian, Ubuntu: sudo apt-get install shellcheck" \
      "  macOS:          brew install shellcheck"
}

find_npm() {
  # Debian's npm comes last, since it brings hundreds of packages.
  have npm || conda_install nodejs node npm || apt_install npm ca-certificates ||
    die "Fetching TypeScript, Vite and axe needs Node.js with npm." \
      "  Debian, Ubuntu: sudo apt-get install npm" \
      "  macOS:          brew install node"
}

need_tsc() {
  [[ $(tsc --version 2>/dev/null) == "Version $typescript_version" ]] && return
  find_npm
  say "Installing TypeScript $typescript_version with npm into $tools/typescript"
  npm install --prefix "$tools/typescript" --ignore-scripts --no-audit --no-fund --loglevel error \
    "typescript@$typescript_version" </dev/null >/dev/null
  link_tools "$tools/typescript/node_modules/.bin/tsc"
}

need_axe() {
  grep -qs "axe v$axe_version" "$tools/axe/node_modules/axe-core/axe.min.js" && return
  find_npm
  say "Installing axe-core $axe_version with npm into $tools/axe"
  npm install --prefix "$tools/axe" --ignore-scripts --no-audit --no-fund --loglevel error \
    "axe-core@$axe_version" </dev/null >/dev/null
}

need_vite() {
  local project=integration/internal/vite/testdata prefix=$tools/vite
  cmp -s "$project/package-lock.json" "$prefix/installed.json" && return
  find_npm
  say "Installing Vite and React with npm into $prefix"
  mkdir -p "$prefix"
  cp "$project"/package{,-lock}.json "$prefix/"
  # They run in an agent's container, whatever this machine is.
  npm ci --prefix "$prefix" --os linux --libc glibc --ignore-scripts --no-audit --no-fund --loglevel error </dev/null >/dev/null
  cp "$project/package-lock.json" "$prefix/installed.json"
}

need_machines() {
  [[ $(uname) == Linux ]] || die "The test machines are made of Linux namespaces, so these tests run only on Linux."
  ((EUID == 0)) || die "Only root can make the test machines. Run make as root:" "  sudo env \"PATH=\$PATH\" make TARGET"
  unshare --mount --net --pid --cgroup --fork true ||
    die "This system does not let root make namespaces. In a container, these tests need --privileged."
  local packages=(mmdebstrap debian-archive-keyring iproute2 procps openssl)
  have mmdebstrap && have ip && have pgrep && have openssl && [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] && return
  apt_install "${packages[@]}" || die "The test machines need these packages: ${packages[*]}"
}

need_kubernetes() {
  need_machines
  need_cc
  scripts/machine.sh root trixie containerd runc runsc containernetworking-plugins etcd-server docker-registry socat nftables jq
  local prefix
  prefix=$(lab_folder)/kube
  if ! compgen -G "$prefix/conda-meta/kubernetes-node-$kubernetes_version-*" >/dev/null ||
    ! compgen -G "$prefix/conda-meta/kubernetes-helm-$helm_version-*" >/dev/null; then
    have micromamba ||
      die "Kubernetes and Helm come from conda-forge, which needs micromamba on the PATH: see https://mamba.readthedocs.io"
    say "Installing Kubernetes $kubernetes_version and Helm $helm_version from conda-forge into $prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      kubernetes-{server,node,client}="$kubernetes_version" "kubernetes-helm=$helm_version" </dev/null >/dev/null
  fi
  link_tools "$prefix"/bin/{kubectl,helm}
}

for name in "$@"; do
  need=need_${name//-/_}
  have "$need" || die "Cannot provide '$name'. The names are listed at the top of $0."
  "$need"
done
