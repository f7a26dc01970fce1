#!/bin/bash
# SPDX-License-Identifier: MIT
# --regions, on Sapphire Rapids as a server runs it.  Only the regions' own work is arithmetic.
. tests/pfmon/common.sh

marked=$programs/marked scalar=FP_ARITH_INST_RETIRED:SCALAR_DOUBLE

# regions ARGUMENT...: sets $sums to each region's name, calls, threads, and first count and state.
regions()
{
	tap_run pfmon --regions --format=json --outfile="$work/run.json" "$@"
	sums=$(jq -r '.summary.regions[] |
		"\(.name) \(.calls) \(.threads) \(.events[0].value) \(.events[0].state)"' "$work/run.json")
}

regions -e "$scalar,instructions" -M flops "$marked" threads
tap_is "nested regions in four threads are exact" "$status $sums" "0 outer 4 4 120000 exact
inner 12 4 120000 exact"
between "a pair that reads nine events adds little to its region" \
	"$(jq '(.summary.regions[1].events[1].value - 360000) / 12' "$work/run.json")" 1 600
tap_is "each region has its metrics" \
	"$(jq -c '[.summary.regions[].metrics[2].value]' "$work/run.json")" "[25,null]"
tap_is "nothing passes for the whole command's count" \
	"$(jq -c '[.summary.events[0].value, .units]' "$work/run.json")" "[null,[]]"
tap_is "a saved run shows each thread" \
	"$(pfmon --regions --by=thread --report "$work/run.json" | awk -v e=$scalar '$2 == e { print $1 }' | xargs)" \
	"30000 30000 30000 30000 30000 30000 30000 30000"
tap_is "it is saved again as it was" "$(pfmon --format=json --report "$work/run.json")" \
	"$(<"$work/run.json")"

tap_run pfmon -m -e $scalar --runs=2 "$marked" family
tap_is "a child counts for itself, and may end what its parent began" \
	"$(grep -E "^# region|^[0-9]" <<<"$stdout" | sed -E 's/[0-9]+\.[0-9]{6}/T/g')" \
	"# region across: 1 call, T s
10 $scalar
# region both: 2 calls, T s in 2 threads, at most T s in one
300 $scalar"

regions -e $scalar "$marked" shapes
tap_is "regions recur, overlap and go by the text of their names" "$sums" 'recursive 50 1 5000 exact
first 1 1 21 exact
second 1 1 320 exact
step0 2 1 2000 exact
step1 2 1 2002 exact
="a",\x0a\xff 1 1 5 exact'
tap_like "a name stays text in CSV" "$(pfmon --format=csv --report "$work/run.json")" \
	",5,5,100.00,exact,,\"'=\"\"a\"\",.x0a.xff\",1,1,[0-9]+$"

regions -e $scalar "$programs/marked-fortran"
tap_is "Fortran, with OpenMP" "$sums" "sum 3 3 3000 exact"
regions -e $scalar prlimit --nofile=16 "$marked" throng
tap_is "threads give their counters back" "$sums" "outer 100 100 3000000 exact
inner 300 100 3000000 exact"

regions -e $scalar sh -c "$marked crash; true"
tap_is "what was done outlives a kill, and an open region is short" "$sums" "done 1 1 100 exact
cut 1 1 100 short"
tap_like "with the cause" "$stderr" "region cut: $scalar is short: a thread was still in the region"
tap_like "a stray end is told of" "$stderr" "region never begun was ended by a thread that had not begun it"
regions -e $scalar "$marked" long-name
tap_like "a name is refused rather than cut" "$status $(xargs <<<"$sums") $(xargs -0 <<<"$stderr" | tr '\n' ' ')" \
	"^1 a{255} 1 1 1 short .*must have 1 to 255 bytes"

regions -e "$(printf 'branches,%.0s' {1..11})branches" "$marked" steady
tap_like "more events than counters take turns" "$sums" "^steady 400 1 (9[5-9]|10[0-4])[0-9]{5} scaled$"
regions -e $scalar,task-clock "$marked" closing
tap_is "a thread that loses its counters has short counts" "$status $(jq -r '.regions[].counts[0].state' "$work/run.json")" \
	"1 short"
mkfifo "$work/ready"
regions -e $scalar sh -c "$marked lingering >$work/ready & read -r pid <$work/ready; echo \$pid"
kill "$stdout"
tap_is "so has one that outlives the command" "$sums" "early 1 1 100 short"
regions -e "$scalar$(printf ',branches%.0s' {1..7})" "$programs/marked-papi"
tap_is "the program's own PAPI gets the counters" "$status $stdout" "0 exact"
regions -e instructions true
tap_like "a program without regions is told so" "$stderr" "marked no region"

tap_is "without pfmon the calls do nothing" "$("$marked" traces 3>&- 4>&-)" "kept 3"
tap_like "with it they keep errno" "$(pfmon -m "$marked" traces)" "^kept "
tap_run env PFMON_REGIONS=1:/dev/null "$marked" traces
tap_like "a pfmon that cannot be reached is told of" "$status $stderr" "^0 pfmon: the regions of process [0-9]+ are not measured"

refused "do not sample" --regions --profile "$marked" threads
refused "needs a command" --regions --system-wide -t1
refused "paranoid" --regions -k echo ran
tap_done
