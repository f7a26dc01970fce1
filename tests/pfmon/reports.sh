#!/bin/bash
# SPDX-License-Identifier: MIT
# Every report, from saved results, under the sanitizers.
. tests/pfmon/common.sh

PATH=$programs/sanitized:$PATH
saved=$PWD/tests/pfmon/saved.json
cd "$work" || exit

rows()
{
	pfmon "$@" --report "$saved" | grep -v '^#'
}

text=$(pfmon --smpl-print-counts --report "$saved")
tap_is "counts" "$(head -n 3 <<<"$text")" "   428000 cycles
  1204332 branches
never ran loads"
tap_like "a scaled count says so" "$text" '^# branches is scaled from 903249: it ran 75.00% of'
tap_like "losses are stated" "$text" '^# 7 samples were lost .*--overflow-block'
tap_like "so is the share without symbols" "$text" \
	'^# 10.00% of the samples have no symbol, most of them in /lib/libz.so.1; install'
tap_like "and that of cut chains" "$text" '^# 10.00% of the call chains .*-fno-omit-frame-pointer'
tap_is "rows by address" "$(rows --smpl-show-top=2)" \
	"          50  50.00%  50.00% 0x0000000000401130 solve+0x20</home/zoë/app>
          25  25.00%  75.00% 0x0000000000401134 solve+0x24</home/zoë/app>"
tap_is "rows by function, with the hottest line" \
	"$(rows --smpl-per-f --source-lines --smpl-cum-threshold=75%)" \
	"          75  75.00%  75.00% 0x0000000000401110 solve</home/zoë/app> app.c:20"
for style in us:1,204,332 eu:1.204.332 hex:0x000000000012606c; do
	tap_like "--${style%:*}-counter-format" "$(rows --smpl-print "--${style%:*}-c")" \
		"^ *${style#*:} branches$"
done
tap_is "--show-time" "$(rows --show-time | tail -n 1)" \
	"real 1h02m03.004s user 0h00m02.000s sys 0h00m00.005s"
tap_like "--with-header" "$(pfmon --with-header --report "$saved")" '^# host: node7$'

tap_run pfmon --format=folded --report "$saved"
tap_is "folded stacks" "$stdout" 'app;[libz.so.1] 10
app;main;solve 75
app;main;solve;=f<a, "b">:&]]> 15'
tap_like "their quality goes to standard error" "$stderr" '^pfmon: 7 samples were lost'
tap_run pfmon --format=csv --report "$saved"
tap_is "CSV keeps text as text" "$(sed -n '1p; 4p' <<<"$stdout")" \
	"host,rank,cpu,pid,tid,command,event,period,samples,percent,address,symbol,offset,module,file,line
node7,0,,,,\"./app \"\"a,b\"\" <in\",cycles,1000,15,15.00,0x401200,\"'=f<a, \"\"b\"\">;&]]>\",0,/home/zoë/app,,"
tap_run pfmon --format=csv --smpl-print-counts --report "$saved"
tap_is "CSV counts" "$(grep -oE '(branches|loads),.*' <<<"$stdout")" "branches,u,1204332,903249,75.00,scaled,
loads,uk,,,0.00,never ran,"
for _ in 1 2; do
	tap_run pfmon --format=csv --append --outfile=log.csv --report "$saved"
done
tap_is "--append keeps one heading" "$(grep -c ^host log.csv) $(wc -l <log.csv)" "1 9"

tap_run pfmon --format=svg --outfile=graph.svg --report "$saved"
tap_ok "the flame graph is XML" xmllint --noout graph.svg
tap_is "its widths are the shares" \
	"$(xmllint --xpath 'string(//*[*[local-name()="text"]="solve"]/@width)' graph.svg)" 1058.40
tap_is "its names are text" \
	"$(xmllint --xpath 'string(//*[@data-size=15]/*[local-name()="text"])' graph.svg)" \
	'=f<a, "b">;&]]>'
