#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: soak.sh SECONDS
# Run the races, the random tests, fault injection, floods and pfmon at the same time, with ever new
# seeds.  It needs three CPUs, since the last comes and goes, and six counters, since threads and
# CPUs are monitored at once.
set -u
. tests/tap.sh

case ${1-} in
'' | *[!0-9]*) echo "usage: soak.sh SECONDS" >&2 && exit 2 ;;
esac

selftests="pair_race self_race sharing_race inherit_race follow_race random random_family stress
	fault_injection flood"
sysfs=/sys/kernel/perfmon
end=$(($(date +%s) + $1))
work=$(mktemp -d)
export PERFMON_SHARED=1

# pick WORD...: another in each round.
pick()
{
	shift $((round % $#))
	echo "$1"
}

run_once()
{
	case $1 in
	pfmon)
		pfmon -e instructions --long-smpl-periods=20011 --call-chains --follow-all \
			sh -c 'sh -c : & sh -c :; wait'
		;;
	# Ten races, or one sequence.  Short runs let the soak end on time.
	pair_race | random) PERFMON_EFFORT=13 "$work/$1_test" ;;
	follow_race | random_family) PERFMON_EFFORT=20 "$work/$1_test" ;;
	# The last CPU is pair_race's to take away.
	inherit_race) "$work/$1_test" -T a_family_loses_nothing_with_its_cpu ;;
	# A quarter of the paths.  The seed picks them, and the round the sequel.
	fault_injection) PERFMON_EFFORT=25 "$work/$1_test" -v "$(pick retry use close)" ;;
	# Only perf's throttle, which is off here, lets a CPU out of a flood of kernel events.
	# The race tests switch tracing, and 4096 sets would hold up the round.
	flood)
		"$work/$1_test" -T of_kernel_events -T set_switches_by_kernel_events \
			-T of_kernel_events_in_a_context_that_follows -T of_a_clocks_samples \
			-T set_switches_in_many_contexts -v "$(pick 1 two_sets 2 100)"
		;;
	*) "$work/$1_test" ;;
	esac
}

# lane NAME...: run them in turn until the time is up.  A failure is shown at once.
lane()
{
	round=0
	while [ "$(date +%s)" -lt "$end" ]; do
		for name; do
			# The ten races take a seed each.
			export PERFMON_SEED=$((1 + 10 * round))
			if run_once "$name" >"$work/$name.last" 2>&1; then
				cat "$work/$name.last" >>"$work/$name.passed"
			else
				touch "$work/$name.failed"
				tap_note "$name failed with PERFMON_SEED=$PERFMON_SEED:" \
					"$(grep -vE '^ok|^# +(RUN|OK) ' "$work/$name.last")"
			fi
			echo >>"$work/$name.runs"
		done
		round=$((round + 1))
		[ $((round % 10)) -ne 1 ] || tap_note "$*: round $round, $((end - $(date +%s))) s left"
	done
}

# sum NAME WORD: of the numbers that precede the word in the output of the runs that passed.
sum()
{
	grep -oE "[0-9]+ $2" "$work/$1.passed" | awk '{ sum += $1 } END { print sum + 0 }'
}

# They exec themselves, which is slow from the host's files.
for name in $selftests; do
	cp "build/tests/kernel/${name}_test" "$work"
done

lane pair_race &
lane self_race sharing_race inherit_race follow_race &
lane random random_family pfmon &
lane stress &
lane fault_injection flood &
wait
echo 0 >$sysfs/debug

for name in $selftests pfmon; do
	if [ -e "$work/$name.passed" ] && [ ! -e "$work/$name.failed" ]; then
		tap_pass "$name, $(wc -l <"$work/$name.runs") runs"
	else
		tap_fail "$name"
	fi
done
tap_note "$(sum pair_race races) races of pairs, $(sum pair_race overlapped) overlapped" \
	"$(sum random calls) modelled calls, $(sum random overflows) overflows, $(sum random late) late" \
	"$(sum stress loads) loads and $(sum stress signals) signals under stress" \
	"$(sum fault_injection points) points of failure"

for file in task_sessions_count sys_sessions_count smpl_buffer_mem_cur; do
	tap_is "$file is back at 0" "$(cat $sysfs/$file)" 0
done
rm -r "$work"
tap_done
