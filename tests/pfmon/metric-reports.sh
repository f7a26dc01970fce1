#!/bin/bash
# SPDX-License-Identifier: MIT
# Group files, and what the reports make of saved metrics.  Under the sanitizers, with no PMU.
. tests/pfmon/common.sh

PATH=$programs/sanitized:$PATH
saved=tests/pfmon/metrics.json
export PFMON_GROUPS=$PWD/tools/pfmon/groups XDG_CONFIG_HOME=$work/config

# repeat NAME NUMBER INSTRUCTIONS [FILTER]
repeat()
{
	jq ".runs[0] += {id: \"$1$2\", repeat: $2} | .units[0].counts[0] += {raw: $3, value: $3} | ${4-.}" \
		"$saved" >"$work/$1$2.json"
}

# mistake TEXT REGEX: a group with that third line is refused.
mistake()
{
	printf '# comment\ntime = seconds\n%s\n' "$1" >"$work/bad.group"
	tap_run pfmon -M "$work/bad.group" echo ran
	tap_like "refuses $1" "$status:$stdout:$stderr" "^1::pfmon: $work/bad.group:3: .*$2"
}

tap_is "a metric has its operands' worst state, or no number" \
	"$(pfmon --report $saved | sed -n '/^# mine/,$p')" "# mine metrics
       2.000 time [s]
       1.500 IPC
       250.0 branch rate [1/s]  # scaled
         n/a branch miss rate [%]  # branch-misses is 0
         n/a misses  # cache-misses never ran
         n/a power [W]  # this machine has no energy counter"
tap_like "a short operand makes it short" \
	"$(jq '.units[0].counts[1].causes = ["taken"]' $saved | pfmon --report -)" '^ +1.500 IPC  # short$'
tap_is "CSV" "$(pfmon --format=csv --report $saved 2>/dev/null | sed -n '1,2p;8p;10p' | cut -d, -f7-)" "\
event,levels,count,raw_count,percent_running,status,causes,group,metric,value,metric_unit
instructions,u,3000,3000,100.00,exact,,,,,
,,,,,exact,,mine,IPC,1.5,
,,,,,no value,branch-misses is 0,mine,branch miss rate,,%"
tap_is "JSON" "$(pfmon --format=json --report $saved 2>/dev/null | jq -c '[.summary.metrics[].value]')" \
	"[2,1.5,250,null,null,null]"

repeat a 1 3000 && repeat a 2 4000 && repeat a 3 5000
repeat b 1 8000 && repeat b 2 8200 && repeat b 3 8400
tap_is "repeats give the mean and spread" "$(pfmon --report "$work"/a?.json | grep -E ' (IPC|time .s.)$' | xargs)" \
	"2.000 time [s] 2.000 IPC # 2.000 2.000 2.000 0.00% time [s] # 1.500 2.000 2.500 25.00% IPC"
repeat c 1 3000 && repeat c 2 0
tap_like "but not if one of them has no value" "$(pfmon --report "$work"/c?.json)" "n/a IPC  # instructions is 0"
for side in a b; do
	pfmon --format=json --outfile="$work/$side.json" --report "$work/$side"?.json 2>/dev/null
done
tap_is "two results are compared by metric" \
	"$(pfmon --diff "$work/a.json" "$work/b.json" | sed -n '/ metric$/,$p' | head -n 5 | tr -s ' ')" "\
# before after change verdict metric
 2.000 2.000 +0.00% noise time [s]
 2.000 4.100 +105.00% more IPC
 250.0 250.0 +0.00% noise branch rate [1/s]
# branch miss rate [%] is not compared, as it is short or has no value"
repeat r 1 3000 '.runs[0] += {rank: 0, repeat: null}'
repeat r 2 9000 '.runs[0] += {rank: 1, repeat: null, real_ns: 4e9}'
tap_is "a job has its ranks' sums, and the longest time" \
	"$(pfmon --report "$work"/r?.json | grep -E ' (IPC|time .s.)$' | xargs)" "4.000 time [s] 3.000 IPC"

as_region='.regions = [.units[0] + {kind: "task", pid: 1, tid: 1, parent: 0, command: "app",
	region: "solve", calls: 5, region_ns: 1e9} | ., .tid = 2] | .units = []'
repeat m 1 3000 "$as_region" && repeat n 1 6000 "$as_region | .regions[1].region = \"new\""
tap_is "a region's rates are for each thread" "$(pfmon --report "$work/m1.json" | grep -E '^# region|rate .1/s')" "\
# region solve: 10 calls, 2.000000 s in 2 threads, at most 1.000000 s in one; rates are for each thread
       500.0 branch rate [1/s]  # scaled"
