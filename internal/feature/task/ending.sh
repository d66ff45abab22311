# shellcheck shell=bash disable=SC2030,SC2031 # is_saved has a tree of its own on purpose
# Arguments: a function below, the repository's folder, the task's folder, its branch, and the function's own.
# Each line of the output has a kind and a name.
set -euo pipefail
repo=$PWD/$2 tree=$PWD/$3 branch=$4 agent_ignores=$PWD/.disclaw/home/.config/git/ignore
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LC_ALL=C GIT_ALLOW_PROTOCOL=none GIT_NO_LAZY_FETCH=1 GIT_NO_REPLACE_OBJECTS=1 GIT_OPTIONAL_LOCKS=0 GIT_EDITOR=: GIT_CONFIG_COUNT=0

setting() {
	export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
	GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}
in_repo() { git -C "$repo" --git-dir="$repo/.git" --work-tree="$repo" "$@"; }
in_task() { git -C "$tree" --git-dir="$own" --work-tree="$tree" "$@"; }
report() { sed "s/^/$1 /"; }
lines() { tr '\n\0' '?\n'; }

common=$(in_repo rev-parse --path-format=absolute --git-common-dir)
# own is git's folder for the worktree. Its link back is compared by its end, since the workspace may have moved.
own=
for link in "$common"/worktrees/*/gitdir; do
	if [[ -f $link && $(<"$link") == */"$3"/.git ]]; then own=${link%/gitdir}; fi
done

# The agent wrote the repository's settings, so no program that they name may run. LFS is the image's.
for pair in core.hooksPath=/dev/null core.fsmonitor=false core.quotePath=false core.splitIndex=false core.ignoreStat=false commit.gpgSign=false \
	merge.verifySignatures=false log.showSignature=false merge.autoStash=false rerere.enabled=false submodule.recurse=false gc.auto=0 maintenance.auto=false; do
	setting "${pair%=*}" "${pair#*=}"
done
: >"$scratch/filters"
# disable_programs reads the names of settings.
disable_programs() {
	local key
	while IFS= read -rd '' key; do
		case $key in
		filter.lfs.*) ;;
		filter.*.required) setting "$key" false ;;
		filter.*) setting "$key" '' && key=${key#filter.} && echo "${key%.*}" >>"$scratch/filters" ;;
		merge.*.driver) setting "$key" 'git merge-file %A %O %B' ;;
		lfs.extension.* | lfs.customtransfer.* | branch.*.mergeoptions) setting "$key" '' ;;
		esac
	done
}
disable_programs < <(in_repo config -z --name-only --list && if [[ $own ]]; then git --git-dir="$own" config -z --name-only --list; fi)
if command -v git-lfs >/dev/null; then setting filter.lfs.process 'git-lfs filter-process'; else setting filter.lfs.process ''; fi
setting filter.lfs.clean ''
setting filter.lfs.smudge ''
setting lfs.skipDownloadErrors true
setting core.excludesFile "$scratch/ignored"
# The standard input has more patterns to ignore: what no Merge commits unless the agent added it.
{ cat && if [[ -f $agent_ignores ]]; then cat "$agent_ignores"; fi; } >"$scratch/ignored"

