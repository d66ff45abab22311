#!/usr/bin/env bash
# Makes stand-ins for the missing base images on a machine that reaches no container registry, out
# of Debian's packages and this machine's Go, Node.js and trusted certificates. The Dockerfiles then
# build unchanged. A stand-in has the label stand-in=true, and `docker pull` replaces it.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
bundle=/etc/ssl/certs/ca-certificates.crt
host_bundle=/usr/local/share/ca-certificates/host.crt
path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

inside() { chroot "$root" env PATH="$path" LC_ALL=C DEBIAN_FRONTEND=noninteractive "$@" </dev/null; }

# import_as IMAGE SETTING... turns the tree as it is now into an image with these variables.
import_as() {
  local setting changes=(--change 'CMD ["bash"]' --change 'LABEL stand-in=true')
  for setting in "NODE_EXTRA_CA_CERTS=$host_bundle" "${@:2}"; do
    changes+=(--change "ENV $setting")
  done
  tar --numeric-owner -C "$root" -c . | docker import "${changes[@]}" - "$1" >/dev/null
  say "Made a stand-in for $1"
}

add_debian() {
  # Ubuntu does not come with Debian's keys.
  if ! have mmdebstrap || [[ ! -f $keyring || ! -f $bundle ]]; then
    apt_install mmdebstrap debian-archive-keyring ca-certificates
  fi
  mmdebstrap --quiet --variant=minbase --keyring="$keyring" --include=ca-certificates trixie "$root" </dev/null ||
    die "Could not fetch Debian 13. If a key is missing, install a newer debian-archive-keyring."
  # Downloads during a build may pass a proxy that only this machine's certificates vouch for.
  cp "$bundle" "$root$host_bundle"
  cat "$bundle" >>"$root$bundle"
}

# add_host_node fails where Node.js is absent, too old, or tied to this machine's libraries.
add_host_node() {
  have node && have npm || return
  local version
  version=$(node --version) && at_least "${version#v}" 20 &&
    mkdir -p "$root/usr/local/lib/node_modules" &&
    cp -L "$(node --print process.execPath)" "$root/usr/local/bin/node" &&
    cp -aL "$(dirname "$(node --print process.execPath)")/../include/node" "$root/usr/local/include/node" &&
    cp -aL "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$root/usr/local/lib/node_modules/npm" &&
    ln -s ../lib/node_modules/npm/bin/npm-cli.js "$root/usr/local/bin/npm" &&
    ln -s ../lib/node_modules/npm/bin/npx-cli.js "$root/usr/local/bin/npx" &&
    inside npm --version >/dev/null 2>&1
}

add_debian_node() {
  rm -rf "$root"/usr/local/bin/{node,npm,npx} "$root"/usr/local/{lib/node_modules,include/node}
  inside apt-get update -qq
  inside apt-get install -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 libnode-dev nodejs npm >/dev/null
  inside apt-get clean
  # The dev image copies Node.js from these places.
  inside mkdir -p /usr/local/include /usr/local/lib/node_modules
  inside cp -L /usr/bin/node /usr/local/bin/node
  inside cp -rs /usr/include/node /usr/local/include/node
  inside ln -s /usr/share/nodejs/npm /usr/local/lib/node_modules/npm
}

have_image "${base_images[@]}" && exit
can_apt || die "Making stand-in images takes root on Debian or Ubuntu:" "  sudo env \"PATH=\$PATH\" $0"
have_image "$golang_image" || have go || die "The stand-in for $golang_image needs Go on the PATH."

say "Making the stand-ins takes about a minute."
work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

add_debian
have_image "$debian_image" || import_as "$debian_image" "PATH=$path"

if ! have_image "$golang_image"; then
  cp -aL "$(go env GOROOT)" "$root/usr/local/go"
  import_as "$golang_image" "PATH=/go/bin:/usr/local/go/bin:$path" GOPATH=/go GOTOOLCHAIN=local
  rm -rf "$root/usr/local/go"
fi

if ! have_image "$node_image"; then
  add_host_node || add_debian_node
  inside useradd --uid 1000 --create-home node
  import_as "$node_image" "PATH=$path"
fi
