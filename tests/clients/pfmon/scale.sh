#!/bin/bash
# SPDX-License-Identifier: MIT
# Memory follows the threads alive and the addresses seen.  In the guest.
# shellcheck disable=SC2016
. tests/clients/pfmon/common.sh

# peak PERIOD WORKLOAD...: pfmon's peak resident memory in KiB, just before the end.
peak()
{
	pfmon -e instructions --long-smpl-periods="$1" --follow-all --aggr --overflow-block \
		--outfile="$work/out" sh -c '"$@"; grep VmHWM /proc/$PPID/status' - "$workload" "${@:2}" |
		awk '{ print $2 }'
}

few=$(peak 100 plain 1000000)
many=$(peak 100 plain 10000000)
between "100,000 samples arrive" "$(awk '/total samples/ { print $4 }' "$work/out")" 100000 110000
between "and take no more memory than 10,000 ($few KiB)" "$many" 1 $((few + 400))
few=$(peak 50k parade 200)
many=$(peak 50k parade 2000)
between "nor do 2,000 threads in turn more than 200 ($few KiB)" "$many" 1 $((few + 400))
tap_done
