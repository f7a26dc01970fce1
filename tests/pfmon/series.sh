#!/bin/bash
# SPDX-License-Identifier: MIT
# --print-interval in each format, and when the counters are taken.  In the guest.
# shellcheck disable=SC2016
. tests/pfmon/common.sh

job=(-e instructions --print-interval=20ms "$workload" crowd 100)

# A pfmon that waits for a CPU behind the command's threads makes fewer intervals.
punctually()
{
	tap_run chrt --reset-on-fork --fifo 1 pfmon "$@"
}

# Whether the intervals are several, how many gaps they leave, and the sum of the column $1.
csv_series()
{
	awk -F, -v column="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		NR == 2 || $at["start_ns"] != start { gaps += $at["start_ns"] != end; spans++ }
		{ start = $at["start_ns"]; end = $at["end_ns"]; sum += $at[column] }
		END { print (spans > 2), gaps + 0, sum }'
}

punctually --format=json --outfile="$work/saved" "${job[@]}"
total=$(jq '.summary.events[0].value' "$work/saved")
between "JSON keeps the total" "$total" 10000000 10300000
tap_is "and has a series that adds up to it" "$(jq -r '.intervals |
	"\(length > 2) \([.[1:][].start_ns] == [.[:-1][].end_ns]) \([.[].counts[0].value] | add)"' "$work/saved")" \
	"true true $total"
tap_is "which is read back" "$(pfmon --format=json --report "$work/saved")" "$(<"$work/saved")"
tap_is "also as CSV" "$(pfmon --format=csv --report "$work/saved" | csv_series count)" "1 0 $total"

punctually --format=csv -e instructions --print-interval=2ms "$exact"
tap_is "CSV is a series" "$(csv_series count <<<"$stdout")$stderr" "1 0 2000004"
tap_run pfmon --format=csv -e instructions --print-interval=2ms --long-smpl-periods=100k "$exact"
tap_is "that of a profile has every sample" "$(csv_series samples <<<"$stdout" | cut -d' ' -f3)" 20
tap_run pfmon --format=json --follow-all --long-smpl-periods=25k "${job[@]}"
tap_is "each thread has its own" "$(jq -c 'def sums: group_by(.tid) |
		map([.[0].tid, ([.[].counts[0].value] | add), ([.[].samples[].count] | add)]);
	[(.units | length), (.units | sums) == (.intervals | sums)]' <<<"$stdout")" "[101,true]"
# Those programs can be over before pfmon has read their symbols.
punctually --format=csv --long-smpl-periods=1M -e instructions --print-interval=20ms \
	"$workload" plain 60000000
tap_is "a profile comes in several intervals" "$(csv_series samples <<<"$stdout" | cut -d' ' -f1)" 1

tap_run pfmon --format=json --follow-all -e instructions --print-interval=20ms "$workload" late-exec
tap_is "a thread that execs keeps its series, and its count" \
	"$(jq -c '[[.units[].counts[0] | (.value / 1e6 | floor), .state], .units[1].command,
		([.intervals[].counts[0].value] | add) == .summary.events[0].value]' <<<"$stdout")" \
	'[[0,"exact",4,"exact"],"replaced plain 2000000",true]'

echo stale >"$work/rows"
pfmon --format=csv --print-interval=1s --follow-exec=nothing --outfile="$work/rows" "$exact" 2>/dev/null
tap_is "no earlier file passes for a series with no rows" "$(grep -c stale "$work/rows")" 0

pfmon --format=json --follow-all -e instructions "$workload" crowd 100 >"$work/whole"
jq '.runs[0].lost.incomplete_units = 1' "$work/whole" >"$work/holed"
tap_is "a task that got no context makes the total short" \
	"$(pfmon --format=json --report "$work/holed" 2>/dev/null | jq -c '.summary.events[0] | [.state, .causes]')" \
	'["short",["unmeasured"]]'

pfmon --format=json --follow-all -e branches,branches,branches,branches,branches,branches,branches \
	"$workload" crowd 100 >"$work/turns" 2>/dev/null
tap_is "saved turns give the same totals" \
	"$(pfmon --format=json --report "$work/turns" 2>/dev/null | jq -c .summary.events)" \
	"$(jq -c .summary.events "$work/turns")"

pfmon --format=csv --print-interval=10ms --attach-task=$$ >"$work/live" 2>/dev/null &
await awk 'END { exit NR < 3 }' "$work/live"
tap_ok "CSV rows come while it runs" kill $!
wait

# robbed OPTION...: sets $stdout.  A CPU's pinned events outrank a thread's, and these take both
# general counters for a time.  The program must run in every interval, or a zero would be true:
# its exec alone takes about one, and the interval after a late one is short.
robbed()
{
	rm -f "$work/out"
	chrt --reset-on-fork --fifo 1 pfmon -e branches --print-interval=20ms \
		--trigger-start-delay=500ms "$@" "$workload" forever >"$work/out" 2>&1 &
	await grep -qE '^[1-9][0-9]* branches$|,[1-9][0-9]*,100.00,exact,' "$work/out"
	perf stat -a -e branches:D,branches:D -o /dev/null sleep 0.1
	stdout=$(<"$work/out")
}

robbed
tap_like "taken counters are told of at once" "$stdout" '^# branches never ran: .*another user'
tap_is "with no bare zeros" "$(grep -n -C2 '^0 ' <<<"$stdout")" ""
await sh -c "tail -n 2 $work/out | grep -c '^[1-9][0-9]* branches$' | grep -q 2"
kill $!
wait $! 2>/dev/null
tap_like "counting goes on, and the total is scaled" "$(tail -n 2 "$work/out" | xargs)" \
	'^# total: [0-9]+ branches # branches is scaled'
robbed --follow-exec=workload --format=csv
kill $!
wait $! 2>/dev/null
tap_like "a traced thread's context says so too" "$stdout" ',(short|never ran),taken,'
tap_is "and has no exact zeros" "$(grep -c ',0,0,.*exact' <<<"$stdout")" 0
tap_done
