# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What pfmon's shell tests share.  They run from the top of the checkout.
. tests/tap.sh

programs=$PWD/build/tests/pfmon
workload=$programs/workload exact=$programs/exact
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0 stdout='' stderr=''
# Tasks that preempt each other swap the rests of their periods.  Under this, none is preempted.
unpreempted=(chrt --fifo 1)

# count_of EVENT TEXT: the counts on the event's lines.
count_of()
{
	awk -v event="$1" '!/^#/ && $2 == event { print $1 } /^CPU/ && $3 == event { print $2 }' <<<"$2"
}

# sizes TEXT: the counts of instructions, in hundreds of thousands.
sizes()
{
	count_of instructions "$1" | awk '{ print int($1 / 100000) }' | xargs
}

# samples_in FUNCTION TEXT: the samples in the function's rows of a histogram.
samples_in()
{
	awk -v name="$1" '!/^#/ { sub(/[+<].*/, "", $5); if ($5 == name) n += $1 }
		END { print n + 0 }' <<<"$2"
}

# between NAME VALUE LEAST MOST: the log keeps the value, to show how near a pass came to failing.
between()
{
	if awk -v x="$2" -v a="$3" -v b="$4" 'BEGIN { exit !(x ~ /^[0-9.]+$/ && x >= a && x <= b) }'; then
		tap_pass "$1"
		tap_note "$2 is between $3 and $4"
	else
		tap_fail "$1" "'$2' is not between $3 and $4" "$stdout" "$stderr"
	fi
}

# refused REGEX ARGUMENT...: pfmon fails, prints no result and names the cause.
refused()
{
	tap_run pfmon "${@:2}"
	tap_like "refuses ${*:2}" "$status:$stdout:$stderr" "^1::pfmon: .*$1"
}

# become_user ARGUMENT...: once root has prepared the guest, runs the script again as nobody.
become_user()
{
	rm -rf "$work"
	exec setpriv --reuid=65534 --regid=65534 --clear-groups "$0" "$@"
}

# await COMMAND...: until it succeeds.  The rig's time limit catches one that never does.
await()
{
	until "$@" 2>/dev/null; do
		sleep 0.02
	done
}

# is_measuring PID: that pfmon has started a context.
is_measuring()
{
	grep -qs '^pfm-status:.*[13579bdf]$' /proc/"$1"/fdinfo/*
}

# is_idle PID: that pfmon is done with starting contexts.
is_idle()
{
	! grep -qs '^State:.[RD]' /proc/"$1"/task/*/status
}

state_of()
{
	awk '/^State:/ { print $2 }' "/proc/$1/status"
}

# attached WORKLOAD OPTION...: measures one that waits for SIGUSR1, from before its work.  It has
# the library $deleted loaded, gets the argument $number and runs under $scheduler, if those are set.
attached()
{
	local target monitor

	rm -f "$work/ready"
	cp "$programs/libalpha.so" "$work"
	# shellcheck disable=SC2086 # It is a command with arguments.
	LD_PRELOAD=${deleted-} ${scheduler-} "$workload" "$1" "${number-0}" "$work" >"$work/ready" &
	target=$!
	await test -s "$work/ready"
	rm -f "${deleted-}"
	pfmon -e instructions --attach-task="$target" "${@:2}" >"$work/out" &
	monitor=$!
	await is_measuring "$monitor"
	await is_idle "$monitor"
	kill -USR1 "$target"
	wait "$monitor"
	status=$? stdout=$(<"$work/out")
}
