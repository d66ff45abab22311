# shellcheck shell=sh
# This runs under two names. As gh, it starts the real gh so that it talks to the gateway in plain HTTP.
# As git, which only that gh finds, it shows remotes under the host that gh has been given.
# $host, $gateway, $system, $remotes and $addresses are set above.
folder=${0%/*}

if [ "${0##*/}" = git ]; then
	PATH=${PATH#"$folder":}
	[ "$*" = "remote -v" ] || exec git "$@"
	listed=$(git remote -v) || exit
	printf '%s\n' "$listed" | sed -E "s#\t($remotes)/#\thttp://$host/#"
	exit
fi

real=$(PATH=$system command -v gh) || {
	echo "gh: this agent's image does not have it. Ask for the Debian package gh." >&2
	exit 127
}

# The address of a repository, pull request or issue must name that host too. Text stays as it is.
previous= closing=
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

export GH_HOST="$host" GH_TOKEN=disclaw-placeholder GH_NO_UPDATE_NOTIFIER=1 GH_PROMPT_DISABLED=1
export HTTP_PROXY="$gateway" NO_PROXY=127.0.0.1 PATH="$folder/for-gh:$PATH"
exec "$real" "$@"
