# shellcheck shell=sh
# Debian's launcher reads this file before it starts Chromium.

# Chromium's own sandbox needs namespaces or a setuid program, and a container allows neither.
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox --disable-background-networking --disable-component-update"

# Every start would leave a cache in the workspace.
export XDG_CACHE_HOME=/tmp/.chromium/cache CHROME_CONFIG_HOME=/tmp/.chromium/config

# Chromium calls these hosts by itself whatever its flags say, and each would be a question for an admin.
rules=""
for host in clients2.google.com update.googleapis.com redirector.gvt1.com content-autofill.googleapis.com \
	optimizationguide-pa.googleapis.com; do
	rules="${rules}MAP $host ~NOTFOUND,"
	export no_proxy="${no_proxy:+$no_proxy,}$host"
done
set -- "--host-resolver-rules=${rules%,}" "$@"
