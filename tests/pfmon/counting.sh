#!/bin/bash
# SPDX-License-Identifier: MIT
# Counts, on every PMU model.  In the guest.
. tests/pfmon/common.sh

tap_like "the default is user cycles" "$(pfmon "$exact")" \
	'^2000004 (UNHALTED_CORE_CYCLES|CPU_CLK_UNHALTED)$'
tap_is "counts are exact" "$(pfmon -einstructions,branches -- "$exact")" "2000004 instructions
1000001 branches"
tap_is "so are those of a sampled run" \
	"$(pfmon -e instructions --long-smpl-period=0x10000 --smpl-print-counts --resolv "$exact" |
		awk '!/^#/ { print $1, $NF }' | sed 's/+.*//')" "2000004 instructions
30 _start"

tap_run pfmon -uk -e instructions,branches --priv-levels=u "$exact"
tap_is "--priv-levels overrides -uk" "$(count_of instructions "$stdout")" 2000004
between "-uk adds the kernel" "$(count_of branches "$stdout")" 1000100 1500000
tap_run pfmon -k -e instructions "$exact"
between "-k is the kernel alone" "$(count_of instructions "$stdout")" 100 1900000
tap_run pfmon -e branches,branches --counter-mask=1,1 --inv-mask=0,1 "$exact"
tap_is "--inv-mask counts the other cycles" "$(count_of branches "$stdout" | xargs)" \
	"1000001 1000003"
tap_run pfmon -v -e branches --edge-mask=1 --counter-mask=2 --check-events-only
tap_like "--edge-mask and --counter-mask reach the code" "$stderr" 'code 0x20400c[24],'

tap_run pfmon -e instructions -e branches --switch-timeout=0.5 --follow-exec=workload "$workload" plain 40000000
between "a traced program's sets take turns" "$(count_of instructions "$stdout")" 38000000 42500000
tap_like "and the share is stated" "$stdout" '^# branches is scaled from .* ran (4[5-9]|5[0-4])\.'
tap_run pfmon -e instructions -e branches --switch-timeout=1min --follow-exec=exact --aggr "$exact"
tap_is "a set that never ran gives no number" "$(grep -v '^#' <<<"$stdout")" "  2000004 instructions
never ran branches"
tap_is "otherwise sets that fit together count at once" \
	"$(pfmon -e instructions -e branches --first-thread "$exact" | xargs)" \
	"2000004 instructions 1000001 branches"
refused 'another set' --check-events-only -e "$(printf 'branches,%.0s' {1..8})branches"
refused 'nstructions' -e instructoins true
tap_like "-I" "$(pfmon -I)" '^General counters : [2468]$'
tap_done
