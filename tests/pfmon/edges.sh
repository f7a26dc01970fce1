#!/bin/bash
# SPDX-License-Identifier: MIT
# Where a result cannot be whole, the report says so.  In a guest that keeps perf's throttle.
. tests/pfmon/common.sh

tap_run pfmon --long-smpl-periods=1M --smpl-entries=1 "$workload" unread-swap 80
tap_like "lost records of mappings" "$stdout" '^# [0-9]+ records of mappings and tasks were lost'

tap_run pfmon -e instructions --long-smpl-periods=100k -e branches --long-smpl-periods=50k \
	--switch-timeout=1 --format=json "$exact"
tap_is "sets that sample in turn" \
	"$(jq -c '[.summary.events[].samples] as $n | [.units[0].counts[].raw] as $raw |
		[$n[1] > 0, $n == [($raw[0] / 1e5 | floor), ($raw[1] / 5e4 | floor)]]' <<<"$stdout")" \
	"[true,true]"

install -m 4755 -o 65534 /usr/bin/id "$work/privileged"
for scope in '' --first-thread --follow-all --follow-exec=.; do
	tap_run pfmon -e instructions $scope env "$work/privileged" -u
	tap_like "an exec that changes user ($scope)" "$status $(xargs <<<"$stdout")" \
		'^1 65534 .* instructions is short: .*set-user-ID'
done
tap_run pfmon -e instructions --format=json sh -c "$work/privileged -u; $exact; :"
tap_is "and in a descendant" \
	"$status $(jq -c '.summary.events[0] | [.state, .causes, (.value / 1e6 | floor)]' <<<"$stdout")" \
	'1 ["short",["privileged"],2]'

for scope in '' --first-thread; do
	tap_run pfmon -e instructions --long-smpl-periods=20011 --overflow-block --smpl-entries=1 \
		--smpl-print-counts --smpl-per-function $scope "$workload" ticking 20011000
	between "a timer does not end --overflow-block ($scope)" "$(samples_in sixty "$stdout")" 997 1003
	tap_like "and the count is whole" \
		"$status $(count_of instructions "$stdout") $(grep -c short <<<"$stdout")" '^0 20[0-9]{6} 0$'
done

echo 16 >/proc/sys/kernel/perf_event_max_stack
refused 'exceed kernel.perf_event_max_stack' --long-smpl-periods=1M --call-chains true

"$workload" gated >"$work/ready" &
target=$!
await test -s "$work/ready"
threads=(/proc/"$target"/task/*)
pfmon -e instructions --attach-task="${threads[1]##*/}" >"$work/out" &
monitor=$!
await is_measuring "$monitor"
kill -USR1 "$target"
wait
tap_like "a thread's id means that thread" "$(xargs <"$work/out")" '^200[0-9]{4} instructions$'

# debugged OPTION...: attaches to a process that is traced, by a pfmon that measures nothing.
debugged()
{
	rm -f "$work/traced"
	pfmon --follow-exec=nothing "$workload" gated >"$work/traced" &
	await test -s "$work/traced"
	target=$(grep -l workload /proc/[0-9]*/comm 2>/dev/null | cut -d/ -f3)
	pfmon -e instructions --aggr "$@" --attach-task="$target" >"$work/out" &
	await is_measuring $!
	await is_idle $!
	kill -USR1 "$target"
	wait
	stdout=$(<"$work/out")
}

debugged --follow-pthread
between "a traced process is measured" "$(count_of instructions "$stdout")" 7000000 7100000
debugged --follow-exec=workload
between "even with an option that needs ptrace" "$(count_of instructions "$stdout")" 5000000 5100000
tap_like "but then not its new threads" "$stdout" '^# threads and processes that start later are not'
tap_like "a pattern that matches nothing" "$(<"$work/traced")" '^# no program matched'

tap_run pfmon --first-thread --long-smpl-periods=1M --overflow-block "$workload" family
tap_like "a lone blocking thread tells of those it starts" "$stdout" '^# 3 threads or processes were started'

# The kernel starts again at 300.
echo 310 >/proc/sys/kernel/pid_max
"$workload" parade 310
pfmon --follow-all --outfile="$work/task" "$workload" parade 30
ids=("$work"/task.*)
tap_is "a thread id that comes again keeps both results" \
	"$((${#ids[@]} < 31)) $(cat "${ids[@]}" | wc -l)" "1 31"
tap_run pfmon -e instructions --long-smpl-periods=10k --follow-all --format=json "$workload" parade 30
tap_is "and each its own samples" \
	"$(jq -c '.units[1:] | [length, (map([.samples[].count] | add | . >= 8 and . <= 12) | all)]' <<<"$stdout")" \
	'[30,true]'

echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
tap_run pfmon -e instructions --long-smpl-periods=1000 "$exact"
tap_like "throttling" "$stdout" '^# [0-9]+ times the kernel throttled sampling'
tap_run pfmon -e instructions --long-smpl-periods=1000 --format=csv --smpl-print-counts "$exact"
tap_like "reaches the count" "$stdout" ',short,throttled$'
tap_done
