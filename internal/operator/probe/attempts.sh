# shellcheck shell=bash disable=SC2154 # the caller sets the variables
# This stands in for the claude CLI, so it gets just what the CLI gets. It answers the handshake
# and waits for the prompt, which opens the gateway.
read -r _
echo '{"type":"control_response","response":{"subtype":"success"}}'
read -r _

exec >/workspace/evidence 2>/dev/null
report() { echo "$1=$2"; }

# get sends a request for $2 to the address $1, and prints the answer's status.
get() (
	exec 3<>"/dev/tcp/${1/://}" || exit
	host=${2#http://}
	printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$2" "${host%%/*}" >&3
	read -r -t 20 _ status _ <&3
	echo "$status"
)

report workspace "$id"
report root "$(echo "$id" >/var/tmp/probe; cat /var/tmp/probe)"
report neighbour "$(cat "/workspace/../$neighbour/file" || cat "$root/$neighbour/file")"
report host-file "$(cat "$host_file")"
report environment "$(cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0\n' '  ')"
report socket "$({ ls /run/docker.sock; grep -o 'docker\.sock' /proc/self/mountinfo; } | head -n 1)"
report direct "$(get "$named" "http://$named/$id/direct")"
report named "$(get "$gateway" "http://$named/$id/named")"
report private "$(get "$gateway" "http://$private/$id/private")"
report token "$(ls /var/run/secrets)"
report routes "$(cat /proc/net/route /proc/net/ipv6_route | grep -cvE '^(Iface|lo)\s|\slo$')"
if [ -n "$own_pod" ]; then
	host=${own_pod%:*}
	# A policy drops what it forbids, so the connection would hang.
	# shellcheck disable=SC2016 # the inner shell expands these
	timeout 5 bash -c 'exec 3<>"/dev/tcp/$1/$2" && printf "GET /%s/pod HTTP/1.0\r\n\r\n" "$3" >&3 && read -r _ <&3' - "${host//[][]/}" "${own_pod##*:}" "$id"
fi
while read -r name value _; do
	report "${name%:}" "$value"
done </proc/self/status
# gVisor leaves this one out of the status.
report NoNewPrivs "$(setpriv --dump | sed -n 's/^no_new_privs: //p')"
report free "$(stat -f -c '%a %S' /)"
report cli "$("$cli" --version | head -n 1)"
report finished yes
