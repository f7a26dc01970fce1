#!/bin/bash
# SPDX-License-Identifier: MIT
# sockets.sh [all]: energy, as root, on four CPUs in two sockets.  The emulator's packages draw
# 100 W and 120 W, and their counters move once in a millisecond.
. tests/pfmon/common.sh

pkg=power/energy-pkg/
# It keeps a CPU busy, and so the guest's time its own, for long enough to see a wrap of 160 ms.
busy=("$workload" plain 24000000)

# watts FILE: of the first event, for each socket, rounded to tens.
watts()
{
	jq -r '[.sockets[] | .counts[0] | .value / .enabled_ns * 1e8 | round * 10] | join(" ")' "$1"
}

# The numbers and blanks of a text, in a form to compare.
shape()
{
	sed -E 's/ +/ /g; s/(^| )[0-9]+\.[0-9]{6} /\1X /; s/(^| )[0-9]+ /\1N /' <<<"$1"
}

whose="# energy and uncore values are the whole socket's, whatever ran on it"
lines="SOCKET0 X $pkg Joules"$'\n'"SOCKET1 X $pkg Joules"

tap_run pfmon -e "$pkg,instructions" "$exact"
tap_is "a line for each socket follows the counts" "$status $(shape "$stdout")" \
	"0 N instructions"$'\n'"$lines"$'\n'"$whose"
tap_is "the count is as without them" "$(count_of instructions "$stdout")" 2000004

pfmon -e "$pkg" -e rapl::RAPL_ENERGY_PKG --print-interval=50ms --format=json \
	--outfile="$work/alone.json" "${busy[@]}" 2>/dev/null
tap_is "alone, each socket has its power" "$(watts "$work/alone.json")" "100 120"
tap_is "the run outlasts a wrap, and the intervals add up" "$(jq -c '. as $all | [.sockets[] |
	.socket as $n | .span_ns > 160e6 and .counts[0].state == "exact" and .counts[0].raw ==
	([$all.socket_intervals[] | select(.socket == $n).counts[0].raw] | add)]' \
	"$work/alone.json")" "[true,true]"
tap_is "a run has the machine's boot id" "$(jq -r '.runs[0].boot_id' "$work/alone.json")" \
	"$(</proc/sys/kernel/random/boot_id)"
tap_is "a check may open as many files as a run" \
	"$(prlimit --nofile=4: pfmon --check-events-only -e "$pkg" 2>&1)" "the events can be measured together"
if [ "${1-}" != all ]; then
	tap_done
	exit
fi

tap_run pfmon --report "$work/alone.json"
tap_is "a saved run is reported" "$(awk '$3 == "'$pkg'" { printf "%.3f\n", $2 }' <<<"$stdout")" \
	"$(jq '.sockets[].counts[0].value' "$work/alone.json" | awk '{ printf "%.3f\n", $1 }')"

tap_run pfmon -e "instructions,$pkg" --follow-all --outfile="$work/out" sh -c "$exact; $exact"
tap_is "no task's file has a socket's value" \
	"$(grep -l "$pkg" "$work"/out*) $(shape "$(<"$work/out")")" "$work/out $lines"$'\n'"$whose"

tap_run pfmon -e "instructions,$pkg" --system-wide --cpu-list=2,3 --format=csv "$exact"
tap_is "--cpu-list picks the sockets, each once" "$(cut -d, -f3,7,12,14- <<<"$stdout")" "\
cpu,event,status,unit,socket
2,instructions,exact,,
3,instructions,exact,,
,$pkg,exact,Joules,1"
tap_run pfmon -e "$pkg" --system-wide --aggregate-results -t 20ms
tap_is "sockets can be summed" "$(shape "$stdout")" "X $pkg Joules"$'\n'"$whose"

sleep 1000 &
tap_run pfmon -e "$pkg" --attach-task=$! -t 20ms --print-interval=1h --format=csv
kill $!
tap_is "attached, as a series" "$(cut -d, -f7,15,16 <<<"$stdout" | xargs)" \
	"event,socket,start_ns $pkg,0,0 $pkg,1,0"

tap_run pfmon -e "instructions,$pkg" --long-smpl-periods=100k "$exact"
tap_is "beside a profile they are on # lines" "$(shape "$(grep SOCKET <<<"$stdout" | cut -c3-)")" \
	"$lines"
tap_run pfmon -e "$pkg" --trigger-start-delay=1h "$exact"
tap_like "before the delay there is no value" "$stdout" "^SOCKET1 +never ran $pkg"

refused "counted but not sampled" -e "$pkg" --long-smpl-periods=1M "$exact"
refused "did you mean $pkg" -e energy-pgk "$exact"
refused "belong to no task" -e "$pkg" --follow-all "$exact"
tap_run setpriv --reuid=65534 --regid=65534 --clear-groups pfmon -e "$pkg" echo ran
tap_like "an ordinary user learns what is needed" "$status:$stdout:$stderr" \
	"^1::pfmon: .*CAP_PERFMON, or kernel.perf_event_paranoid"
tap_is "they are listed" "$(pfmon -L energy-pkg)" "$pkg"
tap_like "and described" "$(pfmon -i rapl::RAPL_ENERGY_PKG)" "^Desc +: Joules of a whole socket"

# What a kernel without perfmon lacks.
mount -t tmpfs none /sys/kernel/perfmon
refused "perfmon" -e instructions "$exact"
tap_run pfmon -e "$pkg" "$exact"
tap_is "they need no perfmon" "$status $(shape "$stdout")" "0 $lines"$'\n'"$whose"
umount /sys/kernel/perfmon
tap_done
