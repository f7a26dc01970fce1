#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: commands-test.sh [--dry-run]
# Runs the commands that the README, the manual and the man pages show, as commands.list says, and
# compares what they print with what is shown.  Those for the guest come last, in one boot.
# A dry run only checks that the list and the pages agree.
set -u
checkout=$(realpath "$(dirname "$(realpath "$0")")/../..")
. "$checkout/tests/tap.sh"
. "$checkout/tests/manual/scenes.sh"

readonly LIST=tests/manual/commands.list
patterns=() headings=() used=() scenes=() places=() for_guest=() dry_run=false

read_list()
{
	local line heading

	while IFS= read -r line; do
		case $line in
		'' | '#'*) ;;
		$'\t'*) patterns+=("${line#$'\t'}") headings+=("$heading") ;;
		*) heading=$line ;;
		esac
	done <"$checkout/$LIST"
}

# look_up COMMAND: sets $action and $detail.
look_up()
{
	local i

	action=unlisted detail=
	for i in "${!patterns[@]}"; do
		# shellcheck disable=SC2053 # It is a pattern.
		[[ $1 == ${patterns[i]} ]] || continue
		read -r action detail <<<"${headings[i]}"
		used[i]=1
		return
	done
}

# Leaves out what may differ from run to run: numbers, the functions in a profile, and spacing.
shape()
{
	sed -E 's/(0x[0-9a-f]+) [A-Za-z_][A-Za-z0-9_.]*</\1 function</
		s/0x[0-9a-f]+|[0-9]+/0/g' "$1" | tr -s '[:space:]' ' ' | sed 's/^ //; s/ $//'
}

# looks_like OUTPUT SHOWN: the files have one shape.  In the second, "..." stands for any text.
looks_like()
{
	local pattern

	pattern=$(shape "$2" | sed -E 's/[][*?\\(]/\\&/g; s/ ?\.\.\. ?/*/g')
	# shellcheck disable=SC2053
	[[ $(shape "$1") == $pattern ]]
}

# run N SCENE
run()
{
	"$2" "$(<"commands/$1.command")" </dev/null &>"commands/$1.output"
	echo $? >"commands/$1.status"
}

judge()
{
	local files=commands/$1 name

	name="${places[$1]}: $(<"$files.command")"
	if [ ! -e "$files.status" ]; then
		tap_fail "$name" "it did not run to its end"
	elif [ "$(<"$files.status")" -ne 0 ]; then
		tap_fail "$name" "it ended with the wrong status:" "$(<"$files.output")"
	elif [ -e "$files.shown" ] && ! looks_like "$files.output" "$files.shown"; then
		tap_fail "$name" "the page shows:" "$(<"$files.shown")" "it prints:" "$(<"$files.output")"
	else
		tap_pass "$name"
	fi
}

# dispatch N PLACE BLOCK
dispatch()
{
	local command

	[ "$3" != "${text_block-}" ] || return 0
	command=$(<"commands/$1.command")
	places[$1]=$2
	look_up "$command"
	if $dry_run && [[ $action == @(host|guest) ]]; then
		tap_ok "$2: '$command' is listed, and parses" bash -n "commands/$1.command"
		return
	fi
	case $action in
	host) run "$1" "${detail:-plainly}" && judge "$1" ;;
	guest) for_guest+=("$1") scenes+=("$1" "${detail:-plainly}") ;;
	test) tap_like "$2: the entry $detail, which covers '$command', exists" "$entries" "^$detail$" ;;
	never) tap_note "$2: not run, as $detail: $command" ;;
	text) text_block=$3 ;;
	*) tap_fail "$2: $command" "$LIST does not say what to do with it" ;;
	esac
}

main()
{
	local n place block i

	read_list
	entries=$(for tier in check debug release; do tests/run --tier $tier --list; done)
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	# Some commands run as an ordinary user.
	chmod go+rx "$work"
	mkdir "$work/commands"
	find README.md Documentation -name '*.md' -o -name '*.rst' -o -name '*.[1-8]' | LC_ALL=C sort |
		xargs awk -v out="$work/commands" -f tests/manual/extract.awk >"$work/commands/index"
	cd "$work" || exit
	furnish

	while read -r n place block; do
		dispatch "$n" "$place" "$block"
	done <commands/index
	$dry_run || tap_ok "the guest runs its commands" \
		tests/rig/vm --cpu skylake --memory 1024 --timeout 1200 -- \
		tests/manual/commands-test.sh --run "${scenes[@]}" </dev/null
	for n in "${for_guest[@]}"; do
		judge "$n"
	done

	for i in "${!patterns[@]}"; do
		[ -n "${used[i]-}" ] || tap_fail "$LIST: ${patterns[i]}" "no page shows such a command"
	done
	tap_done
}

case ${1-} in
'') main ;;
--dry-run) dry_run=true && main ;;
--run)
	# The guest's part.
	shift
	while [ $# -gt 0 ]; do
		run "$1" "$2"
		shift 2
	done
	;;
*)
	echo "usage: $0 [--dry-run]" >&2
	exit 2
	;;
esac
