#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: soak.sh SECONDS
# Run the races, the random tests and pfmon at the same time, with ever new seeds.  It needs three
# CPUs, since the last comes and goes, and six counters, since threads and CPUs are monitored at once.
set -u
. tests/tap.sh

case ${1-} in
'' | *[!0-9]*) echo "usage: soak.sh SECONDS" >&2 && exit 2 ;;
esac

sysfs=/sys/kernel/perfmon
end=$(($(date +%s) + $1))
logs=$(mktemp -d)
export PERFMON_SHARED=1

run_once()
{
	if [ "$1" = pfmon ]; then
		pfmon -e instructions --long-smpl-periods=20011 --call-chains --follow-all \
			sh -c 'sh -c : & sh -c :; wait'
	else
		"build/tests/selftests/$1_test"
	fi
}

# lane NAME...: run them in turn until the time is up.  Keeps the output of the runs that fail.
lane()
{
	round=0
	while [ "$(date +%s)" -lt "$end" ]; do
		for name; do
			# A random run uses the seeds that follow its own too.
			export PERFMON_SEED=$((1 + 10 * round))
			if run_once "$name" >"$logs/$name.last" 2>&1; then
				cat "$logs/$name.last" >>"$logs/$name.passed"
			else
				echo "with PERFMON_SEED=$PERFMON_SEED:" >>"$logs/$name.failed"
				grep -vE '^ok|^# +(RUN|OK) ' "$logs/$name.last" >>"$logs/$name.failed"
			fi
			echo >>"$logs/$name.runs"
		done
		round=$((round + 1))
	done
}

# sum NAME WORD: of the numbers that precede the word in the output of the runs that passed.
sum()
{
	grep -oE "[0-9]+ $2" "$logs/$1.passed" | awk '{ sum += $1 } END { print sum + 0 }'
}

lane pair_race &
lane self_race sharing_race inherit_race &
lane random pfmon &
lane stress &
wait
echo 0 >$sysfs/debug

for name in pair_race self_race sharing_race inherit_race random pfmon stress; do
	if [ -e "$logs/$name.passed" ] && [ ! -e "$logs/$name.failed" ]; then
		tap_pass "$name, $(wc -l <"$logs/$name.runs") runs"
	else
		tap_fail "$name" "$(head -n 60 "$logs/$name.failed")"
	fi
done
tap_note "$(sum pair_race races) races of pairs, $(sum pair_race overlapped) overlapped" \
	"$(sum random calls) modelled calls, $(sum random overflows) overflows, $(sum random late) late" \
	"$(sum stress loads) loads and $(sum stress signals) signals under stress"

for file in task_sessions_count sys_sessions_count smpl_buffer_mem_cur; do
	tap_is "$file is back at 0" "$(cat $sysfs/$file)" 0
done
rm -r "$logs"
tap_done
