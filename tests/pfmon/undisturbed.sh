#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: undisturbed.sh counting|sampling|lines|profiles...
# What a tracer would disturb works under pfmon.  In a guest set up as a server.
. tests/pfmon/common.sh

privileged=/tmp/privileged
if ((UID == 0)); then
	install -m 4755 /usr/bin/id $privileged
	become_user "$@"
fi

# suspended COMMAND...: Ctrl-Z and fg, around a pager.
suspended()
{
	local job pager

	rm -f "$work/out"
	set -m
	env --default-signal "$@" "$workload" pager >"$work/out" &
	job=$!
	set +m
	await grep -q ready "$work/out"
	pager=$(awk '{ print $2 }' "$work/out")
	kill -TSTP -- "-$job"
	await grep -q '^State:.T' "/proc/$job/status"
	await grep -q '^State:.T' "/proc/$pager/status"
	kill -CONT -- "-$job"
	wait -f "$job"
	status=$? stdout=$(<"$work/out")
}

# The sum of all lines, in hundreds of thousands.
total_size()
{
	count_of instructions "$stdout" | awk '{ n += $1 } END { print int(n / 100000) }'
}

mkfifo "$work/hold"
profile='--long-smpl-periods=1M --smpl-print-counts'
declare -A options=([counting]='' [sampling]=$profile [lines]=--follow-all
	[profiles]="--follow-all $profile")
for how; do
	# shellcheck disable=SC2206 # Each option is a word.
	measured=(pfmon -e instructions ${options[$how]})

	suspended "${measured[@]}" 2>/dev/null
	tap_is "Ctrl-Z and fg ($how)" "$status $(grep -c '^resumed' <<<"$stdout") $(total_size)" "0 1 21"

	tap_run "${measured[@]}" "$programs/leak"
	tap_like "LeakSanitizer finds its leak ($how)" "$status $(tail -n 1 <<<"$stderr")" \
		'^23 SUMMARY: LeakSanitizer: 77 byte'

	tap_run "${measured[@]}" strace -f -qq -e trace=exit "$exact"
	tap_like "strace traces ($how)" "$status $stderr" '^0 exit\(0\)'
	between "and both are counted" "$(total_size)" 21 50

	tap_run "${measured[@]}" "$workload" epoll
	tap_like "epoll_wait is not interrupted ($how)" "$status $(head -n 1 <<<"$stdout")" '^0 epoll_wait: 1$'

	tap_run "${measured[@]}" $privileged -u
	tap_like "a set-user-ID command keeps its privilege ($how)" "$status $(xargs <<<"$stdout")" \
		'^1 0 .* instructions is short: .*set-user-ID'
	tap_run "${measured[@]}" sh -c "$privileged -u; $exact; :"
	tap_like "as does a child, and the rest is counted" "$status $(total_size) $(xargs <<<"$stdout")" \
		'^1 2[1-4] 0 .* instructions is short: .*set-user-ID'
done

for how in --first-thread "--follow-fork $profile --trigger-start-delay=1ms -e branches"; do
	# shellcheck disable=SC2086
	tap_run pfmon -e instructions $how $privileged -u
	tap_is "nor is the exec itself traced ($how)" "$(head -n 1 <<<"$stdout")" 0
done

tap_run pfmon -e instructions --follow-pthread sh -c "cat $work/hold >/dev/null & exec $exact"
# The shell's part depends on the size of the environment.
tap_like "a daemon that is not followed is not waited for" "$status $(total_size)" '^0 2[1-4]$'
: >"$work/hold"
tap_done
