#!/bin/bash
# SPDX-License-Identifier: MIT
# With no flag, the whole command or process is measured, summed.  In a guest set up as a server.
# shellcheck disable=SC2016
. tests/pfmon/common.sh

if ((UID == 0)); then
	ulimit -r 1 # for $unpreempted
	become_user "$@"
fi

tap_is "from the first instruction" \
	"$(PATH=/nowhere:$programs:$PATH pfmon -e instructions exact)" "2000004 instructions"
tap_run pfmon -e instructions "$workload" family
tap_like "a fork, a vfork and a thread, on one line" "$status $stdout" '^0 63[0-9]{5} instructions$'
tap_is "with no note" "$(wc -l <<<"$stdout")" 1
tap_run pfmon -e instructions --format=csv "$workload" thread-exec
tap_like "an exec by a thread loses nothing, and nothing says so" "$status$stderr $(tail -n 1 <<<"$stdout")" \
	'^0 .*,instructions,u,(32[0-9]{5}),\1,100.00,exact,$'

tap_is "nothing is traced" "$(pfmon --outfile=/dev/null sh -c 'grep -h TracerPid /proc/$$/status /proc/self/status' | xargs)" \
	"TracerPid: 0 TracerPid: 0"
tap_run pfmon --follow-exec=nothing --outfile=/dev/null pfmon -e instructions "$exact"
tap_is "so pfmon itself may be" "$stdout" "2000004 instructions"
tap_run pfmon -e instructions --outfile="$work/outer" pfmon -e instructions --first-thread "$exact"
tap_is "and the command may count for itself" "$status $stdout" "0 2000004 instructions"

# Long beside the start of the programs, which slows whichever set has its turn then.
child=(sh -c "$workload plain 60000000; :")
# A list that fits the counters once, and not twice.
each=$(pfmon -I | awk '/^General counters/ { print ($NF > 6 ? 5 : 3) }')
list=$(yes branches | head -n "$each" | paste -sd,)
tap_run pfmon -e "instructions,$list" -e "$list" "${child[@]}"
between "sets take turns in a child" "$(count_of instructions "$stdout")" 55500000 64500000
tap_like "and say so" "$stdout" '^# instructions is scaled from .* ran [45][0-9]\.'
tap_run pfmon -e "$list,$list" "${child[@]}"
tap_is "as do more events than there are counters" \
	"$(count_of branches "$stdout" | awk '$1 > 27e6 && $1 < 33e6' | wc -l) $(grep -c scaled <<<"$stdout")" \
	"$((2 * each)) $((2 * each))"

# What it takes to start the programs depends on the environment.
tap_run pfmon -e instructions sh -c "$workload plain 2; $workload plain 2; $workload plain 2; :"
least=$((7000000 + $(count_of instructions "$stdout")))
tap_run "${unpreempted[@]}" pfmon -e instructions --long-smpl-periods=100k --smpl-per-function \
	--smpl-print-counts sh -c "$workload family; $workload parade 9; :"
tap_is "one profile of a shell, its children and their threads" \
	"$(grep -c '^# results' <<<"$stdout") $(samples_in sixty "$stdout") $(samples_in thirty "$stdout")" \
	"1 50 20"
between "with the count of them all" "$(count_of instructions "$stdout")" "$least" $((least + 60000))

# Each has a sample with a chance of 89%: 44.5 in all, give or take 2.2.
for run in 1 '50 --follow-all' '1 --follow-exec=workload'; do
	read -r at_once how <<<"$run"
	tap_run "${unpreempted[@]}" pfmon -e instructions --long-smpl-periods=100k \
		--smpl-per-function ${how:+"$how"} "$workload" briefs "$at_once"
	between "50 threads shorter than a period get their share ($at_once at once${how:+, $how})" \
		"$(samples_in sixty "$stdout")" 37 52
	between "and the first thread its own" "$(samples_in thirty "$stdout")" 5 6
done

mkfifo "$work/hold"
for how in '' --long-smpl-periods=1M; do
	tap_run pfmon -e instructions $how --smpl-print-counts sh -c "cat $work/hold >/dev/null & $exact; exit 3"
	tap_like "a daemon is not waited for ($how)" "$status $(sizes "$stdout")" '^3 2[0-9]$'
	tap_like "and is told of" "$stdout" '^# descendants outlived the process'
	: >"$work/hold"
done

attached gated
tap_is "attaching sums old and new threads" "$status $(sizes "$stdout") $(wc -l <<<"$stdout")" "0 70 1"
attached gated-family
tap_is "and children" "$status $(sizes "$stdout") $(wc -l <<<"$stdout")" "0 62 1"
scheduler=${unpreempted[*]} attached gated-family --long-smpl-periods=100k --smpl-per-function
tap_is "also in a profile" "$(samples_in thirty "$stdout") $(samples_in sixty "$stdout")" "20 41"

"$workload" churn >"$work/churning" &
target=$!
await test -s "$work/churning"
pfmon -e instructions --attach-task="$target" >"$work/out" &
await is_measuring $!
kill -USR1 "$target"
wait
stdout=$(<"$work/out")
between "threads that start meanwhile count once" "$(count_of instructions "$stdout")" 20000000 22000000

number=20 attached turnover --follow-pthread
tap_is "so do those that replace each other without a pause" \
	"$status $(sizes "$stdout" | tr ' ' '\n' | grep -v '^0' | uniq -c | xargs)" "0 20 4"
tap_is "each on one line" "$(grep -o '(.*' <<<"$stdout" | sort | uniq -d)" ""
number=20 attached turnover --long-smpl-periods=10k --smpl-per-function
between "and each is sampled once" "$(samples_in sixty "$stdout")" 780 820

cat "$work/hold" &
tap_run pfmon --attach-task=$$ -t10ms
tap_like "children from before are told of" "$stdout" '^# [12] child processes ran before pfmon attached'
: >"$work/hold"
tap_done