tap_is "it fetches nothing" "$(grep -oE 'https?:[^"]*|href|url\(' graph.svg)" \
	http://www.w3.org/2000/svg

tap_run pfmon --format=json --outfile=again.json --report "$saved"
tap_is "JSON keeps everything" "$(jq -S 'del(.summary, .units[].counts[]["state", "causes"])' again.json)" \
	"$(jq -S 'del(.summary)' "$saved")"
tap_is "its summary" "$(jq -c '.summary | [.without_symbol, .cut_chains, .events[].value]' again.json)" \
	"[10,10,428000,1204332,null]"

for rank in 0 1 2 3; do
	jq --argjson r "$rank" '.runs[0] += {id: "job\($r)", rank: $r} | ([3, 3, 9, 3][$r]) as $n |
		.units[0].counts[1] += {raw: ($n * 300), value: ($n * 400)}' "$saved" >"rank$rank.json"
done
merged=$(pfmon --smpl-per-function --report rank?.json)
tap_like "merged counts" "$merged" '^ *7200 branches$'
tap_like "minimum, mean, maximum and outlier" "$merged" \
	'^# +1200 +1800 +3600 branches, rank 2 on node7 \(\+100.0%\)$'
tap_is "merged samples" "$(samples_in solve "$merged")" 300
tap_like "merged losses" "$merged" '^# 28 samples were lost'
tap_run pfmon --format=json --outfile=half.json --report rank[01].json
tap_is "a merged file merges again" \
	"$(pfmon --smpl-per-function --report half.json rank[23].json)" "$merged"
tap_is "a whole job lacks no rank" "$(grep -c missing <<<"$merged")" 0
tap_like "a missing rank is named" "$(pfmon --report rank[013].json)" '^# rank 2 is missing'
jq '.runs[0].job_size = 8' rank1.json >of8.json
tap_run pfmon --format=json --report of8.json rank3.json
tap_like "so are the first and the last, in every format" \
	"$(jq -r '.summary.notes[]' <<<"$stdout") $stderr" '^ranks 0, 2, 4-7 are missing'
tap_like "also of a lone file" "$(pfmon --report of8.json)" '^# ranks 0, 2-7 are missing'

# with_branches RANK RAW RUNNING ENABLED
with_branches()
{
	jq --argjson raw "$2" --argjson running "$3" --argjson enabled "$4" '.units[0].counts[1] = {
		raw: $raw, running_ns: $running, enabled_ns: $enabled,
		value: (if $running > 0 then $raw * $enabled / $running else null end) }' "rank$1.json"
}
with_branches 0 1000 10 100 >busy.json
with_branches 1 90 900 1000 >idle.json
with_branches 2 0 0 500 >never.json
tap_like "each rank is scaled, and then they are summed" "$(pfmon --report busy.json idle.json)" \
	'^ *10100 branches$'
tap_is "a sum that lacks a rank's count says so" \
	"$(pfmon --format=json --report busy.json idle.json never.json 2>/dev/null |
		jq -c '.summary.events[1] | [.value, .state, .causes]')" '[10100,"short",["unmeasured"]]'
jq -s '.[0].units += [.[1:][].units[] | .samples = []] | .[0]' busy.json idle.json never.json >threads.json
tap_like "threads too are scaled each, and one that had no turn is estimated" \
	"$(pfmon --aggr --smpl-print-counts --report threads.json)" '^ *14691 branches$'
refused 'would count twice' --report half.json rank1.json
jq '.locations[4].address = "0x7f1111111000"' rank1.json >moved.json
tap_like "unnamed code merges wherever it was loaded" "$(pfmon --report rank0.json moved.json)" \
	'^ +20 .* \[unknown\]\+0x1000</lib/libz.so.1>$'

# edited FILTER OPTION...: the report on the saved result after that change.
edited()
{
	jq "$1" "$saved" | pfmon "${@:2}" --report - 2>&1
}
tap_is "two functions of one name stay apart" \
	"$(edited '.locations[2].file_address = "0x5024"' --smpl-per-f | awk '/ solve</ { print $1 }' | xargs)" \
	"50 25"
tap_like "a chain that ends in unnamed code of the C library is in doubt" \
	"$(edited '.locations[0] += {symbol: null, module: "/lib/libc.so.6"}')" \
	'^# 90.00% of the call chains end in the C library'
