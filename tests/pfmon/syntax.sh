#!/bin/bash
# SPDX-License-Identifier: MIT
# perf's syntax for events.  In the guest, on Skylake.
. tests/pfmon/common.sh

tap_is "terms, vendor names and cache events count" \
	"$(pfmon -e cpu/event=0xc0,umask=0/u,inst_retired.any,branch-loads:u "$exact" | xargs)" \
	"2000004 cpu/event=0xc0,umask=0/u 2000004 inst_retired.any 1000001 branch-loads:u"
tap_is "a group's modifiers go to each member" \
	"$(pfmon -k -e '{instructions,cpu/r00c4/}:u' "$exact" | xargs)" \
	"2000004 instructions:u 1000001 cpu/r00c4/:u"
tap_like "CSV quotes a name with commas" "$(pfmon --format=csv -e cpu/event=0xc0,umask=0/ "$exact")" \
	'"cpu/event=0xc0,umask=0/"'
tap_is "a value of a list goes to each event" \
	"$(pfmon -e cpu/event=0xc4,umask=0/,branches --counter-mask=1,1 --inv-mask=0,1 "$exact" |
		awk '{ print $1 }' | xargs)" "1000001 1000003"

# Eight events for four counters, so they take turns.
tap_run pfmon -v -e 'r1c4,{r00c4,page-faults,branches,r20c4},{r81d0,r82d0},r10c4,r40c4' \
	"$workload" plain 20000000
tap_is "a group shares a set" "$(awk '/ of set / { print $NF }' <<<"$stderr" | xargs)" \
	"0 1 2 1 1 3 3 4 5"
tap_is "and so its turns" "$(count_of r00c4 "$stdout")" "$(count_of branches "$stdout")"
between "whose counts are estimates" "$(count_of r00c4 "$stdout")" 9000000 11000000

refused 'counters are needed' -e '{r1c4,r00c4,r10c4,r20c4,r40c4}' true
refused 'no closing brace' -e '{cycles,instructions' true
refused 'precise' -e cycles:upp true
refused 'a preset of PAPI' -e PAPI_TOT_INS true
tap_done
