#!/bin/bash
# SPDX-License-Identifier: MIT
# The command behaves as it would without pfmon.  In the guest.
# shellcheck disable=SC2016
. tests/pfmon/common.sh

quiet=(pfmon --outfile=/dev/null)

tap_run "${quiet[@]}" sh -c 'cat; echo err >&2; exit 7' <<<in
tap_is "streams and status" "$status $stdout $stderr" "7 in err"
tap_run pfmon --no-cmd-output sh -c 'echo out; echo err >&2'
tap_like "--no-cmd-output" "$stderr$(xargs <<<"$stdout")" '^[0-9]+ UNHALTED_CORE_CYCLES$'
for format in json csv folded svg; do
	tap_run pfmon --format=$format --long-smpl-periods=1M sh -c "echo st''ep 500; $exact"
	tap_is "$format has standard output to itself" \
		"$(grep -c '^step' <<<"$stdout") $(grep -c '^step 500$' <<<"$stderr")" "0 1"
done
tap_run pfmon --format=json --outfile=/dev/stdout echo step
tap_is "also by name" "$(jq -r .format <<<"$stdout") $stderr" "pfmon step"
tap_run "${quiet[@]}" --format=json echo step
tap_is "but not if it goes elsewhere" "$stdout:$stderr" step:
tap_run pfmon /nowhere
tap_is "a missing command" "$status $stdout$stderr" \
	"127 pfmon: cannot run /nowhere: No such file or directory"
tap_run pfmon --system-wide --print-interval=100 --outfile="$work/log" /etc/passwd
tap_is "one that cannot run leaves no files" "$status $(ls "$work")" "126 "
tap_run xargs pfmon sh -c 'kill -SEGV $$' </dev/null
tap_like "death by a signal passes through" "$stderr" 'pfmon: terminated by signal 11'
tap_like "after the results" "$stdout" '^[0-9]+ UNHALTED'

state='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -Sn; ls /proc/self/fd'
ulimit -Sn 256
tap_is "signal state, limits and descriptors" \
	"$("${quiet[@]}" --follow-all --long-smpl-periods=1M sh -c "$state")" "$(sh -c "$state")"
tap_is "signals reach a traced command" \
	"$("${quiet[@]}" --follow-exec=sh sh -c 'trap "echo got" USR1; kill -USR1 $$')" got

# Starts pfmon on an endless command, and sets $monitor and $target.
endless()
{
	rm -f "$work/pid"
	env --default-signal pfmon "$@" sh -c "echo \$\$ >$work/pid; exec $workload forever" \
		>"$work/out" 2>&1 &
	monitor=$!
	await test -s "$work/pid"
	target=$(<"$work/pid")
	await grep -q workload "/proc/$target/comm"
	# The name changes before the tracer has let the exec go on.
	await grep -q libc "/proc/$target/maps"
}

for signal in INT:130 TERM:143; do
	endless
	kill "-${signal%:*}" "$monitor"
	wait "$monitor" 2>/dev/null
	tap_like "SIG${signal%:*} is passed on, and results are printed" "$? $(<"$work/out")" \
		"^${signal#*:} [0-9]+ UNHALTED"
done

endless env --ignore-signal=INT,TERM
kill -INT "$monitor"
kill -TERM "$monitor"
await grep -q 'waiting for the command' "$work/out"
kill -KILL "$target"
wait "$monitor" 2>/dev/null
tap_like "a second signal ends the measurement, which says so" "$(<"$work/out")" '^# a signal ended'

rm "$work/pid"
tap_run script -qec "exec pfmon sh -c 'echo >$work/pid; exec $workload forever'" /dev/null \
	< <(await test -s "$work/pid" && printf '\003')
tap_like "Ctrl-C at a terminal" "$status $stdout" '^130 (\^C)?[0-9]+ UNHALTED'

endless --follow-exec=workload
kill -STOP "$target"
await grep -q '^State:.[tT]' "/proc/$target/status"
sleep 0.1
tap_like "job control stops a traced command" "$(state_of "$target")" '^[tT]$'
kill -CONT "$target"
await grep -q '^State:.R' "/proc/$target/status"
kill "$target"
wait "$monitor" 2>/dev/null

endless --follow-all --long-smpl-periods=10k --overflow-block --smpl-entries=1
kill -STOP "$monitor"
await grep -q '^State:.[SD]' "/proc/$target/status"
{ kill -KILL "$monitor" && wait "$monitor"; } 2>/dev/null
sleep 0.05
tap_is "a blocked target runs on when pfmon is killed" "$(state_of "$target")" R
kill -KILL "$target"

tap_run pfmon -t0.05 sh -c 'sleep 0.5; echo finished; exit 4'
tap_like "after a time-out the command finishes" "$status $(xargs <<<"$stdout")" \
	'^4 [0-9]+ UNHALTED.* finished$'

mkdir "$work/disk"
mount -t tmpfs -o size=4k none "$work/disk"
echo earlier >"$work/disk/result"
tap_run pfmon --outfile="$work/disk/result" "$exact"
tap_like "a full disk keeps the earlier result" "$status $(cat "$work"/disk/*) $stderr" \
	'^1 earlier pfmon: cannot write .*No space left'
umount "$work/disk"
pfmon --system-wide --print-interval=5 2>"$work/out" </dev/null | head -n 1 >/dev/null
tap_like "a closed pipe ends the session" "${PIPESTATUS[0]} $(<"$work/out")" '^1 pfmon: cannot write'
tap_done
