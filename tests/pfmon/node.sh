#!/bin/bash
# SPDX-License-Identifier: MIT
# A rank on each CPU, all sampling at once as one ordinary user.  In the guest.
. tests/pfmon/common.sh

# 8 MiB for 256 CPUs.  perf's own allowance grows with the CPUs by itself.
cpus=$(nproc)
ulimit -l $((32 * cpus))

# rank NUMBER: none ends before all have their buffers.
rank()
{
	# shellcheck disable=SC2016 # For the rank's shell.
	PALS_RANKID=$1 PALS_LOCAL_RANKID=$1 PALS_LOCAL_SIZE=$cpus taskset -c "$1" \
		pfmon -e instructions --long-smpl-periods=25k --call-chains --verbose \
		--format=json --outfile="$work/job.%r.json" \
		sh -c 'echo >&3; read -r _ <&4; exec "$0" plain 1000000' "$workload" 2>"$work/errors.$1"
}

mkfifo "$work/ready" "$work/go"
exec 3<>"$work/ready" 4<>"$work/go"
for ((n = 0; n < cpus; n++)); do
	rank $n &
done
for ((started = 0; started < cpus; started++)); do
	read -rt 60 _ <&3 || break
done
tap_is "all ranks have buffers at once" "$started" "$cpus"
tap_is "each a whole one" "$(grep -h 'sample buffer' "$work"/errors.* | uniq -c | xargs)" \
	"$cpus pfmon: sample buffers: 1 of 512 KiB"
seq "$cpus" >&4
wait

tap_run pfmon --smpl-per-function --report "$work"/job.*.json
tap_like "nothing is lost" "$stdout" '^# lost samples: 0$'
tap_is "and the samples add up" "$(samples_in sixty "$stdout")" $((40 * cpus))
tap_done
