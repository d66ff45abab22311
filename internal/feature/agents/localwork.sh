# shellcheck shell=sh
# The arguments are the repositories' folders. Each line of the output has an argument's index, a kind, a count and a name.
set -u
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_ALLOW_PROTOCOL=none GIT_NO_LAZY_FETCH=1 GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1

# report prints the first lines of its input, and then how many more there are.
report() {
	awk -v head="$index $1" 'NR <= 20 { print head, 1, substr($0, 1, 300) } END { if (NR > 20) print head, NR - 20, "" }'
}

# unpushed takes a name, then a commit and what to leave out, besides the remote-tracking branches.
unpushed() {
	name=$1
	shift
	count=$(git rev-list --count "$@" --remotes) || return
	[ "$count" = 0 ] || printf '%s (+%s)\n' "$name" "$count"
}

# check_tags names the tags whose commit is on no branch. It runs git twice, however many tags there are.
check_tags() {
	git rev-list --tags --not --branches --remotes >"$scratch/commits" || return
	git show-ref --tags --dereference | awk 'FILENAME == ARGV[1] { alone[$1]; next }
		$1 in alone { sub(/^refs\/tags\//, "", $2); sub(/\^[{][}]$/, "", $2); print $2 }' "$scratch/commits" - | report tags
}

check_refs() {
	if ! git symbolic-ref -q HEAD >/dev/null; then
		unpushed HEAD HEAD --not --branches || return
	fi >"$scratch/branches"
	if [ "$GIT_DIR" = "$common" ]; then # A linked worktree shares the rest.
		git for-each-ref --format='%(refname)' refs/heads >"$scratch/refs" || return
		while read -r ref; do
			unpushed "${ref#refs/heads/}" "$ref" --not || return
		done <"$scratch/refs" >>"$scratch/branches"
		check_tags || return
		tac "$common/logs/refs/stash" 2>/dev/null | cut -f 2- | report stashes
	fi
	report branches <"$scratch/branches"
}

# The agent wrote the repository's config, which can name programs for git status to run. So that gets a folder with another.
check_files() {
	copy=$scratch/$index
	format=$(git rev-parse --show-object-format) && git --git-dir="$copy" init -q --bare --object-format="$format" || return
	head=$(git rev-parse -q --verify HEAD) && echo "$head" >"$copy/HEAD"
	mkdir -p "$copy/info"
	for file in "$GIT_DIR/index" "$GIT_DIR"/sharedindex.*; do
		[ ! -f "$file" ] || cp -p "$file" "$copy" || return
	done
	[ ! -f "$common/info/exclude" ] || cp "$common/info/exclude" "$copy/info"
	GIT_OBJECT_DIRECTORY=$common/objects git --git-dir="$copy" --work-tree=. -c core.quotePath=false -c core.fileMode=false \
		status --porcelain --ignored --no-renames --ignore-submodules=all >"$scratch/status" || return
	sed -n 's/^[^?!][^?!] //p' "$scratch/status" | report uncommitted
	sed -n 's/^?? //p' "$scratch/status" | report untracked
	sed -n 's/^!! //p' "$scratch/status" | grep -Ev '(^|/)(node_modules|\.venv|__pycache__)/$' | report ignored
}

check() (
	cd "./$1" && GIT_DIR=$(git --git-dir=.git rev-parse --absolute-git-dir) && export GIT_DIR &&
		common=$(git rev-parse --path-format=absolute --git-common-dir) && check_refs && check_files
)

index=0
for folder; do
	check "$folder" || echo "$index unreadable 1 "
	index=$((index + 1))
done
