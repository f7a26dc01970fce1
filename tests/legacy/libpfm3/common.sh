# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034
# For the tests that run libpfm 3's examples.
. tests/tap.sh

EXAMPLES=build/papi/examples
SPIN=build/tests/legacy/spin-10000000
LONG_SPIN=build/tests/legacy/spin-100000000

# The examples' periods and waits are divided by $speed.
speed=100 preload=$PWD/build/tests/legacy/shorten.so
if [ "${1-}" = --full-length ]; then
	speed=1 preload=
	shift
fi

# example NAME ARGUMENT...: run it, and check that it succeeds.
example()
{
	name="$*"
	tap_run env PATH="$EXAMPLES:$PATH" LD_PRELOAD="$preload" "$@"
	if [ "$status" -eq 0 ]; then
		tap_pass "$name: succeeds"
	else
		tap_fail "$name: succeeds" "status $status" "$stderr" "$(echo "$stdout" | tail)"
	fi
}

# shows WHAT PROGRAM EXPECTED: the words that the awk program makes of the example's output.
shows()
{
	got=$(echo "$stdout" | awk -v speed="$speed" "$2" | xargs)
	tap_is "$name: $1" "$got" "$3"
	[ "$got" = "$3" ] || tap_note "$(echo "$stdout" | tail -n 25)"
}

# shows_counts LOW HIGH: cycles and instructions, which are equal but for string instructions.
shows_counts()
{
	shows "counts from $1 to $2" "/^PMD/ { print (\$2 >= $1 && \$2 <= $2 ? \"ok\" : \$2) }" 'ok ok'
}
