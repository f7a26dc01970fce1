#!/bin/bash
# SPDX-License-Identifier: MIT
# An ordinary user, with tight limits.  In the guest.
. tests/pfmon/common.sh

ulimit -l 64
ulimit -Sn 256
tap_run pfmon -e instructions --long-smpl-periods=25k --smpl-per-function \
	"$workload" queue 1000
tap_is "1,000 threads alive at once" "$status" 0
# A thread that is preempted hands the rest of its period on, and so may gain or lose a sample.
between "get their samples" "$(samples_in sixty "$stdout")" 3980 4020
tap_like "lose nothing" "$stdout" '^# lost samples: 0$'
# Whether perf's own rings draw on the same allowance depends on the kernel's point release.
tap_run pfmon -e instructions --long-smpl-periods=100k --smpl-entries=1M --resolve "$exact"
tap_like "buffers shrink to what can be locked" "$stdout" '^# the buffers were cut to (256|512) KiB'
tap_run pfmon -e instructions --long-smpl-periods=1009 --format=folded "$workload" calls 5000
tap_is "no kernel frames" "$status $(grep -cE 'do_syscall|\[kernel\]' <<<"$stdout")" "0 0"

refused 'perf_event_paranoid' -k touch "$work/ran"
tap_ok "and the command does not run" test ! -e "$work/ran"
refused 'perf_event_paranoid' --system-wide -t1
refused 'thread 1' --attach-task=1

ulimit -n 32
tap_run pfmon --follow-all "$workload" crowd 40
tap_is "threads take no open files" "$status $(wc -l <<<"$stdout")" "0 41"
tap_run pfmon -e instructions --follow-all --print-interval=10ms --outfile="$work/each" "$workload" linger 40
tap_is "nor do their own files, in which the intervals add up to the total" "$status$stderr $(awk '
	!/^#/ { sum[FILENAME] += $1 } /^# total: / { n += $3 == sum[FILENAME] } END { print n }' "$work"/each.*)" "0 41"
tap_run pfmon --follow-exec=workload "$workload" crowd 40
tap_like "traced ones beyond the hard limit are reported" "$status $(grep 'in full' <<<"$stdout")" \
	'^1 # some threads or CPUs were not measured in full'
tap_like "with the cause" "$stdout" '^# .*limit is 32; raise ulimit -Hn'
tap_done
