#!/bin/bash
# SPDX-License-Identifier: MIT
# Merging saved energy: ranks that shared a socket count once.
. tests/pfmon/common.sh

PATH=$programs/sanitized:$PATH

# save NAME HOST BEGAN SECONDS [WATTS]: a run on one socket.
save()
{
	jq --arg id "$1" --arg host "$2" --argjson at "$3" --argjson s "$4" --argjson w "${5-100}" '
		.runs |= [.[0] | .id = $id | .host = $host | .rank = null | .lost[] = 0] |
		.events = [] | .units = [] | .remarks = [] | .summary.samples = 0 |
		.socket_events = [{name: "power/energy-pkg/", unit: "Joules", scale: pow(2; -32)}] |
		.sockets = [{run: 0, socket: 0, began_us: (1.8e15 + $at * 1e6), span_ns: ($s * 1e9),
			counts: [{value: ($w * $s), raw: ($w * $s * pow(2; 32) + 0.5),
				running_ns: ($s * 1e9), enabled_ns: ($s * 1e9), causes: []}]}]' \
		tests/pfmon/saved.json >"$work/$1"
}

# total NAME...
total()
{
	(cd "$work" && pfmon --format=json --report "$@" 2>/dev/null) |
		jq -r '.summary.socket_events[] | "\(.value) \(.unit) \(.state)"'
}

save a one 0 10
save within one 1 8
save straddling one 6 9
save later one 20 5
save elsewhere two 0 10
save huge1 one 0 2000000 1000
save huge2 two 0 2000000 1000

tap_is "ranks of one host count once" "$(total within a)" "1000 Joules exact"
tap_is "hosts add up" "$(total a within elsewhere)" "2000 Joules exact"
tap_is "so do runs that follow each other" "$(total later a)" "1500 Joules exact"
tap_is "the longest is scaled to the time of all" "$(total a straddling)" "1500 Joules scaled"
tap_is "a job's energy may exceed any count" "$(total huge1 huge2)" "4000000000 Joules exact"
pfmon --format=json --outfile="$work/merged" --report "$work/a" "$work/elsewhere" 2>/dev/null
tap_is "a merge can be merged" "$(total merged within)" "2000 Joules exact"

# amend NAME COPY MEMBERS: of its run.
amend()
{
	jq ".runs[0] += {id: \"$2\", $3}" "$work/$1" >"$work/$2"
}

amend a box1 'boot_id: "x"'
amend elsewhere box2 'boot_id: "x"'
amend a namesake 'boot_id: "y"'
tap_is "containers of one machine count once" "$(total box1 box2)" "1000 Joules exact"
pfmon --format=json --outfile="$work/namesakes" --report "$work/box1" "$work/namesake" 2>/dev/null
tap_is "machines of one name add up, also when saved" "$(total namesakes)" "2000 Joules exact"
tap_is "a run without a boot id goes by its host" "$(total within box1)" "1000 Joules exact"

amend a job1 'rank: 0, repeat: 1'
amend within job2 'rank: 1, repeat: 1'
amend later job3 'rank: 0, repeat: 2'
amend later job4 'rank: 1, repeat: 2'
tap_is "a repeated job has the mean of its repeats" "$(pfmon --report "$work"/job? | grep energy-pkg | xargs)" \
	"750.000000 power/energy-pkg/ Joules # 500.000000 750.000000 1000.000000 47.14% power/energy-pkg/"

tap_run pfmon --us-counter-format --report "$work/a" "$work/within" "$work/elsewhere"
tap_is "text has the sum, and says what it is" "$stdout" "\
2,000.000000 power/energy-pkg/ Joules
# energy and uncore values are the whole socket's, whatever ran on it
# runs that shared a socket count once: the longest, scaled to the time in which any ran"
tap_run pfmon --format=csv --report "$work/a" "$work/within" "$work/elsewhere"
tap_is "CSV has each socket once" "$(cut -d, -f1,9,14,15 <<<"$stdout" | xargs)" \
	"host,count,unit,socket one,1000.000000,Joules,0 two,1000.000000,Joules,0"

refused "cannot merge its 0 energy" --report "$work/a" tests/pfmon/saved.json
jq '.sockets[0].counts[0].value = 7' "$work/a" >"$work/wrong"
refused "does not follow from the raw count" --report "$work/wrong"
tap_done
