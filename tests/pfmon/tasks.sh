#!/bin/bash
# SPDX-License-Identifier: MIT
# Descendants, running processes and CPUs.  In the guest.
. tests/pfmon/common.sh

family()
{
	tap_run pfmon -e instructions "$@" "$workload" family
}

family --first-thread
tap_is "--first-thread" "$(sizes "$stdout")" 1
tap_like "tasks that were not followed are noted" "$stdout" '^# 3 threads or processes were started'
family --follow-fork
tap_is "--follow-fork follows vfork too" "$(sizes "$stdout")" "1 20 41"
tap_like "and tells of the thread" "$stdout" '^# 1 threads or processes were started'
family --follow-vfork
tap_is "--follow-vfork" "$(sizes "$stdout")" "1 41"
tap_like "a task's line" "$stdout" '^ {19}[0-9]{7} instructions spawned plain 4000000 \(([0-9]+),\1,[0-9]+\)$'
tap_like "it tells of the other two" "$stdout" '^# 2 threads or processes were started'
family --follow-pthread
tap_is "--follow-pthread" "$(sizes "$stdout")" "1 1"
tap_like "and of the processes" "$stdout" '^# 2 threads or processes were started'
family '--follow-exec=^spawned$'
tap_is "--follow-exec picks programs" "$(sizes "$stdout")" 41
family --follow-all --outfile="$work/task"
tap_is "each task gets a file" "$(sizes "$(cat "$work"/task.[0-9]*.[0-9]*)" | xargs -n1 | sort -n | xargs)" \
	"1 1 20 41"
family --follow-all --aggregate-results
tap_is "--aggregate-results" "$(sizes "$stdout")" 63
tap_run pfmon -e instructions --follow-all "$workload" thread-exec
tap_is "a thread that execs stays measured" "$(sizes "$stdout")" "1 31"
tap_run pfmon -e instructions --first-thread "$workload" thread-exec
tap_is "a first thread that it ends is not called short" \
	"$status $(sizes "$stdout") $(grep -c short <<<"$stdout")" "0 1 0"

orphan=(-e instructions --follow-all --aggr sh -c "(sleep 0.1; $workload plain 20000000) & exit 3")
tap_run pfmon "${orphan[@]}"
tap_like "descendants that outlive the command count" "$status $(sizes "$stdout")" '^3 2[01][0-9]$'
tap_run bash -c 'exec pfmon "$@" 2> >(cat)' - "${orphan[@]}"
tap_like "also when pfmon starts with a child" "$status $(sizes "$stdout")" '^3 2[01][0-9]$'

attached gated --follow-pthread
tap_is "attaching covers old and new threads" "$status $(sizes "$stdout")" "0 10 20 20 20"
attached gated --first-thread
tap_is "or only the first" "$status $(sizes "$stdout")" "0 10"
scheduler="taskset -c 1 ${unpreempted[*]}" attached gated --long-smpl-periods=100k --smpl-per-function
tap_is "a profile covers old and new mappings" "$(samples_in sixty "$stdout") $(samples_in alpha "$stdout")" "60 10"
deleted=$work/libalpha.so attached gated --long-smpl-periods=10k --smpl-per-function
tap_is "and a library that an upgrade has deleted" "$(samples_in alpha "$stdout")" 100
refused 'there is no process or thread 999999' --attach-task=999999

"$workload" forever &
target=$!
tap_run pfmon --attach-task="$target" -t3.5 --print-interval=1000 --long-smpl-periods=100k
tap_like "the live view" "$(grep -A2 '^# at' <<<"$stdout" | grep -c '100.00% .* thirty<')" '^[23]$'
tap_is "the target runs on, untraced" \
	"$(state_of "$target") $(awk '/^TracerPid/ { print $2 }' "/proc/$target/status")" "R 0"
