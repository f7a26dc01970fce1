#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# Samples go to the right code.  In the guest.
. tests/pfmon/common.sh

# profile PERIOD ARGUMENT...
profile()
{
	tap_run pfmon -e instructions --smpl-per-function --long-smpl-periods="$1" "${@:2}"
}

# On one CPU, a thread that something else has interrupted goes on before any of the others.
profile 1e5 --format=json --outfile="$work/saved" taskset -c 1 "${unpreempted[@]}" "$workload" shares
tap_run pfmon --smpl-per-function --report "$work/saved"
# One more, if a period ends in the few instructions around a function's loop.
for share in sixty:600 thirty:300 alpha:100; do
	between "${share%:*} has its share, across threads and a reloaded library" \
		"$(samples_in "${share%:*}" "$stdout")" "${share#*:}" $((${share#*:} + 1))
done
profile 10k "$workload" swap 25
tap_is "libraries that take turns at one address" \
	"$status $(samples_in alpha "$stdout") $(samples_in gamma "$stdout")" "0 75 25"
profile 100k "${unpreempted[@]}" "$workload" family
tap_is "after fork and exec" "$(samples_in thirty "$stdout") $(samples_in sixty "$stdout")" "20 41"
profile 100k "${unpreempted[@]}" "$workload" thread-exec
tap_is "before and after a thread's exec" \
	"$(samples_in thirty "$stdout") $(samples_in sixty "$stdout")" "10 20"
profile 10k --first-thread "$workload" borrowed
tap_is "code that an unmeasured thread has mapped" "$(samples_in alpha "$stdout")" 100
profile 100k --trigger-start-delay=500ms -t100ms timeout 1 "$workload" forever
tap_like "or that was mapped before a start delay had passed" "$stdout" '^ +[0-9]+ 100.00% .* thirty<'

profile 100k --source-lines "$workload" mangled
tap_like "C++ names and source lines" "$stdout" \
	" 10 .* solver::Grid<double>::relax\(unsigned long\)<.*burn.h:$(grep -n __asm__ tests/pfmon/burn.h | cut -d: -f1)$"
profile 1009 "$workload" clocks 20000
tap_like "the vDSO" "$stdout" ' (__vdso_)?time<\[vdso\]>$'
profile 100k "$workload" generated
tap_like "generated code" "$stdout" '^ +20 .* \[unknown\]<\[anonymous\]>$'
profile 10007 -k --format=folded "$workload" calls 5000
tap_like "kernel frames, under their user caller" "$stdout" \
	';syscall;entry_SYSCALL_64[a-z_]*;do_syscall_64(;.*)? [0-9]+$'

cp "$programs/stripped" "$work/app"
profile 100k "$work/app" plain 2000000
tap_like "a stripped program" "$stdout" "^# 9.*% of the samples have no symbol, most of them in $work/app"
tap_run pfmon -e instructions --long-smpl-periods=100k --resolve "$work/app" plain 2000000
tap_is "its addresses are those that addr2line takes" \
	"$(addr2line -ife "$workload" "$(sed -n 's/.*\[unknown\]+\(0x[0-9a-f]*\)<.*/\1/p' <<<"$stdout" |
		head -n 1)" | grep -v : | xargs)" "burn sixty"
cp "$programs/libalpha.so" "$work/stripped.debug"
profile 100k "$work/app" plain 2000000
tap_like "another program's debug file is ignored" "$stdout" "^ +20 .* \[unknown\]<$work/app>"
cp "$programs/stripped.debug" "$work"
profile 100k --source-lines "$work/app" plain 2000000
tap_like "a debug file beside it" "$stdout" '^ +20 .* sixty<.*burn.h:[0-9]+$'
id=$(<"$programs/stripped.id")
mkdir -p "$work/debug/.build-id/${id:0:2}"
mv "$work/stripped.debug" "$work/debug/.build-id/${id:0:2}/${id:2}.debug"
profile 100k --debug-dir="$work/debug" "$work/app" plain 2000000
tap_is "a debug file by build id" "$(samples_in sixty "$stdout")" 20

odd=$work/$'a\xff\n<"b'
cp "$workload" "$odd"
profile 100k --format=json sh -c '"$0" plain 2000000; rm "$0"' "$odd"
tap_is "an odd name, deleted after its run" \
	"$(jq -r '[.locations[] | select(.symbol == "sixty").module][0]' <<<"$stdout")" \
	"$work"'/a\xff\x0a<"b'
cp "$workload" "$work/app"
profile 100k sh -c "$work/app plain 2000000; cat $exact >$work/app"
tap_like "an overwritten program gets no wrong names" "$stdout" "^# $work/app was deleted, replaced"
cp "$programs"/no-id/lib*.so "$work"
profile 10k "$workload" swap 10 "$work"
tap_is "libraries without a build id" "$(samples_in alpha "$stdout") $(samples_in gamma "$stdout")" "30 10"
profile 100k --first-thread "$workload" rewrite 2000000 "$work"
tap_like "one that is rewritten in place before pfmon looks" "$stdout" \
	"^ +20 .* \[unknown\]<$work/libalpha.so>"
profile 100k --format=json --outfile="$work/saved" "$programs/odd-symbol" plain 2000000
tap_is "odd bytes in a symbol" \
	"$(pfmon --format=folded --report "$work/saved" 2>/dev/null | grep ' 20$')" \
	'odd-symbol;a\xff\x1b:<&"é;burn 20'

profile 100k --format=folded "$workload" chain
tap_is "callers" "$(grep -o 'main;outer.*' <<<"$stdout")" "main;outer;inner;sixty;burn 30
main;outer;sixty;burn 10"
profile 100k --format=folded --call-chains=2 "$workload" chain
tap_like "a cut chain is marked" "$stdout" '^workload;\[cut\];inner;sixty;burn 30$'
tap_like "and noted" "$stderr" '% of the call chains are cut short'

profile 10k --smpl-entries=1 --format=json "$workload" unread 10000000
tap_is "samples and losses account for the count" \
	"$(jq '.runs[0].lost.samples as $lost | $lost > 500 and
		.summary.samples + $lost == (.summary.events[0].value / 10000 | floor)' <<<"$stdout")" true
profile 1000 --smpl-entries=1 --overflow-block "$exact"
tap_is "--overflow-block loses none" "$(samples_in _start "$stdout")" 2000
profile 50M "$workload" parade 3
tap_like "no samples is said" "$stdout" '^# no samples; use a shorter period'
profile 70k --smpl-periods-random=0xffff "$exact"
tap_like "so is work that fell between samples" "$stdout" '^# samples times period is [0-9.]+% short'

tap_run pfmon -e instructions,branches --long-smpl-periods=1M,100k --smpl-per-function "$exact"
tap_like "three columns for each event" "$stdout" '^ +2 100.00% 100.00% +10 100.00% 100.00% 0x'
tap_run pfmon -e instructions,branches --short-smpl-periods=1M --smpl-compact \
	--smpl-outfile="$work/samples" "$exact"
tap_is "the compact module" "$(awk '!/^#/ { print $1, $2 == $3, $7, $8, $10 }' "$work/samples")" \
	"0 1 1000000 0 499999
1 1 1000000 0 999999"
tap_run pfmon -e instructions --long-smpl-periods=1M --smpl-module=detailed --call-chains \
	"$workload" chain
tap_like "the detailed module" "$(tr '\n\t' '| ' <<<"$stdout")" \
	'^entry 0 PID:[0-9]+ .*LAST_VAL:1000000 SET:0 IIP:0x[0-9a-f]+ sixty\+[^|]*\| caller: inner\+'
tap_run pfmon -e instructions --long-smpl-periods=10k --smpl-periods-random=0xff:5 --smpl-compact \
	"$exact"
tap_is "random periods" "$(awk '!/^#/ { seen[$7]; bad += $7 < 10000 || $7 > 10255 }
	END { for (p in seen) n++; print (n > 50), bad }' <<<"$stdout")" "1 0"
tap_done