tap_is "and two results are compared by region" \
	"$(pfmon --diff "$work/m1.json" "$work/n1.json" | grep -E '^# region| IPC$' | tr -s ' ')" "# region solve
 1.500 3.000 +100.00% ? IPC
# region new was not there before"

repeat p 1 3000 "$as_region | .regions |= [.[0] | .region_ns = 15e8]"
tap_is "more threads that take less time are not slower" \
	"$(pfmon --diff "$work/p1.json" "$work/m1.json" | grep -E ' (threads|slowest thread)$' | tr -s ' ')" \
	" 1 2 +100.00% ? threads
 1.500000 1.000000 -33.33% ? seconds in the slowest thread"
repeat u 1 3000 "$as_region | .regions[0].counts[].causes = [\"unfinished\"]"
tap_is "an unfinished region's time is short" "$(pfmon --report "$work/u1.json" | grep -c 'time .s.  # short') \
$(pfmon --diff "$work/m1.json" "$work/u1.json" | grep -c '^ .*\(seconds\|time\)')" "1 0"

# with_energy NUMBER BEGAN-US: a rank that sees 100 W for 2 s.
with_energy()
{
	repeat e "$1" 3000 ".runs[0] += {rank: $1, repeat: null} |
		.socket_events = [{name: \"e\", unit: \"J\", scale: 1}] |
		.sockets = [{run: 0, socket: 0, began_us: $2, span_ns: 2e9,
			counts: [{value: 200, raw: 200, running_ns: 2e9, enabled_ns: 2e9, causes: []}]}] |
		.metrics[5] += {formula: \"e / seconds\", operands: [{socket_event: 0}]}"
}
with_energy 0 0 && with_energy 1 1000000 && with_energy 2 9000000
tap_like "ranks that ran at other times see the same power" "$(pfmon --report "$work"/e?.json)" "^ +100.0 power"

repeat d 1 3000 '.metrics[1].formula = "instructions * cycles"'
refused "cannot merge the metric IPC" --report "$work/a2.json" "$work/d1.json"
refused "has regions with one that has none" --report "$work/a2.json" "$work/m1.json"
repeat d 1 3000 '.metrics[1].operands[1].event = 5'
refused 'damaged: "event" of metrics.1. is out of range' --report "$work/d1.json"
refused "hold no metrics" --metrics --report tests/pfmon/saved.json
refused "hold no regions" --regions --report $saved

mkdir -p "$XDG_CONFIG_HOME/pfmon/groups"
clean=$'description: Mine\n\ncpus: intel, amd\ndouble time [half s] = 2 * \\\n  seconds # twice\n'
printf %s "$clean" >"$XDG_CONFIG_HOME/pfmon/groups/clean.group"
tap_run pfmon --show-metrics
tap_is "groups are listed" "$status $(grep -o '^[a-z]*:' <<<"$stdout" | xargs)" \
	"0 default: energy: flops: memory: topdown: clean:"
printf '\xef\xbb\xbf%s' "${clean//$'\n'/$' \r\n'}" >"$XDG_CONFIG_HOME/pfmon/groups/windows.group"
iconv -t UTF-16 <<<"$clean" >"$XDG_CONFIG_HOME/pfmon/groups/wide.group"
printf %s "${clean//$'\n'/$'\r'}" | sed 's/ = /\t=\xc2\xa0/; s/^description/Description /' \
	>"$XDG_CONFIG_HOME/pfmon/groups/typed.group"
tap_is "however they were saved" "$(pfmon --show-metrics | grep -cxF '  double time [half s] = 2 * seconds')" 4

mistake "IPC instructions / cycles" "expected NAME"
mistake "rate [1/s = cycles" "the unit goes between"
mistake "= cycles" "has no name"
mistake "x = (cycles + 1" "ends where an operator or \)"
mistake "x = 1,5 * cycles" "write numbers as"
mistake "x = 2 × cycles" "the plain \+"
mistake "x = power/energy-pkg/ / seconds" "goes in braces"
mistake "x = 0x10" "a decimal number"
mistake "cpus: zen9" "none of these CPUs: any intel"
refused "no group of metrics called 'flop'" -M flop echo ran
refused "too large" -M /dev/zero echo ran
refused "do not sample" --metrics --profile echo ran
tap_done
