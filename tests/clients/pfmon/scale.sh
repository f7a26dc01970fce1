#!/bin/bash
# SPDX-License-Identifier: MIT
# Work follows the samples; memory, the threads alive and the addresses.  In a guest with one CPU.
. tests/clients/pfmon/common.sh

# measure PERIOD WORKLOAD...: sets the guest's $instructions, pfmon's $peak in KiB, and $stdout.
measure()
{
	read -r instructions peak < <(build/tests/bench/pfmon-cost pfmon -e instructions \
		--long-smpl-periods="$1" --follow-all --aggr --overflow-block --smpl-per-function \
		--outfile="$work/out" "$workload" "${@:2}")
	stdout=$(<"$work/out")
	tap_note "${*:2}: $instructions instructions, $peak KiB"
}

measure 50k parade 200
few=$peak
measure 50k parade 2000
tap_is "2,000 threads in turn are sampled" "$(samples_in sixty "$stdout")" 4000
between "in no more memory than 200" "$peak" 1 $((few + 400))

samples=${1-10000000}
measure 20 plain $((2 * samples))
few=$peak cost=$instructions
measure 20 plain $((20 * samples))
between "$samples samples arrive" "$(samples_in sixty "$stdout")" "$samples" $((samples + 1))
tap_like "and none is lost" "$stdout" '^# lost samples: 0$'
between "in no more memory than a tenth as many" "$peak" 1 $((few + 400))
between "and ten times the instructions" "$instructions" $((8 * cost)) $((101 * cost / 10))
tap_done
