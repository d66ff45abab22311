# shellcheck shell=bash disable=SC2154
# This is the body of the function gh, in a subshell. It starts the real gh so that it talks to the gateway in plain HTTP.
# $host, $gateway, $remotes and $addresses are set above.
type -P gh >/dev/null || {
	echo "gh: this agent's image does not have it. Ask for the Debian package gh." >&2
	exit 127
}

# The address of a repository, pull request or issue must name that host too. Text stays as it is.
previous="" closing=""
for argument; do
	shift
	case $closing$previous in
	*:-c | *:--comment | *-b | *--body | *-t | *--title | *--subject | *-S | *--search) previous=$argument ;;
	*)
		previous=$argument
		case $argument in
		close | reopen) closing=: ;; # Only these take text after -c.
		*[[:space:]]*) ;;
		*/*/*) argument=$(printf '%s\n' "$argument" | sed -E "s#^(--repo=)?(https?://)?($addresses)/#\1http://$host/#") ;;
		esac
		;;
	esac
	set -- "$@" "$argument"
done

# With a token in a variable, this would also try github.com.
if [ "${1-} ${2-}" = "auth status" ]; then
	set -- auth status --hostname "$host" "${@:3}"
fi

# gh cannot read a route's address, and then goes by a remote's address for pushes. Without prompts it never pushes.
count=${GIT_CONFIG_COUNT:-0}
for remote in "${remotes[@]}"; do
	export "GIT_CONFIG_KEY_$count=url.http://$host/.pushInsteadOf" "GIT_CONFIG_VALUE_$count=$remote"
	count=$((count + 1))
done

export GIT_CONFIG_COUNT=$count GH_HOST="$host" GH_TOKEN=disclaw-placeholder GH_NO_UPDATE_NOTIFIER=1 GH_PROMPT_DISABLED=1
export HTTP_PROXY="$gateway" NO_PROXY=127.0.0.1
exec gh "$@"
