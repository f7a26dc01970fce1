#!/bin/sh
# SPDX-License-Identifier: MIT
# tests/run must count what passed, and fail on everything that is not a pass.
. tests/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

run()
{
	tap_run tests/run --suite "$work/s.suite" --logs "$work/logs" "$@"
}

outcome()
{
	echo "$status: $(echo "$stdout" | tail -n 1)"
}

# judges NAME OUTPUT EXIT-STATUS OUTCOME
judges()
{
	printf '%b' "$2" >"$work/output"
	echo "check one host cat $work/output; exit $3" >"$work/s.suite"
	run
	tap_is "$1" "$(outcome)" "$4"
}

# refuses NAME LINE MESSAGE
refuses()
{
	echo "$2" >"$work/s.suite"
	run
	tap_like "$1" "$status: $stderr" "^2: .*$3"
}

judges "plan first" '1..2\nok 1\nok 2 - b\n' 0 "0: 2 passed, 0 failed, 0 skipped"
judges "plan last" 'ok 1\nokay\n# not ok\n1..1\n' 0 "0: 1 passed, 0 failed, 0 skipped"
judges "three documents" 'ok 1\n1..1\nok 1\n1..1\nKTAP version 1\n1..1\nok 1\n' 0 \
	"0: 3 passed, 0 failed, 0 skipped"
judges "a skip" '1..2\nok 1\nok 2 b # SKIP why\n' 0 "1: 1 passed, 0 failed, 1 skipped"
judges "a failure" '1..2\nok 1\nnot ok 2 - b\n' 1 "1: 1 passed, 1 failed, 0 skipped"
tap_like "a failure is shown" "$stdout" '\| not ok 2 - b$'
tap_ok "the log is kept" cmp "$work/output" "$work/logs/s.one.log"
one_each="1: 1 passed, 1 failed, 0 skipped"
judges "a failure with status 0" '1..2\nok 1\nnot ok 2\n' 0 "$one_each"
judges "a failed subtest" '1..1\n  1..1\n  not ok 1\nok 1\n' 0 "$one_each"
judges "a bad status" '1..1\nok 1\n' 3 "$one_each"
judges "too few results" '1..2\nok 1\n' 0 "$one_each"
judges "no plan" 'ok 1\n' 0 "$one_each"
judges "bailing out" '1..1\nok 1\nBail out!\n' 0 "$one_each"
judges "an empty plan beside a good one" '1..0 # SKIP\n1..1\nok 1\n' 0 "$one_each"
judges "a result given twice" '1..2\nok 1\nok 1\n' 0 "1: 2 passed, 1 failed, 0 skipped"
judges "no output" '' 0 "1: 0 passed, 1 failed, 0 skipped"

echo "check slow host:timeout=1 exec sleep 100" >"$work/s.suite"
run
tap_like "a time-out" "$stdout" '^ +exit status 124$'

cat >"$work/s.suite" <<EOF
check a host printf '1..2\nnot ok 1 x\nnot ok 2 y\n'
check b host printf '1..1\nok 1 z # SKIP\n'
EOF
run --jobs 1
tap_is "the end names all that did not pass" "$(echo "$stdout" | tail -n 5 | xargs)" \
	"Not passed: s/a: not ok 1 x s/a: not ok 2 y s/b: ok 1 z # SKIP 0 passed, 2 failed, 1 skipped"

# Each can end only while the other runs.
mkfifo "$work/fifo"
cat >"$work/s.suite" <<EOF
check writer host:timeout=60 printf '1..1\nok\n' >$work/fifo; printf '1..1\nok\n'
check reader host:timeout=60 cat $work/fifo
EOF
run
tap_is "two entries run at once" "$(outcome)" "0: 2 passed, 0 failed, 0 skipped"

cat >"$work/s.suite" <<EOF
# A comment.

check,debug a vm:cpu=all:user true
check b vm:cpu=zen+none true
release c host true
EOF
run --list
tap_is "models are expanded" "$(echo "$stdout" | xargs)" \
	"s/a/core2 s/a/skylake s/a/k10 s/a/zen s/b/zen s/b/none"
run --list --tier release
tap_is "a tier picks entries" "$stdout" s/c
run --list --tier debug 'zen$'
tap_is "a pattern picks entries" "$stdout" s/a/zen

echo "check env vm env" >"$work/s.suite"
STRAY=1 PERFMON_SEED='7 8' run
tap_is "a guest gets only the variables that tests use" \
	"$(grep -E '^(STRAY|PERFMON_SEED)=' "$work/logs/s.env.log")" "PERFMON_SEED=7 8"

refuses "nothing to run" "debug a host true" "no entry of the check tier"
refuses "a misspelt tier" "chek a host true" "s.suite:1: bad tiers"
refuses "a misspelt place" "check a guest true" "s.suite:1: bad place"
refuses "no command" "check a host" "s.suite:1: expected"
refuses "one name twice" "check a vm:cpu=zen+zen true" "two entries"

tap_done
