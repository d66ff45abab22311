#!/usr/bin/env bash
# Usage: scripts/renew-preact.sh
# Copies Preact from its npm package into the dashboard. To upgrade, change the version and run it.
set -euo pipefail
cd "$(dirname "$0")/.."

version=10.29.8

# Not "vendor", which Go leaves out of a module.
target=internal/web/dashboard/preact
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
npm pack --loglevel error --pack-destination "$work" "preact@$version" >/dev/null
tar -xzf "$work/preact-$version.tgz" -C "$work"

# A browser finds "preact" only by an inline import map, which the content policy forbids.
# That name and the link to a source map are the only changes.
copy() {
  sed -E -e "s#(from ?['\"])preact(['\"])#\1./preact.js\2#" -e '/^\/\/# sourceMappingURL=/d' "$work/package/$1" >"$target/$2"
}

rm -rf "$target"
mkdir "$target"
copy LICENSE LICENSE.txt
copy dist/preact.module.js preact.js
copy src/index.d.ts preact.d.ts
copy src/jsx.d.ts jsx.d.ts
copy src/dom.d.ts dom.d.ts
copy hooks/dist/hooks.module.js hooks.js
copy hooks/src/index.d.ts hooks.d.ts
