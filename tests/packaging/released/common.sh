# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of the release's promises share.
set -u
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../../..")
. "$checkout/tests/tap.sh"

readonly RELEASE=19dab78
release=$checkout/build/tests/released/$RELEASE

# Ends the test if there is nothing to run.  Entries that run at once take turns here.
build_release()
{
	mkdir -p "${release%/*}"
	tap_ok "$RELEASE comes out of git and builds" \
		env -C "$checkout" flock "$release.lock" "$here/build-release" $RELEASE "$release"
	[ "$tap_failures" -eq 0 ] || { tap_done || exit; }
}

# enter_work: to an empty directory, which a guest can write to.
enter_work()
{
	work=$(mktemp -d "$release.work.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
}

# in_guest ARGUMENT...: this script again, on today's kernel.
in_guest()
{
	tap_ok "the guest runs to the end, and its kernel does not complain" \
		"$checkout/tests/rig/vm" --cpu skylake --memory 1024 --timeout 1500 -- \
		"$here/${0##*/}" "$@" </dev/null
}

# with today|release COMMAND...: whose library and tools the command finds.
with()
{
	local top=$checkout

	[ "$1" = today ] || top=$release
	PATH=$top/build/bin:$PATH LD_LIBRARY_PATH=$top/build/lib "${@:2}"
}

# Prints "NAME<tab>WORDS" for each break in upgrades.list.
upgrades()
{
	awk '/^#/ || !NF { next } /^\t/ { print substr($0, 2) "\t" words; next } { words = $0 }' \
		"$here/upgrades.list"
}

# step_of WORDS: the upgrade step of the entry in the changelog that begins so.
step_of()
{
	awk -v words="$1" '/^[^ ]/ { found = index($0, words) == 1 } found' \
		"$checkout/CHANGELOG.rst" | tr -s ' \n' ' ' | sed -n 's/.*\*Upgrade:\* //p'
}

# heading_of NAME
heading_of()
{
	upgrades | name=$1 awk -F'\t' '$1 == ENVIRON["name"] { print $2 }'
}

# promise NAME kept|broken [TEXT]...: it is kept, or else upgrades.list accounts for it.
promise()
{
	local words

	words=$(heading_of "$1")
	if [ "$2" = kept ]; then
		tap_is "$1" "${words:+it works, but upgrades.list has it}" ""
		return
	fi
	words+=$(heading_of "sometimes: $1")
	case $words in
	'') tap_fail "$1" "upgrades.list has no step for this break" "${@:3}" ;;
	unpromised:*) tap_pass "$1: changed, and $words" ;;
	*) tap_like "$1: changed, with an upgrade step" "$(step_of "$words")" . ;;
	esac
}
