# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# TAP for shell tests.  Source this file, make checks, and end with tap_done.

tap_count=0
tap_failures=0

# tap_note TEXT...: print a comment, however many lines it has.
tap_note()
{
	printf '%s\n' "$@" | sed 's/^/# /'
}

# tap_pass NAME
tap_pass()
{
	tap_count=$((tap_count + 1))
	printf 'ok %d - %s\n' "$tap_count" "$1"
}

# tap_fail NAME [TEXT]...
tap_fail()
{
	tap_count=$((tap_count + 1))
	tap_failures=$((tap_failures + 1))
	printf 'not ok %d - %s\n' "$tap_count" "$1"
	shift
	[ $# -eq 0 ] || tap_note "$@"
}

# tap_ok NAME COMMAND...: the command succeeds.  Its output is shown if it does not.
tap_ok()
{
	tap_name=$1
	shift
	if tap_output=$("$@" 2>&1); then
		tap_pass "$tap_name"
	else
		tap_fail "$tap_name" "status $? from: $*" "$tap_output"
	fi
}

# tap_is NAME GOT EXPECTED
tap_is()
{
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "     got: $2" "expected: $3"
	fi
}

# tap_like NAME TEXT REGEX: a line of the text matches the extended regular expression.
tap_like()
{
	if printf '%s\n' "$2" | grep -Eq -- "$3"; then
		tap_pass "$1"
	else
		tap_fail "$1" "no line matches: $3" "$2"
	fi
}

# tap_run COMMAND...: run it, and set $status, $stdout and $stderr for the checks that follow.
# shellcheck disable=SC2034
tap_run()
{
	tap_file=$(mktemp)
	status=0
	stdout=$("$@" 2>"$tap_file") || status=$?
	stderr=$(cat "$tap_file")
	rm -f "$tap_file"
}

# The plan comes last, so a script that stops early has none and fails.
tap_done()
{
	echo "1..$tap_count"
	[ "$tap_failures" -eq 0 ]
}
