# shellcheck shell=bash
# Makes the folder $2 a worktree of the repository $1, on the branch $3. A new branch starts at the default
# branch of the address $4, or without one at what $1 has checked out. With $5 set, a branch that exists needs no fetch.
# It can be killed at any point and run again, because the worktree is locked until it is whole. It follows fill.sh.
project=./$1 folder=$PWD/$2 branch=refs/heads/$3 address=$4 had_folder=$5

export GIT_CONFIG_COUNT=0
for setting in core.hooksPath=/dev/null core.fsmonitor=false gc.auto=0 maintenance.auto=false submodule.recurse=false \
	checkout.workers=4 http.lowSpeedLimit=1 http.lowSpeedTime=20; do
	export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=${setting%%=*}" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=${setting#*=}"
	GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
done

if [[ ! -e $project/.git ]] || ! common=$(git -C "$project" rev-parse --path-format=absolute --git-common-dir); then
	exit 3
fi
own=$common/worktrees/${folder##*/}

# A whole one may hold work, as when a backup has the files of a later moment than the database.
if [[ -f $folder/.git && -f $own/index && ! -e $own/locked ]]; then
	record base "$(git -C "$project" symbolic-ref --quiet --short HEAD || true)" ""
	exit
fi

# Any commit will do to begin with, and a new repository has none.
empty=$(git -C "$project" commit-tree -m empty "$(git -C "$project" mktree </dev/null)")
(
	flock 9 # Git fails on another worktree that is half made.
	rm -rf -- "$folder" "$own" "$common/$branch.lock"
	git -C "$project" -c core.logAllRefUpdates=false worktree add --quiet --no-checkout --detach --lock "$folder" "$empty"
) 9>>"${folder%/*}/.lock" >&2

has() { git -C "$project" rev-parse --quiet --verify "$1^{commit}"; }

# fetch writes only this worktree's FETCH_HEAD, so it waits for no lock that a turn or another task holds.
fetch() {
	local heads origin
	exec 4< <(timeout 60 git -C "$folder" ls-remote --symref -- "$address" HEAD)
	timeout 300 git -C "$folder" fetch --quiet --no-tags --no-recurse-submodules -- "$address" HEAD >&2 || return
	start=$(git -C "$folder" rev-parse FETCH_HEAD) || return
	heads=$(sed -n 's|^ref: refs/heads/\(.*\)\tHEAD$|\1|p' <&4)
	base=${heads:-$base}
	origin=$(git -C "$project" config remote.origin.url) || true
	if [[ ${origin%.git} == "${address%.git}" ]]; then
		git -C "$project" update-ref "refs/remotes/origin/$base" "$start" >&2 || true
	fi
}

start=$(has HEAD) || true
base=$(git -C "$project" symbolic-ref --quiet --short HEAD) || true
if [[ -n $address ]] && known=$(has refs/remotes/origin/HEAD); then
	start=$known base=$(git -C "$project" rev-parse --abbrev-ref refs/remotes/origin/HEAD)
	base=${base#origin/}
fi
if [[ -n $address ]] && ! { [[ -n $had_folder ]] && has "$branch" >/dev/null; }; then
	fetch || record unfetched "" ""
fi
record base "$base" ""

if [[ -n $start ]] && ! has "$branch" >/dev/null; then
	git -C "$project" update-ref "$branch" "$start" ""
fi
git -C "$folder" -c core.logAllRefUpdates=false symbolic-ref HEAD "$branch"
git -C "$folder" reset --quiet --hard >&2
fill "$folder" "" </dev/null
rm -- "$own/locked"
