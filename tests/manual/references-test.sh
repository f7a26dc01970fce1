#!/bin/bash
# SPDX-License-Identifier: MIT
# The make targets, suite entries, files and options that the README and the manual name exist.
set -u
. tests/tap.sh

mapfile -t pages < <(find README.md Documentation -name '*.md' -o -name '*.rst')

# literals PAGE...: each piece of inline literal text, on a line.
# shellcheck disable=SC2016
literals()
{
	cat "$@" | tr -s '\n `' '  `' | grep -oE '`[^`]+`' | tr -d '`' | sort -u
}

# each NAME TEST: the function accepts every line of the input, and there is one.
each()
{
	local item count=0 wrong=()

	while read -r item; do
		count=$((count + 1))
		"$2" "$item" &>/dev/null </dev/null || wrong+=("$item")
	done
	((count)) || wrong=("the pages name none")
	tap_is "$1 ($count)" "$(printf '%s\n' "${wrong[@]}")" ""
}

is_target()
{
	grep -q "^  $1 " <<<"$targets"
}

# "make check-release T=PATTERN"
picks_entries()
{
	local goal pattern

	read -r _ goal pattern <<<"${1//\'/}"
	tests/run --tier "${goal#check-}" --list "${pattern#T=}"
}

is_file()
{
	compgen -G "${1%/}"
}

is_option()
{
	grep -qE -- "$1([^a-z-]|$)" <<<"$options"
}

targets=$(make help)
options=$(pfmon --help && pfdbg --help)
all=$(literals "${pages[@]}")

each "make has the targets" is_target < <(grep -oP '^(sudo )?make \K[a-z][a-z0-9-]*' <<<"$all")
each "the patterns pick tests" picks_entries < <(grep -E '^make check\S* T=' <<<"$all")
each "the files exist" is_file < <(
	grep -E '^(\.ci|Documentation|libpfm-glue|mk|packaging|patches|tests|tools)/[^ A-Z]*$' <<<"$all")
each "the README's links lead to files" is_file < <(grep -oP '\]\(\K[^)#]+' README.md)
each "pfmon and pfdbg have the options" is_option < <(
	{
		grep -E '^(pfmon|pfdbg) ' <<<"$all"
		literals Documentation/{pfmon*,troubleshooting}.rst | grep ^-
	} | grep -oE -- '--[a-z-]+' | sort -u)
tap_done
