#!/bin/bash
# SPDX-License-Identifier: MIT
# metrics.sh spr|zen4|none: the groups that ship, with the values that the emulator's rules give.
. tests/pfmon/common.sh

marked=$programs/marked

# measure GROUPS ARGUMENT...
measure()
{
	tap_run pfmon --metrics="$1" --format=json --outfile="$work/run.json" "${@:2}"
}

# value NAME [FILTER]: of that metric, in hundredths unless the filter says otherwise.
value()
{
	jq -r --arg name "$1" '(.runs[0].real_ns / 1e9) as $seconds | .summary.metrics[] |
		select(.name == $name) | if .value then "\(.value | '"${2-. * 100}"' | round) \(.state)" else .cause end' \
		"$work/run.json"
}

# total NAME FACTOR: a rate, times the seconds.
total()
{
	# shellcheck disable=SC2016 # jq's variable.
	value "$1" ". * \$seconds * $2"
}

if [ "$1" = none ]; then
	tap_run pfmon --metrics "$exact"
	tap_like "without a PMU there is the CPU's use" "$stdout" '^ +[0-9.]+ CPU use \[CPUs\]$'
	tap_like "and the rest say why they are not" "$stdout" '^ +n/a IPC  # .*\(default.group:[0-9]+\)$'
	refused "group topdown has no metric for this machine" -M topdown "$exact"
	tap_done
	exit
fi

measure topdown "$exact"
# A taken branch, every other instruction, leaves the front end three of six slots.
tap_is "top-down" "$(value retiring), $(value 'front-end bound'), $(value 'back-end bound')" \
	"1667 exact, 2500 exact, 5833 exact"
tap_is "and its one branch that is not taken" "$(value 'bad speculation' '. / 100 * 6 * 2000004')" "2 exact"

measure flops "$marked" unmarked
if [ "$1" = spr ]; then
	tap_is "FLOPS, and the vectors' share" "$(total DP 1e6), $(value 'DP vector share')" \
		"5000000 exact, 2500 exact"
	tap_like "what was not counted at all gives no number" "$(value SP)" "SINGLE is 0$"
else
	tap_is "FLOPS" "$(total 'SP and DP' 1e6)" "5000000 exact"
	measure memory "$marked" streaming
	tap_like "4 million lines to the memory" "$(total 'local write bandwidth' 1)" "^2[0-9]{2} scaled$"
fi

measure energy "$workload" plain 12000000
tap_is "the two sockets' power" "$(value 'package power' '. / 20')" "11 exact"

measure default -e instructions "$workload" plain 12000000
tap_like "the default group" "$(value IPC '.'), $(value 'CPU use' '.'), $(value 'cache miss rate')" \
	"^1 (exact|scaled), 1 exact, cache-references is 0$"
tap_is "an event that was asked for is not counted twice" \
	"$(jq -c '[.events[].name | select(. == "instructions")]' "$work/run.json")" '["instructions"]'

# Six pairs are more than the counters hold, and the branches' share differs from phase to phase.
for pair in 1 2 3 4 5 6; do
	echo "pair $pair = {branches:c=1:u} * $pair / {branches:u:c=1}" |
		sed "s/:c=1:u/$(printf ':u%.0s' $(seq "$pair"))/; s/:u:c=1/:c=1$(printf ':u%.0s' $(seq "$pair"))/"
done >"$work/pairs.group"
measure "$work/pairs.group" sh -c "$marked unmarked; $exact; $marked unmarked"
tap_is "operands take their turns together" "$(jq -r '[.summary.metrics[] |
	"\(.value * 1e4 | round) \(.state)"] | join(" ")' "$work/run.json")" \
	"10000 scaled 20000 scaled 30000 scaled 40000 scaled 50000 scaled 60000 scaled"

echo "per branch = instructions / branches" >"$work/own.group"
tap_run env PFMON_GROUPS="$work" pfmon -M own --follow-all "$exact"
tap_is "a user's group, for each task and for all" \
	"$(grep 'per branch$' <<<"$stdout" | xargs)" "2.000 per branch 2.000 per branch"
tap_run pfmon -M "$work/own.group,energy" --print-interval=20ms --format=csv "$workload" plain 12000000
tap_is "a series has the metrics of the command, and of each socket" \
	"$(awk -F, '$17 == "per branch" || $17 == "package power" { print $15 ":" $17 }' <<<"$stdout" | sort -u | xargs)" \
	"0:package power 1:package power :per branch"
tap_like "on whole CPUs there is no CPU use" "$(pfmon --metrics --system-wide --aggregate -t 10ms)" \
	"n/a CPU use.*idle time"
tap_done
