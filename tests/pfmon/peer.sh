#!/bin/bash
# SPDX-License-Identifier: MIT
# Totals equal perf stat's.  In the guest.
. tests/pfmon/common.sh

perf stat -x' ' -o "$work/perf" -e instructions:u,branches:u,cycles:u "$exact"
tap_is "instructions, branches and cycles" \
	"$(pfmon -e instructions,branches,cycles "$exact" | awk '{ print $1 }')" \
	"$(awk '/:u/ { print $1 }' "$work/perf")"

# like_perf NAME COMMAND...
like_perf()
{
	local known

	perf stat -x' ' -o "$work/perf" -e instructions:u "${@:2}"
	known=$(awk '/:u/ { print $1 }' "$work/perf")
	tap_run pfmon -e instructions "${@:2}"
	between "$1" "$(count_of instructions "$stdout")" $((known - known / 500)) $((known + known / 500))
}
like_perf "threads" "$workload" crowd 8
like_perf "a shell and its family" sh -c "$workload family; $exact | $exact"
tap_done
