#!/bin/bash
# SPDX-License-Identifier: MIT
# Many short tasks lose no sample and no count, with default buffers.  In a guest set up as a server.
# shellcheck disable=SC2016
. tests/pfmon/common.sh

# measure OPTION... COMMAND...
measure()
{
	tap_run pfmon -e instructions --long-smpl-periods=50k --format=json --outfile="$work/saved" "$@"
	tap_is "${*##*/}: nothing is lost or unmapped" "$status $(jq -c '[(.runs[0].lost | add),
		([.locations[] | select(.module == null)] | length), .summary.events[0].state]' "$work/saved")" \
		'0 [0,0,"exact"]'
}

# accounted TASKS: each task's samples are within one of its periods, and the errors cancel.
accounted()
{
	tap_is "the samples account for the count" "$(jq --argjson tasks "$1" '.summary |
		.samples - .events[0].value / 5e4 | fabs < 2 * ($tasks | sqrt) + 1' "$work/saved")" true
}

# units CONDITION
units()
{
	jq "[.units[] | select($1)] | length" "$work/saved"
}

measure "$workload" parade 10000
accounted 10001
between "the count has every thread" "$(jq '.summary.events[0].value' "$work/saved")" 1000000000 1020000000
measure --follow-all "$workload" parade 10000
accounted 10001
tap_is "each has its own" "$(units '.counts[0].value | . >= 100000 and . < 105000') $(units true)" \
	"10000 10001"

cat >"$work/Makefile" <<END
jobs := $(seq -s' ' 300)
all: \$(jobs)
\$(jobs): ; @$exact && $workload plain 200000
END
make=(env -u MAKEFLAGS make -srj16 -f "$work/Makefile")
measure "${make[@]}"
accounted 1000
measure --follow-all "${make[@]}"
accounted 1000
tap_is "every program that make ran has its count" \
	"$(units '.command == "'"$exact"'" and .counts[0].value >= 2000004 and .counts[0].value < 2020000')" 300
tap_done
