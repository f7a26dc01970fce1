#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: programs-test.sh [REGEX]
# The release's programs, unchanged, on today's kernel: those of programs.list that match.
# shellcheck source=tests/packaging/released/common.sh
. "$(dirname "$0")/common.sh"

listed()
{
	grep -Ev '^(#|$)' "$here/programs.list" | grep -E -- "$1"
}

# The guest's part.
run_all()
{
	local whose name command log

	while read -r whose name command; do
		log=$PWD/$whose.${name/\//.}
		with "$whose" env -C "$release" sh -c "$command" </dev/null &>"$log"
		echo $? >"$log.status"
	done < <(listed "$1")
	with today "$release/build/tests/component/papi_example" &>papi_example
}

# judge NAME LOG: each of its results is a promise, and so is its running to the end.
judge()
{
	local line test notes='' failures=0 count=0

	while IFS= read -r line; do
		if ! [[ $line =~ ^(not )?ok\ [0-9]+\ (-\ )?(.*) ]]; then
			notes+=$line$'\n'
			continue
		fi
		count=$((count + 1)) test="$1: ${BASH_REMATCH[3]//$release\//}"
		if [[ $line == not* || $line == *'# SKIP'* ]]; then
			failures=$((failures + 1))
			promise "${test/ \# SKIP/, skipped:}" broken "$notes" "$(notes_after "$line" "$2")"
		else
			promise "$test" kept
		fi
		notes=
	done <<<"$(<"$2")"
	tap_is "$1 runs to its end" "$(grep '^1\.\.[1-9]' "$2") $((!$(<"$2.status") || failures))" \
		"1..$count 1"
}

# A shell test explains a failure after it, and a C test before.
notes_after()
{
	grep -Fx -A 20 -- "$1" "$2" | sed -E '1d; /^(not )?ok /,$d'
}

# loads today|release LIBRARY PROGRAM DIRECTORY
loads()
{
	tap_like "with $1, ${3##*/} loads $2 from ${4#"$checkout/"}" \
		"$(with "$1" ldd "$release/build/tests/$3")" "$2[.0-9]* => $4/$2"
}

main()
{
	local whose name

	build_release
	loads today libpfm-glue.so clients/glue/count_test "$checkout/build/lib"
	loads release libpfm-glue.so clients/glue/count_test "$release/build/lib"
	loads today libpapi.so component/counting "$checkout/build/lib"
	enter_work
	in_guest --run "$1"
	while read -r whose name _; do
		judge "$whose $name" "$whose.${name/\//.}"
	done < <(listed "$1")
	tap_like "the manual's PAPI program gets its samples" "$(<papi_example)" \
		'^PAPI_BR_INS: 100[0-9]{5} events, 10 samples$'
	tap_done
}

if [ "${1-}" = --run ]; then
	run_all "$2"
else
	main "${1-}"
fi
