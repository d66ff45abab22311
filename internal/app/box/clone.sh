# shellcheck shell=bash
# Clones the repository $1 into the folder $2, by way of the draft $3, so that the folder is whole or absent.
# It follows fill.sh.
address=$1 folder=./$2 draft=$3

if [[ -e $folder || -L $folder ]]; then
	git ls-remote -- "$address" HEAD >/dev/null
	record kept "$2" ""
	exit
fi

git clone --quiet -- "$address" "$draft" >&2
fill "$draft" "" </dev/null
mv -T --no-clobber "$draft" "$folder"
[[ ! -e $draft ]]
