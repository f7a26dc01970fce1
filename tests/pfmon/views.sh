#!/bin/bash
# SPDX-License-Identifier: MIT
# Regrouping, comparing and the limits of reading, from saved results, under the sanitizers.
. tests/pfmon/common.sh

PATH=$programs/sanitized:$PATH
here=$PWD/tests/pfmon
profile=$here/profile.json
cd "$work" || exit

# view OPTION...: the rows, with single blanks.
view()
{
	pfmon "$@" --report "$profile" | grep -v '^#' | sed -E 's/^ +//; s/ +/ /g'
}

tap_is "functions, where an inlined copy counts for its function and a recursion once" "$(view)" \
	"40.00% 40.00% 400 mean (inlined) heat
30.00% 30.00% 300 void blas::gemm<std::vector<double, std::allocator<double> > >() libblas.so.3
20.00% 60.00% 200 relax heat
10.00% 85.00% 100 solve heat
0.00% 95.00% 0 main heat"
tap_like "--full-names" "$(view --full-names)" ' const&\) libblas'
tap_like "a cut chain has its cause" "$(pfmon --report "$profile")" \
	'^# 5.00% of the call chains are cut short, as a caller lies outside the copy'
tap_is "lines" "$(view --by=line --smpl-show-top=4 | cut -d' ' -f1-5)" \
	"40.00% 40.00% 400 /src/grid.h:7 mean
