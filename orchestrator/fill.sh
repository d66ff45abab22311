# shellcheck shell=bash
# The start of a script that checks a repository out. It prints what people should know,
# as records of a kind, a path and an address, each ended by NUL.
set -eu
max_submodules=100

record() { printf '%s\0' "$1" "${2:0:300}" "${3:0:300}"; }

# A .gitmodules may name any address. Only web addresses are tried, and the gateway judges those.
export GIT_ALLOW_PROTOCOL=http:https
# LFS files come afterwards, so that one which is missing does not fail the clone.
export GIT_LFS_SKIP_SMUDGE=1

# fill fetches the LFS files and the submodules of the repository at $2 in the folder $1. $2 is empty or ends in a slash.
fill() {
	local top=$1
	shift
	local git=(git -C "$top/$1") entry path key
	if "${git[@]}" ls-files -- . | "${git[@]}" check-attr --stdin filter | grep -q ': filter: lfs$'; then
		GIT_LFS_SKIP_SMUDGE=0 "${git[@]}" lfs pull >&2 || true
		"${git[@]}" lfs ls-files | sed -n 's/^[0-9a-f]* - //p' | while IFS= read -r path; do record lfs "$1$path" ""; done
		((PIPESTATUS[0] == 0)) || record lfs "$1*" ""
	fi
	while IFS= read -r -d '' -u 3 entry; do
		path=${entry#*$'\t'}
		if ((max_submodules-- > 0)) && "${git[@]}" --literal-pathspecs submodule --quiet update --init -- "$path" >&2 && [[ -e $top/$1$path/.git ]]; then
			fill "$top" "$1$path/"
		else
			key=$("${git[@]}" config --file .gitmodules --name-only --fixed-value --get-regexp '^submodule\..*\.path$' "$path" | head -1)
			record submodule "$1$path" "$("${git[@]}" config --local --get "${key%.path}.url" 2>/dev/null)"
		fi
	done 3< <("${git[@]}" ls-files --stage -z | grep -z '^160000 ')
}
