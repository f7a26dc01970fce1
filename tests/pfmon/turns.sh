#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: turns.sh [all]
# --switch-timeout sets the length of a turn, whatever is measured.  In the guest.
. tests/pfmon/common.sh

# These would fit the counters together.
sets=(-e instructions -e branches)

for scope in '' ${1:+--first-thread --follow-all}; do
	tap_run pfmon "${sets[@]}" --switch-timeout=1min ${scope:+"$scope"} "$exact"
	tap_like "a long turn leaves the second set none ($scope)" "$status $(xargs <<<"$stdout")" \
		'^0 2000004 instructions .*never ran branches'
done
tap_run pfmon "${sets[@]}" --switch-timeout=1min --system-wide --cpu-list=0 "$exact"
tap_like "also on a CPU" "$status $(xargs <<<"$stdout")" '^0 CPU0 [0-9]+ instructions CPU0 never ran branches'
tap_run pfmon -e instructions --switch-timeout=10 "$exact"
tap_is "with one list it has no effect, and says so" "$status $(xargs <<<"$stdout")" \
	"0 2000004 instructions # --switch-timeout had no effect: it needs two or more -e lists"
if [ $# -eq 0 ]; then
	tap_done
	exit
fi

attached gated --first-thread -e branches --switch-timeout=1min
tap_like "and after attaching" "$status $(xargs <<<"$stdout")" '^0 10[0-9]{5} instructions never ran branches'

# 32 ms, of which a timer tick would be a large part.
tap_run pfmon "${sets[@]}" --switch-timeout=0.5 --with-header sh -c "$workload plain 4000000; :"
between "short turns cover the whole command" "$(count_of instructions "$stdout")" 4000000 4900000
tap_like "and share its time evenly" "$stdout" '^# branches is scaled from .* ran (4[5-9]|5[0-4])\.'
tap_like "the header has their length" "$stdout" '^# sets switch every 0.5 ms$'
tap_run taskset -c 0 pfmon "${sets[@]}" --switch-timeout=0.5 --system-wide --cpu-list=1 \
	--long-smpl-periods=50k --smpl-per-function taskset -c 1 "$workload" plain 4000000
between "a CPU's set samples in its turns" "$(samples_in sixty "$stdout")" 17 23
tap_done
