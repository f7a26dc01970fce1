#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: modelled.sh CALLS FIRST_SEED
# Run random_test with ever new seeds, until its model has checked so many calls.
set -u
. tests/tap.sh

readonly MOST_FAILURES=5
wanted=${1:?usage: modelled.sh CALLS FIRST_SEED} seed=${2:?} calls=0 failures=0
work=$(mktemp -d)
# It execs itself, which is slow from the host's files.
cp build/tests/kernel/random_test "$work"

# A run takes 40 seeds, and a few more if it has yet to try some call.
while [ "$calls" -lt "$wanted" ] && [ "$failures" -lt "$MOST_FAILURES" ]; do
	if PERFMON_SEED=$seed PERFMON_EFFORT=2000 "$work/random_test" >"$work/log" 2>&1; then
		calls=$((calls + $(sed -n 's/.*:\([0-9]*\) calls,.*/\1/p' "$work/log")))
		tap_note "$calls calls; now $(grep -oE '[0-9]+ (late|switches within)' "$work/log" | xargs)"
	else
		failures=$((failures + 1))
		tap_fail "the seeds from $seed" "$(cat "$work/log")"
	fi
	seed=$((seed + 100))
done
tap_ok "$calls calls agree with the model" test "$calls" -ge "$wanted"
rm -r "$work"
tap_done