30.00% 30.00% 300 [no line
20.00% 20.00% 200 /src/heat.c:2 relax
10.00% 45.00% 100 /src/heat.c:22 solve"
tap_is "files" "$(view --by=file)" "40.00% 40.00% 400 /src/grid.h
30.00% 95.00% 300 /src/heat.c
30.00% 30.00% 300 [no file in libblas.so.3]"
tap_is "modules" "$(view --by=module)" "70.00% 95.00% 700 /bin/heat
30.00% 30.00% 300 /lib/libblas.so.3"
tap_is "threads" "$(view --by=thread)" "70.00% 70.00% 700 thread 7 of process 7, ./heat
30.00% 30.00% 300 thread 8 of process 7, ./heat"
tap_is "as CSV" "$(pfmon --by=line --format=csv --report "$profile" 2>/dev/null | head -n 2)" \
	"event,self,self_percent,total,total_percent,name,module,file,line,inlined
cycles,400,40.00,400,40.00,mean,/bin/heat,/src/grid.h,7,yes"
tap_is "callers, then callees" "$(view --function=relax)" "83.33% 50.00% 500 solve heat
16.67% 10.00% 100 main heat
66.67% 40.00% 400 mean (inlined) heat"
tap_is "a caller that a cut hides" "$(view --function=gemm | tail -n 1)" "16.67% 5.00% 50 [not recorded]"
tap_run pfmon --function=nonesuch --report "$profile"
tap_like "an unknown function fails, and the table is shown" "$status $stderr $(grep -c main <<<"$stdout")" \
	"^1 pfmon: no function like 'nonesuch' .* 1$"
tap_is "the original's rows stay those of the symbols" \
	"$(samples_in solve "$(pfmon --aggr --smpl-per-function --report "$profile")")" 600
tap_like "inlined functions are frames" "$(pfmon --format=folded --report "$profile" 2>/dev/null)" \
	'^heat;main;solve;solve;solve;relax 100$'

tap_is "without its source, a function has its lines' numbers" "$(view --annotate=solve)" \
	"0.00% 50.00% 12
10.00% 45.00% 22"
seq -f $'\tline %g\r' 23 >heat.c
touch -d 2027-01-01 heat.c
tap_is "a source that has moved here" "$(view --annotate=solve | sed -n '3,4p; 8p; 12,$p')" "11 line 11
0.00% 50.00% 12 line 12
...
10.00% 45.00% 22 line 22
23 line 23"
tap_like "and has changed" "$(pfmon --annotate=solve --report "$profile")" '^# heat.c has changed since'

pfmon --format=json --report "$profile" >again.json 2>/dev/null
tap_is "JSON keeps everything" \
	"$(jq -S 'del(.summary, .units[].counts[]["state", "causes"]) | .units[].samples |= sort' again.json)" \
	"$(jq -S 'del(.summary) | .units[].samples |= sort' "$profile")"
for rank in 0 1; do
	jq --argjson r $rank '.runs[0] += {id: "job\($r)", rank: $r} | .events[0].period += $r |
		if $r == 1 then del(.units[0]) | .summary.samples = 300 else . end' "$profile" >rank$rank.json
done
tap_is "ranks, whose periods pfmon has chosen apart" \
	"$(pfmon --by=rank --report rank?.json | grep ' on node7$' | grep -v '^#' | xargs)" \
	"76.92% 76.92% 1000 rank 0 on node7 23.08% 23.08% 300 rank 1 on node7"
jq '.inlinings[0].within = 1' "$profile" >bad.json
refused '"within" of inlinings\[0\] is out of range' --report bad.json
jq '.locations[0].inlined = 2' "$profile" >bad.json
refused '"inlined" of locations\[0\] is out of range' --report bad.json

# repeats NAME FILTER: three runs, of which the second thread's count varies a little.
repeats()
{
	for n in 1 2 3; do
		jq --argjson n $n "$2"' | .runs[0] += {id: "\($n)", repeat: $n} |
			.runs[0].real_ns += $n * 1e8 | .units[1].counts[0]["raw", "value"] += $n * 1000' \
			"$profile" >"$n.json"
	done
	pfmon --format=json --outfile="$1.json" --report [123].json 2>/dev/null
}
repeats before .
repeats after '.units[0].samples[0].count = 100 | .units[0].samples[2].count = 63 |
	.summary.samples = 703 | .units[0].counts[0]["raw", "value"] = 403000'
tap_run pfmon --report before.json
tap_is "repeats have their mean and spread" "$(grep -E '[0-9%] (cycles|seconds)$' <<<"$stdout" | xargs)" \
	"1002000 cycles # 1001000 1002000 1003000 0.10% cycles # 1.100000 1.200000 1.300000 8.33% seconds"
tap_is "a change, and the noise" \
	"$(pfmon --diff before.json after.json | grep -v '^#' | head -n 4 | sed -E 's/^ +//; s/ +/ /g')" \
	"1.200000 1.200000 +0.00% noise seconds
1002000 705000 -29.64% less cycles
400000 100000 -75.00% less mean
100000 103000 +3.00% noise solve"
tap_like "one run has no known noise" "$(pfmon --diff "$profile" after.json)" '\? +cycles$'
pfmon --format=svg --outfile=change.svg --diff before.json after.json
# frame NAME: its colour and title.
frame()
{
	xmllint --xpath "concat(//*[*[local-name()='text']='$1']/*/@fill, ' ', //*[*[local-name()='text']='$1']/*)" change.svg
}
tap_is "in a flame graph, less is blue" "$(frame mean)" \
	"#8e8ef8 mean: 400000 before, 100000 after (-75.00%) inlined in heat"
tap_like "and noise is grey" "$(frame '[cut]')" '^#d4d4d4 .*within the noise'

# changes BEFORE AFTER: the rows, with single blanks.
changes()
{
	pfmon --diff "$@" | grep -v '^#' | sed -E 's/^ +//; s/ +/ /g'
}

# merge NAME FILTER...: of the profile, as each filter changes it.
merge()
{
	local filter n=0

	for filter in "${@:2}"; do
		n=$((n + 1))
		jq ".runs[0].id = \"$n\" | $filter" "$profile" >"$1.part$n"
	done
	pfmon --format=json --outfile="$1" --report "$1".part* 2>/dev/null
}

# has_duration FILE BYTES: whether field 10 of its export to pprof has that varint.
has_duration()
{
	pfmon --format=pprof --report "$1" 2>/dev/null | gunzip | od -An -v -tx1 | tr -d '\n' | grep -c " 50 $2"
}

fast='.runs[0].rank = 1 | .events[0].period = 3000 | del(.units[1]) | .summary.samples = 700'
merge paces '.runs[0].rank = 0' "$fast"
merge reversed "$fast" '.runs[0].rank = 0'
tap_is "a merge keeps each run's period, and shows the mean" \
	"$(jq -c '[.events[0].period, .runs[].periods]' paces)" '[1824,[1000],[3000]]'
tap_is "samples weigh by their own period, in any order" "$(changes paces reversed | grep -E 'mean|gemm' | cut -d' ' -f1-4)" \
	"1600000 1600000 +0.00% noise
300000 300000 +0.00% noise"
pfmon --format=svg --outfile=change.svg --diff paces reversed
tap_like "in a flame graph too" "$(frame mean)" ' 1600000 before, 1600000 after'
tap_is "and CSV has it" "$(pfmon --format=csv --report paces 2>/dev/null | cut -d, -f2,8 | uniq | xargs)" \
	"rank,period 0,1000 1,3000"
jq '.runs[0].periods = [0]' paces >bad.json
refused '"periods" of runs\[0\] disagrees' --report bad.json

half='del(.units[0]) | .summary.samples = 300'
merge job '.runs[0] += {rank: 0, repeat: 1}' '.runs[0] += {rank: 0, repeat: 2, real_ns: 4e9}' \
	"$half | .runs[0] += {rank: 1, repeat: 1, real_ns: 2e9}" "$half | .runs[0] += {rank: 1, repeat: 2}"
merge once '.runs[0].rank = 0' "$half | .runs[0].rank = 1"
means="1300000 cycles # the counts are means of 2 runs: # 1300000 1300000 1300000 0.00% cycles"
means+=" # 2.000000 3.000000 4.000000 47.14% seconds"
tap_is "a repeat of a job has the sum of its ranks, and the longest time" \
	"$(pfmon --report job | grep -E '[0-9%] (cycles|seconds)$|means' | xargs)" "$means"
tap_is "so it is like the job without --runs" "$(changes once job | grep -E 'cycles|mean')" \
	"1300000 1300000 +0.00% ? cycles
400000 400000 +0.00% noise mean"
tap_is "and has each rank once" "$(pfmon --by=rank --report job | grep '% .* on node7$' | grep -v '^#' | xargs)" \
	"76.92% 76.92% 2000 rank 0 on node7 23.08% 23.08% 600 rank 1 on node7"
refused 'the same number of runs' --report job.part[123]
refused 'the same number of runs' --report job.part[34] once.part1
tap_is "beside a profile, counts are means too" \
	"$(pfmon --smpl-print-counts --format=folded --report job 2>&1 | grep -E '[0-9%] (cycles|seconds)$|means' | xargs)" "$means"
tap_is "pprof has the 6 s of all repeats" "$(has_duration job '80 f8 82 ad 16')" 1

jq 'del(.inlinings, .locations[].inlined)' "$profile" >flat.json
jq '(.locations[] | select(.symbol == "solve")) |= (del(.inlined) | .file = null)' "$profile" >bare.json
for other in flat.json bare.json; do
	tap_is "inlined code that $other cannot name is no change" "$(changes $other "$profile" | grep -E 'solve|mean|relax')" \
		"100000 100000 +0.00% noise relax
600000 600000 +0.00% noise solve"
done
tap_like "and a note says so" "$(pfmon --diff "$profile" flat.json)" '^# before: inlined code counts for'

for loss in samples periods throttles; do
	jq ".runs[0].lost.$loss = 300 | .units[0].samples[0].count = 100 | .summary.samples = 700" "$profile" >lossy.json
	tap_is "no verdict after lost $loss" "$(changes "$profile" lossy.json | grep mean)" "400000 100000 -75.00% ? mean"
done
pfmon --format=svg --outfile=change.svg --diff "$profile" lossy.json
tap_like "and no colour" "$(frame mean)" '^#d4d4d4 .*not judged'

# Each was saved by the first release, and beside it is what that printed of it.
for saved in "$here"/released/*.json; do
	tap_is "${saved##*/}, of the first release, reads as it did" "$(
		pfmon --smpl-print-counts --with-header --show-time --source-lines --report "$saved" 2>/dev/null
		pfmon --format=folded --report "$saved" 2>/dev/null
	)" "$(tail -n +2 "${saved%.json}.out")"
done
tap_like "and is regrouped" "$(pfmon --by=line --report "$here/released/chains.json")" \
	'^ +97.56% +97.56% +40 .*burn.h:12 +sixty$'

# These are holes, which take no room and would take long to read.
printf '{"traceEvents": [' >foreign.json
truncate --size=1500M foreign.json
refused 'not a pfmon result' --report foreign.json
refused 'not a pfmon result' --report /dev/zero
refused 'not a pfmon result' --report <(yes '{"a":')
cp "$profile" huge.json
truncate --size=17G huge.json
refused 'too large: the limit for a file is 16 GiB' --report huge.json
{ head -c -2 "$profile" && printf '%5000000s}' ''; } >padded.json
tap_is "a large file is mapped, and reads the same" "$(pfmon --report padded.json)" "$(pfmon --report "$profile")"

refused "'lines' is not function, line" --by=lines true
refused 'neither --by nor --format' --function=f --format=csv true
refused 'can be regrouped later' --by=line --format=json true
refused 'goes with none that is given' -F99 --long-smpl-periods=1M true
refused 'repeats a command' --runs=2 --attach-task=1
refused 'needs two files' --diff before.json
refused 'counts and no profile' --by=line --report "$here/released/sets.json"
tap_done