# full_status is the status of $tree, with the edits that assume-unchanged and skip-worktree hide. It clears those marks
# in a copy of the index. A missing file keeps skip-worktree, since a sparse checkout leaves files out that way.
full_status() (
	export GIT_INDEX_FILE=$scratch/unmarked
	rm -f "$GIT_INDEX_FILE"
	if [[ -e $own/index ]]; then cp -p "$own/index" "$GIT_INDEX_FILE" || exit; fi
	in_task ls-files -z -v --stage | sed -zn '/^[hSs] /p' >"$scratch/marked-entries" || exit
	# An entry that is put in anew has no times, so git compares the content, also of an edit in the same second.
	while IFS= read -rd '' entry; do
		name=${entry#*$'\t'}
		if [[ $entry == h* || -e $tree/$name || -L $tree/$name ]]; then printf '%s\0' "${entry:2}"; fi
	done <"$scratch/marked-entries" | in_task update-index -z --index-info || exit
	in_task status --porcelain -z --ignored --untracked-files=normal --no-renames --ignore-submodules=all | lines
)

# unsaved_submodules names those of $tree that have work of their own, which would go with the worktree.
unsaved_submodules() {
	local entry name
	in_task ls-files -z --stage | sed -zn 's/^160000 //p' | while IFS= read -rd '' entry; do
		name=${entry#*$'\t'}
		if [[ -e $tree/$name/.git ]] && ! is_saved "$tree/$name" "${entry%% *}" </dev/null; then printf '%s\0' "$name"; fi
	done | lines
}

# is_saved is true of a submodule that is clean, is at the given commit, and has no commit that its remotes lack.
# Any failure of git makes it false.
is_saved() (
	tree=$1
	[[ ! -L $tree ]] && own=$(git rev-parse --resolve-git-dir "$tree/.git") || exit
	disable_programs < <(in_task config -z --name-only --list)
	[[ $(in_task rev-parse HEAD) == "$2" ]] &&
		found=$(in_task rev-list -1 --all --reflog --not --remotes && full_status && unsaved_submodules) && [[ ! $found ]]
)

# survey names what only the task has. Its argument is a commit that is safe although no branch has it, or empty.
survey() {
	local tips=() safe=(--exclude="$branch" --branches) tip
	if tip=$(in_repo rev-parse -q --verify "refs/heads/$branch"); then tips+=("$tip"); fi
	if [[ $own ]] && tip=$(git --git-dir="$own" rev-parse -q --verify HEAD); then tips+=("$tip"); fi
	if tip=$(in_repo rev-parse -q --verify HEAD); then safe+=("$tip"); fi
	if [[ $1 ]] && tip=$(in_repo rev-parse -q --verify "$1^{commit}"); then
		safe+=("$tip" --exclude="*/$branch") # What was pushed after the merge is in no pull request.
	fi
	if ((${#tips[@]})); then
		in_repo rev-list --no-commit-header --format='%h %s' "${tips[@]}" --not "${safe[@]}" --remotes | report commits
	fi
	if [[ -f $common/logs/refs/stash ]]; then
		cut -f 2- "$common/logs/refs/stash" | { grep -F -e "On $branch: " -e "WIP on $branch: " || :; } | report stashes
	fi
	[[ -d $tree ]] || return 0
	if [[ ! $own ]]; then
		echo unlinked .
		return
	fi
	full_status | sed -e 's/^?? /untracked /;t' -e 's/^!! /ignored /;t' -e 's/^.. /uncommitted /'
	unsaved_submodules | report repositories
}

# is_amid is true if the git folder has one of the files that mark an unfinished command.
is_amid() {
	local folder=$1 mark
	for mark in rebase-merge rebase-apply CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG "${@:2}"; do
		if [[ -e $folder/$mark ]]; then return 0; fi
	done
	return 1
}

# stop_if reports its input under a kind, and ends the script if there was any.
stop_if() {
	local names
	names=$(cat)
	if [[ $names ]]; then
		report "$1" <<<"$names"
		exit 0
	fi
}

# filtered passes on the paths that need one of the repository's own filters, such as one that encrypts.
filtered() {
	in_task check-attr -z --stdin filter | lines | paste - - - | awk -F '\t' 'FILENAME == ARGV[1] { own[$0]; next } $3 in own { print $1 }' "$scratch/filters" -
}

# sort_conflicts lists the unmerged files that have markers in "marked", and those that are missing or
# the same as one side in "one-sided". Git leaves a binary file so, and one that a side has deleted.
sort_conflicts() {
	local name
	in_task diff-files -z --name-only --diff-filter=U | sort -zu | while IFS= read -rd '' name; do
		if [[ ! -f $tree/$name || -L $tree/$name ]]; then
			printf '%s\0' "$name" >&4
		elif grep -qE '^(<{7,}|>{7,}) ' "$tree/$name"; then
			printf '%s\0' "$name" >&3
		elif [[ $(in_task --literal-pathspecs ls-files --unmerged -- "$name") == *" $(in_task hash-object -- "$name") "[23]* ]]; then
			printf '%s\0' "$name" >&4
		fi
	done 3>"$scratch/marked" 4>"$scratch/one-sided"
}

stage_all() {
	# Git would commit only a pointer to a repository inside.
	in_task ls-files -z --others --exclude-standard | { grep -zv '/$' || :; } >"$scratch/new"
	in_task add --update
	in_task update-index -z --add --stdin <"$scratch/new"
}

# commit_task also concludes a merge whose conflicts are resolved in the files, since the agent may have no shell.
# A file that has only one side needs consent, since nothing shows that anybody has chosen that side.
commit_task() {
	local consent
	sort_conflicts
	lines <"$scratch/one-sided" >"$scratch/names"
	if [[ -s $scratch/marked ]]; then
		report one-sided <"$scratch/names"
		lines <"$scratch/marked" | cat - "$scratch/names" | report conflict
		exit 0
	elif [[ -s $scratch/names ]]; then
		consent=$({ cat "$scratch/names" && in_task ls-files --unmerged; } | sha256sum | cut -c -24)
		if [[ $consent != "$2" ]]; then
			echo "consent $consent"
			stop_if one-sided <"$scratch/names"
		fi
	fi
	in_task ls-files -z --modified --others --exclude-standard | filtered >"$scratch/names"
	stop_if filtered <"$scratch/names"
	stage_all
	if [[ -e $own/MERGE_HEAD ]]; then
		in_task commit -q --no-edit --cleanup=strip
	elif ! in_task diff --cached --quiet --no-ext-diff --no-textconv --ignore-submodules=none; then
		in_task commit -q -m "$1"
	fi
}

changed() { in_repo diff-tree -r -z --name-only --no-renames "$@" | sort -z; }
both() { comm -z -12 "$1" "$2"; }

# with_present_files returns the tree of a commit, with the files in "present" as they are in the agent's tree.
with_present_files() (
	export GIT_INDEX_FILE=$scratch/index
	in_repo read-tree "$1" && in_repo update-index -z --add --replace --stdin <"$scratch/present" && in_repo write-tree
)

# complete_files takes a commit, and reads names. A kill leaves only the start of the file that git was writing.
complete_files() {
	local name
	while IFS= read -rd '' name; do
		if [[ ! -L $repo/$name ]] && cmp -sn "$(stat -c %s "$repo/$name")" "$repo/$name" <(in_repo cat-file --filters "$1:$name"); then
			in_repo cat-file --filters "$1:$name" >"$repo/$name"
		fi
	done
}

# advance moves the agent's tree to a commit. A file that has its new content already is no obstacle, so this can be repeated.
advance() {
	local from=$1 to=$2 name files
	changed "$from" "$to" >"$scratch/incoming"
	filtered <"$scratch/incoming" >"$scratch/names"
	stop_if filtered <"$scratch/names"
	while IFS= read -rd '' name; do
		if [[ -f $repo/$name || -L $repo/$name ]]; then printf '%s\0' "$name"; fi
	done <"$scratch/incoming" >"$scratch/present"
	files=$(with_present_files "$from")
	if [[ $was_writing ]]; then
		both <(changed "$from" "$files") <(changed --diff-filter=M "$files" "$to") | complete_files "$to"
		files=$(with_present_files "$from")
	fi
	changed "$from" "$files" >"$scratch/edited"
	in_repo diff-index --cached -z --name-only --no-renames "$from" | sort -z >"$scratch/staged"
	{
		both "$scratch/edited" <(changed "$files" "$to")
		both "$scratch/staged" <(in_repo diff-index --cached -z --name-only --no-renames "$to" | sort -z)
		if [[ ! $again ]]; then # Git removes a file before it writes it.
			both <(in_repo ls-files -z --deleted | sort -z) <(changed --diff-filter=d "$from" "$to")
		fi
	} | sort -zu | both - "$scratch/incoming" | lines >"$scratch/names"
	stop_if blocked <"$scratch/names"
	both "$scratch/edited" "$scratch/incoming" | in_repo update-index -z --add --replace --stdin
	in_repo merge -q --ff-only --no-overwrite-ignore "$to" >&2
	lines <"$scratch/incoming" | report merged
}

# merge takes the subject of a commit for the uncommitted changes, a word if an earlier try was cut off, and any consent.
merge() {
	local ours theirs result status=0 again=$2 was_writing=
	if [[ ! $own || ! -d $tree ]]; then stop_if unlinked <<<.; fi
	if [[ $again ]]; then # Git leaves the lock of whatever it was writing when it was killed.
		if [[ -e $common/index.lock ]]; then was_writing=yes; fi
		rm -f {"$own","$common"}/{index,HEAD,ORIG_HEAD,AUTO_MERGE}.lock "$common/refs/heads/$branch.lock" \
			"$common/$(in_repo symbolic-ref -q HEAD || echo HEAD).lock"
	fi
	if is_amid "$own"; then stop_if task-amid <<<.; fi
	if is_amid "$common" MERGE_HEAD; then stop_if agent-amid <<<.; fi
	commit_task "$1" "$3"
	echo "into $(in_repo symbolic-ref -q --short HEAD || echo HEAD)"
	theirs=$(in_task rev-parse -q --verify HEAD) || return 0
	if ! ours=$(in_repo rev-parse -q --verify HEAD); then # The repository has no commit yet.
		advance "$(in_repo mktree </dev/null)" "$theirs"
		return
	fi
	if in_repo merge-base --is-ancestor "$theirs" "$ours"; then return; fi
	if in_repo merge-base --is-ancestor "$ours" "$theirs"; then
		advance "$ours" "$theirs"
		return
	fi
	in_repo merge-tree -z --write-tree --name-only --no-messages "$ours" "$theirs" >"$scratch/result" || status=$?
	if ((status == 1)) && [[ -s $scratch/result ]]; then
		in_task merge -q --no-ff --no-commit --no-overwrite-ignore -m "Merge the agent's work into $branch" "$ours" >&2 || [[ -e $own/MERGE_HEAD ]]
		lines <"$scratch/result" | tail -n +2 | grep . | report conflict || echo conflict .
		sort_conflicts
		lines <"$scratch/one-sided" | report one-sided
		return
	fi
	((status == 0))
	result=$(in_repo commit-tree -p "$ours" -p "$theirs" -m "Merge branch '$branch'" "$(lines <"$scratch/result")")
	advance "$ours" "$result"
}

# review writes two trees, git's raw list and counts between them, each ended by a NUL, and then the patch. It takes the size
# of a small patch, and the limits of one file's and of all. New objects go to an empty repository, so the workspace is
# not written to, and none of its attributes or settings can hide a line.
review() {
	local view=$scratch/view tips=() tip base files
	git init -q --bare --template= --object-format="$(in_repo rev-parse --show-object-format)" "$view"
	echo "$common/objects" >"$view/objects/info/alternates"
	export GIT_OBJECT_DIRECTORY=$view/objects GIT_INDEX_FILE=$scratch/index
	base=$(in_repo mktree </dev/null)
	if [[ $own && -d $tree ]]; then
		if [[ -e $own/index ]]; then cp -p "$own/index" "$GIT_INDEX_FILE"; fi
		stage_all >&2
		files=$(in_task write-tree)
		for tip in HEAD MERGE_HEAD; do
			if tip=$(in_task rev-parse -q --verify "$tip"); then tips+=("$tip"); fi
		done
	elif [[ -d $tree ]]; then
		stop_if unlinked <<<.
	elif tip=$(in_repo rev-parse -q --verify "refs/heads/$branch"); then
		tips=("$tip") files=$(in_repo rev-parse "$tip^{tree}")
	else
		files=$base
	fi
	if ((${#tips[@]})) && tip=$(in_repo merge-base HEAD "${tips[@]}" 2>/dev/null); then base=$(in_repo rev-parse "$tip^{tree}"); fi
	printf '%s %s\0' "$base" "$files"
	git --git-dir="$view" diff-tree -r -M -z --raw --numstat "$base" "$files"
	git --git-dir="$view" diff-tree -r -M -p --full-index "$base" "$files" | tr '\0' '?' | awk -v small="$1" -v most="$2" -v all="$3" '
		function flush(i) {
			if (size <= most && total + size <= (size > small ? all / 2 : all)) {
				for (i = 0; i < count; i++) print kept[i]
				total += size
			}
			count = size = 0
		}
		BEGIN { count = 0 }
		/^diff --git / { flush() }
		(size += length($0) + 1) <= most { kept[count++] = $0 }
		END { flush() }'
}

# remove follows the removal of the task's folder. It takes the task's state. A branch that another worktree has checked out stays.
remove() {
	mkdir -p "${tree%/*}"
	exec 9>>"${tree%/*}/.lock" && flock 9
	if [[ $own ]]; then rm -rf "$own"; fi
	[[ $1 == ended ]] || return 0
	in_repo worktree list --porcelain >"$scratch/worktrees"
	if in_repo show-ref -q --verify "refs/heads/$branch" && ! grep -qxF "branch refs/heads/$branch" "$scratch/worktrees"; then
		in_repo branch -q -D -- "$branch"
	fi
}

"$1" "${@:5}"