tap_like "a count without causes has those of its run" \
	"$(edited '.runs[0].lost.throttles = 1' --format=csv --smpl-print-counts)" ',75.00,short,throttled$'
tap_like "an unknown cause is still one" \
	"$(edited '.units[0].counts[0].causes = ["new"]' --smpl-print-counts)" '^# cycles is short: '
tap_like "lines that were not recorded" "$(edited '.locations[].file = null' --source-lines)" \
	'^pfmon: there are no source lines'
tap_like "callers that were not" "$(edited '.call_chains = false' --format=folded)" \
	'^pfmon: these results hold no callers'

resaved()
{
	tap_is "saved again $1" "$(pfmon --smpl-print-counts --report -)" "$text"
}
resaved "with a byte-order mark" < <(printf '\xef\xbb\xbf' && cat "$saved")
resaved "with CRLF" < <(sed 's/$/\r/' "$saved")
resaved "in UTF-16" < <(iconv -f UTF-8 -t UTF-16 "$saved")
resaved "sorted, in ASCII, on a line" < <(jq -Sac . "$saved")
resaved "with numbers as reals" < <(sed 's/"count": 50/"count": 5.0e1/' "$saved")
resaved "without nulls and optional keys" < <(jq 'del(.. | nulls, .file_address?)' "$saved" |
	jq '.locations[4].file_address = "0x1000"')

damaged()
{
	jq "$1" "$saved" >bad.json
	tap_run pfmon --report rank0.json bad.json
	tap_like "refuses $1" "$status:$stdout:$stderr" "^1::pfmon: bad.json: .*$2"
}
damaged '.format = "perf"' 'not a pfmon result'
damaged '.version = 2' 'has version 2'
damaged 'del(.runs)' '"runs" is missing'
damaged '.units[0].samples[0].stack = [5]' '"stack" of units\[0\] is out of range'
damaged '.units[0].samples[0].count = -1' 'not a whole number'
damaged '.units[0].counts[0].value = 1' 'does not follow'
damaged 'del(.units[0].samples[1])' 'not the sum'
damaged '.events[0].period = 5' 'cannot merge cycles'
damaged '.events[1].set = 0' 'cannot merge branches in set 0'
damaged '.intervals = [.units[0] + {start_ns: 5, end_ns: 5}]' '"start_ns" of intervals.0. is out of range'
damaged '.units[0].counts[0].causes = [1]' 'other than a string'
damaged '.events[0].name = ""' 'is empty'
{ echo "the command's output" && cat "$saved"; } >mixed.json
refused 'other output is mixed in' --report mixed.json
head -c 900 "$saved" >short.json
refused 'cut short at line' --report short.json
refused 'the file is empty' --report /dev/null
refused 'not a pfmon result' --report "$exact"
refused 'cannot read none.json: No such file' --report none.json

echo earlier >kept
tap_run bash -c 'trap "" XFSZ; ulimit -f 1; exec pfmon "$@"' - --format=svg --outfile=kept \
	--report "$saved"
tap_is "a failed write keeps the earlier result" "$status $(cat kept*)" "1 earlier"
tap_run bash -c 'ulimit -c 0 -f 1; pfmon "$@"; :' - --format=svg --outfile=kept --report "$saved"
tap_is "so does death in mid-write" "$(cat kept)" earlier
refused 'No space left' --outfile=/dev/full --report "$saved"
ln -s kept link
pfmon --outfile=link --report "$saved"
tap_is "a link is followed" "$(readlink link) $(samples_in solve "$(<kept)")" "kept 75"
SLURM_PROCID=5 pfmon --outfile=out.%r.%h.%% --report "$saved"
tap_ok "names hold the rank and host" test -s "out.5.$(uname -n).%"
PMI_RANK=3 tap_run pfmon --outfile=shared --report "$saved"
tap_is "ranks never share a file" "$(echo shared*)" shared.rank3
PMI_RANK=3 tap_run pfmon --outfile=pid.%p --report "$saved"
tap_like "nor do equal process ids on two hosts" "$(echo pid.*)" '^pid\.[0-9]+\.rank3$'
tap_done
