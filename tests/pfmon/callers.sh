#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: callers.sh [all]
# Callers and lines of programs built with -O2 -g.  In the guest, as a server runs.
. tests/pfmon/common.sh

app=$programs/optimized
export OMP_WAIT_POLICY=passive

stacks()
{
	tap_run pfmon --profile --format=folded "$@"
}

# samples_of REGEX: in the stacks that match.
samples_of()
{
	awk -v stack="$1" '$0 ~ stack { n += $NF } END { print n + 0 }' <<<"$stdout"
}

# total_of REGEX: the total share in the first row of the table that matches.
total_of()
{
	awk -v row="$1" '!/^#/ && $0 ~ row { print $2 + 0; exit }' <<<"$stdout"
}

# all_whole NAME [SAMPLES]: one sample may hit the compiler's start-up code, which has no tables.
all_whole()
{
	tap_is "$1: no chain is cut, and no sample lost" "$status $(
		awk -v samples="${2-$(samples_of .)}" '/in exec or exit/ { next }
			/neither right unwind tables/ && $2 * samples / 100 < 1.5 { next }
			/cut short|lost to|throttled/' <<<"$stderr"
	)" "0 "
}

# line_of FILE COMMENT
line_of()
{
	grep -n "$2" "tests/pfmon/$1" | cut -d: -f1
}

# A guest runs 125,000 instructions in a millisecond.
tap_run pfmon --profile --format=json --outfile="$work/saved" "$app" callers 200
read -r samples period < <(jq -r '"\(.summary.samples) \(.events[0].period)"' "$work/saved")
all_whole "with no other flag" "$samples"
tap_run pfmon --report "$work/saved"
if [ "$(</sys/kernel/perfmon/state)" = ready ]; then
	# Guest time counts both CPUs' instructions, so pfmon may find this one half as fast.
	between "about 1,000 samples a second" "$period" 55000 135000
	usual=120000
else
	tap_is "1,000 samples a second" "$period" 1000000
	usual=1000000
fi
between "which add up to the work" $((samples * period / usual)) 140 220
tap_like "inlined code is a function" "$(grep -vm1 '^#' <<<"$stdout")" ' spin \(inlined\) +optimized$'
tap_run pfmon --function=leaf --report "$work/saved"
between "a leaf that is called 3 to 1" "$(awk '$4 == "often" { print $1 + 0 }' <<<"$stdout")" 72 78
tap_run pfmon --annotate=often --report "$work/saved"
between "the line of the call" "$(total_of 'the frequent call')" 62 78

stacks --long-smpl-periods=$usual "$app" obstacles 10
all_whole "obstacles"
start='^optimized;_start;.*;main;obstacles;'
between "below a small and a large array" "$(samples_of "${start}with_array;leaf;spin ")" 12 22
between "across signal frames, on either stack" \
	"$(samples_of "${start}interrupted;.*;__restore_rt;handler;leaf;spin ")" 12 22
between "across the C library" "$(samples_of "${start}qsort.*;compare;leaf;spin ")" 5 12

stacks --long-smpl-periods=$usual "$app" deep 400 60
all_whole "60 frames"
between "and all are there" "$(samples_of ";main;deep$(printf ';descend%.0s' {1..60});leaf;spin ")" 200 500

if [ "$(</sys/kernel/perfmon/state)" = ready ]; then
	tap_run pfmon --by=thread -e instructions --long-smpl-periods=200k "$app" team 120
	between "a given period holds, and threads stay apart" "$(awk '!/^#/ { print $3; exit }' <<<"$stdout")" 29 33
	stacks -e instructions --long-smpl-periods=200k "$app" team 60
	all_whole "OpenMP"
	between "its threads reach their start" \
		"$(samples_of '^optimized;_*clone3?;start_thread;.*;team._omp_fn.0;spin ')" 23 27
	tap_run pfmon --runs=2 -e instructions "$exact"
	tap_is "--runs" "$(grep ' instructions$' <<<"$stdout" | xargs)" \
		"2000004 instructions # 2000004 2000004 2000004 0.00% instructions"
fi
if [ "${1-}" != all ]; then
	tap_done
	exit
fi

tap_run pfmon --profile --smpl-show-top=1 "$app" inlining 20
period=$(sed -n 's/^# sampled: .*every \([0-9]*\).*/\1/p' <<<"$stdout")
if [ "$(</sys/kernel/perfmon/state)" = ready ]; then
	tap_run pfmon --profile "$app" halves 600 $((period / 4 * 4))
	between "a loop as long as the period hides neither half" "$(total_of first_half)" 35 65
	tap_run pfmon --profile --long-smpl-periods=500k "$app" halves 100 500000
	between "which a fixed period does" "$(awk '!/^#/ { print $1 + 0; exit }' <<<"$stdout")" 90 100
	stacks -e instructions --long-smpl-periods=100k --unwind=fp "$app" callers 20
	tap_like "frame pointers alone do not get there" "$stderr" 'cut short; .*-fno-omit-frame-pointer'
fi
tap_run pfmon --by=line "$app" inlining 100
for line in 'the hot line' 'the inner inlined call' 'the outer inlined call'; do
	between "$line" "$(total_of "optimized.c:$(line_of optimized.c "$line") ")" 70 100
done
stacks "$programs/templates"
between "C++: a lambda in a template" "$(samples_of ';main;.*for_each<.*;main::.*operator\\(\\) ')" 12 30
between "and a method" "$(samples_of ';main;solver::Grid<std::map<.*>::relax\\(')" 3 12
stacks -F 250 "$programs/modules"
all_whole "Fortran, below a large array"
between "with its module's name" "$(samples_of ';solve_;grid::relax;.*;grid::relax._omp_fn.0 ')" 5 99
stacks -F 250 "$app" deep 100 1000
tap_like "a stack that is too long says so" "$stderr" 'cut short, as a caller lies outside the copy'
tap_run pfmon --runs=3 sh -c 'exit 3'
tap_like "a failure ends the repeats" "$status $(grep failed <<<"$stdout")" '^3 # the command failed in run 1 of 3'
tap_done