kill -STOP "$target"
await grep -q '^State:.T' "/proc/$target/status"
tap_run pfmon --attach-task="$target" -t0.05 --aggr
tap_is "a stopped target stays stopped" "${stdout%% *} $(state_of "$target")" "0 T"
{ kill -KILL "$target" && wait "$target"; } 2>/dev/null

tap_run pfmon --system-wide -e instructions taskset -c 1 "$workload" plain 20000000
tap_like "a CPU's line" "$stdout" '^CPU1 {21}2[01][0-9]{6} instructions$'
tap_run pfmon --system-wide --cpu-list=0 --outfile="$work/cpus" -t0.02
tap_is "--cpu-list, and a file for each CPU" "$(cd "$work" && echo cpus*)" cpus.cpu0
tap_run pfmon --system-wide -uk -t0.5 --print-interval=30 --cpu-list=0 --outfile="$work/log" -e cycles
tap_is "intervals add up to the total" \
	"$(awk '/^CPU/ { n += $2; lines++ } END { print (lines > 1), n }' "$work/log.cpu0")" \
	"1 $(awk '/^# total/ { print $4 }' "$work/log.cpu0")"
tap_run pfmon --system-wide --aggr < <(echo)
tap_like "Enter ends a session" "$status $stdout" '^0 [0-9]+ '
cpus_profile=(pfmon --system-wide --aggr -e instructions --long-smpl-periods=100k --smpl-per-function)
# A CPU has one period for all its tasks: one that preempted the workload could take a period's end.
undisturbed=(taskset -c 0 "${unpreempted[@]}" "$workload" plain 5000000)
tap_run "${cpus_profile[@]}" "${undisturbed[@]}"
tap_is "system-wide samples" "$(samples_in sixty "$stdout")" 50
tap_run taskset -c 0 "${cpus_profile[@]}" --cpu-list=0 --format=json "$workload" plain 5000000
tap_is "tasks that share a CPU have a sample for each of its periods" \
	"$(jq -c '.summary.events[0] | [.samples >= 50, .samples - (.value / 1e5 | floor)]' <<<"$stdout")" \
	'[true,0]'
refused 'CPU 9 is not online' --system-wide --cpu-list=9 -t1

sysfs=/sys/kernel/perfmon
most_memory=$(<$sysfs/smpl_buffer_mem_max)
echo 4000 >$sysfs/task_group
refused 'not in the group .*/task_group' true
tap_run "${cpus_profile[@]}" "${undisturbed[@]}"
tap_is "whole CPUs need no task_group" "$(samples_in sixty "$stdout")" 50
echo 4001 >$sysfs/sys_group
refused 'task_group; for a whole CPU: .*/sys_group' --system-wide true
echo -1 >$sysfs/sys_group
echo 4096 >$sysfs/smpl_buffer_mem_max
refused "no locked memory is left .* raise $sysfs/smpl_buffer_mem_max" --system-wide --profile true
echo -1 >$sysfs/task_group
echo 400000 >$sysfs/smpl_buffer_mem_max
tap_run pfmon --profile true
tap_like "cut buffers name their limit" "$stdout" '^# the buffers were cut .*smpl_buffer_mem_max for more$'
echo "$most_memory" >$sysfs/smpl_buffer_mem_max

tap_run pfmon -e instructions --trigger-start-delay=2s --first-thread sh -c "$exact; sleep 2.2; exec $exact"
between "--trigger-start-delay" "$(count_of instructions "$stdout")" 2000004 2020000
tap_run pfmon -e instructions --trigger-start-delay=500ms sh -c "$exact; (sleep 0.7; exec $exact); :"
between "also for a child that was there before" "$(count_of instructions "$stdout")" 2000004 2020000
tap_run pfmon --trigger-start-delay=60 "$exact"
tap_like "a run that ends before the delay says so" "$stdout" '^# nothing was counted'
tap_is "and gives no number" "$(grep -v '^#' <<<"$stdout")" "never ran UNHALTED_CORE_CYCLES"
tap_done
