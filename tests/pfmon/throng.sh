#!/bin/bash
# SPDX-License-Identifier: MIT
# Threads that are alive at the end report once for each set: 68,000 times here.  In the guest.
. tests/pfmon/common.sh

sets=()
for _ in {1..34}; do
	sets+=(-e page-faults)
done
"$workload" throng 2000 >"$work/progress" &
target=$!
await test -s "$work/progress"
pfmon "${sets[@]}" --follow-all --attach-task="$target" --format=csv --outfile="$work/out" 2>"$work/notes" &
monitor=$!
await is_measuring "$monitor"
kill -USR1 "$target"
until grep -q started "$work/progress"; do
	sleep 1
done
kill "$monitor"
wait "$monitor"
tap_is "no report is lost" "$? $(<"$work/notes")" "0 "
tap_is "each thread has all its counts" "$(grep -c ',exact,$' "$work/out")" $((2001 * 34))
tap_done
