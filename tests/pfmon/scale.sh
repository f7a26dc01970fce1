#!/bin/bash
# SPDX-License-Identifier: MIT
# Work follows the samples; memory, the threads alive and the addresses.  In a guest with one CPU.
. tests/pfmon/common.sh

# measure PERIOD OPTIONS WORKLOAD...: sets the guest's $instructions, pfmon's $peak in KiB, and $stdout.
measure()
{
	# Where libraries land decides how many of their pages are resident.
	# shellcheck disable=SC2086 # Each option is a word.
	read -r instructions peak < <(setarch -R build/tests/bench/pfmon-cost pfmon -e instructions \
		--long-smpl-periods="$1" $2 --outfile="$work/out" "$workload" "${@:3}")
	stdout=$(<"$work/out")
	tap_note "${*:3}: $instructions instructions, $peak KiB"
}

# The longer run would touch more of a large ring, and hit more files whose symbols need memory.
measure 50k --smpl-entries=500 parade 1000
few=$peak
measure 50k --smpl-entries=500 parade 10000
between "10,000 threads in turn are sampled" "$(awk '/total samples/ { print $4 }' <<<"$stdout")" \
	20000 20700
between "in no more memory than 1,000" "$peak" 1 $((few + 200))

samples=10000000
measure 20 '--overflow-block --smpl-per-function' plain $((2 * samples))
few=$peak cost=$instructions
measure 20 '--overflow-block --smpl-per-function' plain $((20 * samples))
between "$samples samples arrive" "$(samples_in sixty "$stdout")" "$samples" $((samples + 1))
tap_like "and none is lost" "$stdout" '^# lost samples: 0$'
between "in no more memory than a tenth as many" "$peak" 1 $((few + 400))
between "and ten times the instructions" "$instructions" $((8 * cost)) $((101 * cost / 10))
tap_done
