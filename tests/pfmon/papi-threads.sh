#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: papi-threads.sh [all]
# pfmon around a threaded PAPI program.  In a guest set up as a server, with two general counters.
. tests/pfmon/common.sh

export PAPI_EVENTS=PAPI_BR_INS PAPI_OUTPUT_DIRECTORY=$work
# Each thread's branches and calls of the handler, their sum, and each thread's region.
declare -A own=([overflow]='100[0-9]{4} 10 100[0-9]{4} 10' [inherit]='200[0-9]{4}'
	[regions]='100[0-9]{4} 100[0-9]{4}')

# around WAY OPTION...
around()
{
	local results

	rm -rf "$work/papi_hl_output"
	tap_run pfmon "${@:2}" "$programs/papi-threads" "$1"
	if [ "$1" = regions ]; then
		results=$(sed -n 's/.*"PAPI_BR_INS":"\([0-9]*\)".*/\1/p' "$work"/papi_hl_output/*)
	else
		results=$(sed -n 's/^# PAPI: //p' <<<"$stdout")
	fi
	tap_like "$1: PAPI is exact under ${*:2}" "$status$stderr ${results//$'\n'/ }" "^0 ${own[$1]}\$"
}

for way in overflow inherit regions; do
	around $way -e branches --long-smpl-periods=50k --smpl-per-function --smpl-print-counts --follow-all
	between "with counters for both, the profile is whole" "$(samples_in counted "$stdout")" 38 42
	tap_is "and each thread's count exact" \
		"$(count_of branches "$stdout" | wc -l) $(grep -c 'scaled\|is short' <<<"$stdout")" "3 0"
	# With regions, the first thread to begin one also starts PAPI.
	between "with its work in it" "$(count_of branches "$stdout" | tail -n 2 | sort -n | head -n 1)" \
		1000000 1200000
	[ $# -gt 0 ] || continue

	around $way -e branches,branches -e task-clock
	tap_like "with too few, pfmon says that it scales" "$stdout" '^# branches is scaled'
done
tap_done
