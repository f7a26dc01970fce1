#!/bin/bash
# SPDX-License-Identifier: MIT
# A signal reaches the command once, however it is sent, and there are results.  In the guest.
# shellcheck disable=SC2016
. tests/pfmon/common.sh

mkfifo "$work/input"

# start SIGNAL COMMAND...: as a job of its own, around a listener for the signal.
start()
{
	rm -f "$work/out"
	env --default-signal setsid "${@:2}" "$workload" listener "$(kill -l "$1")" \
		<"$work/input" >"$work/out" &
	job=$!
	exec 3>"$work/input"
	await grep -q ready "$work/out"
	listener=$(awk '{ print $2 }' "$work/out")
}

has_handled_its_signals()
{
	! grep -qE '^ShdPnd:.*[1-9a-f]' "/proc/$1/status" && grep -q poll /proc/"$1"/task/*/wchan
}

# arrives NAME TIMES
arrives()
{
	await has_handled_its_signals "$job"
	exec 3>&-
	wait "$job"
	tap_is "$1" "$? $(grep arrivals "$work/out") $(sizes "$(<"$work/out")")" "0 arrivals $2 11"
}

counted=(pfmon -e instructions)

# Real-time signals queue, so that a second copy cannot hide in the first.
for signal in TERM XCPU ALRM RTMIN+1; do
	start $signal "${counted[@]}"
	kill -s $signal -- "-$job"
	arrives "SIG$signal to the group" 1
done
for signal in XCPU USR2 RTMIN+1; do
	start $signal "${counted[@]}"
	kill -s $signal "$job"
	arrives "SIG$signal to pfmon alone" 1
done

start RTMIN+1 "${counted[@]}" --follow-exec=workload --aggr --long-smpl-periods=1M --smpl-print-counts
kill -s RTMIN+1 -- "-$job"
arrives "to the group of a traced command" 1

start RTMIN+1 "${counted[@]}"
# shellcheck disable=SC2046
kill -s RTMIN+1 "$job" $(cat /proc/"$job"/task/*/children)
arrives "to each process of the job in turn" 1

start TERM "${counted[@]}"
kill "$job" "-$job"
arrives "to pfmon and then the group, as timeout does" 1
tap_is "which is not a second request to end" "$(grep -c '^#' "$work/out")" 0

start RTMIN+1 "${counted[@]}"
kill -s RTMIN+1 -- "-$job"
kill -s RTMIN+1 -- "-$job"
arrives "two are two" 2

start RTMIN+1 "${counted[@]}"
# shellcheck disable=SC2046
kill -s RTMIN+1 $(grep -ls '^pfmon' /proc/[0-9]*/{comm,cmdline} | cut -d/ -f3 | sort -u)
arrives "to whatever is called pfmon" 1

start RTMIN+1 pfmon -e instructions --trigger-start-delay=0 setsid
kill -s RTMIN+1 -- "-$job"
await has_handled_its_signals "$job"
exec 3>&-
wait "$job"
tap_like "to a group that the command has left" "$(<"$work/out")" '^arrivals 1$'

ulimit -c 0
start USR1 "${counted[@]}"
kill -s XCPU -- "-$job"
wait "$job" 2>/dev/null
tap_is "a signal that kills the command leaves results" "$? $(sizes "$(<"$work/out")")" "152 11"
tap_is "and no process" "$(test -e "/proc/$listener" && echo command; grep -ls witness /proc/[0-9]*/comm)" ""
exec 3>&-

pfmon -e instructions --attach-task=$$ >"$work/out" &
await is_measuring $!
kill -s XCPU $!
wait $!
tap_like "with no command, it ends the measurement" "$? $(head -n 1 "$work/out")" '^0 [0-9]+ instructions$'
tap_done
