#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: modelled.sh CALLS FIRST_SEED
# Run random_test with ever new seeds, until its model has checked so many calls.
set -u
. tests/tap.sh

wanted=${1:?usage: modelled.sh CALLS FIRST_SEED} seed=${2:?} calls=0
work=$(mktemp -d)
# It execs itself, which is slow from the host's files.
cp build/tests/kernel/random_test "$work"

# A run takes 40 seeds, and a few more if it has yet to try some call.
while [ "$calls" -lt "$wanted" ]; do
	if ! PERFMON_SEED=$seed PERFMON_EFFORT=2000 "$work/random_test" >"$work/log" 2>&1; then
		tap_note "$(cat "$work/log")"
		break
	fi
	calls=$((calls + $(sed -n 's/.*:\([0-9]*\) calls,.*/\1/p' "$work/log")))
	seed=$((seed + 100))
	tap_note "$calls calls"
done
tap_ok "$calls calls agree with the model" test "$calls" -ge "$wanted"
rm -r "$work"
tap_done
