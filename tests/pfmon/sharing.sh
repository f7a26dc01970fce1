#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: sharing.sh [all]
# pfmon beside other users of the counters.  In a guest set up as a server, with two general ones.
. tests/pfmon/common.sh

if ((UID == 0)); then
	echo 0 >/proc/sys/kernel/perf_event_paranoid
	become_user "$@"
fi

program=$programs/papi-user
alone=$("$program")
tap_like "the program counts its region" "$alone" '^# PAPI: 500[0-9]{4} 250[0-9]{4}$'

# beside launched|attached OPTION...
beside()
{
	local target monitor

	if [ "$1" = launched ]; then
		tap_run pfmon "${@:2}" "$program"
		return
	fi
	rm -f "$work/own"
	"$program" wait <"$work/input" >"$work/own" &
	target=$!
	exec 3>"$work/input"
	await test -s "$work/own"
	pfmon "${@:2}" --attach-task="$target" >"$work/out" 3>&- &
	monitor=$!
	await is_measuring "$monitor"
	exec 3>&-
	wait "$monitor"
	status=$?
	wait "$target"
	stdout=$(cat "$work/own" "$work/out")
}

# stays_exact NAME
stays_exact()
{
	tap_is "$1" "$status $(grep PAPI: <<<"$stdout")" "0 $alone"
}

# share_of WORDS: the percentage that follows them in a note.
share_of()
{
	sed -n "s/^#.* $1 \([0-9.]*\)% of the time.*/\1/p" <<<"$stdout" | head -n 1
}

mkfifo "$work/input"
profile=(--long-smpl-periods=100k --smpl-per-function --smpl-print-counts)

# counting launched|attached OPTION
counting()
{
	local known

	beside "$1" -e branches "$2"
	stays_exact "$*, with counters for both: PAPI is exact"
	tap_is "and pfmon has no note" "$(grep -c 'scaled\|short' <<<"$stdout")" 0
	known=$(count_of branches "$stdout")
	between "and the whole count" "$known" 5000000 "${most[$1]}"

	beside "$1" -e branches,branches -e task-clock "$2"
	stays_exact "$*, with too few: PAPI is exact"
	between "pfmon scales" "$(count_of branches "$stdout" | head -n 1)" $((known * 7 / 10)) $((known * 11 / 10))
	between "and says for what share it ran" "$(share_of 'it ran')" 35 85
}

# sampling launched|attached
sampling()
{
	beside "$1" -e branches "${profile[@]}"
	stays_exact "$1, sampling, with counters for both: PAPI is exact"
	tap_is "and the profile whole" \
		"$(samples_in uncounted "$stdout") $(samples_in counted "$stdout") $(share_of 'sampled for')" \
		"25 25 "

	beside "$1" -e branches,branches "${profile[@]}"
	stays_exact "$1, sampling, with too few: PAPI is exact"
	tap_is "the profile lacks that region" "$(samples_in counted "$stdout")" 0
	between "and says for what share it was taken" "$(share_of 'sampled for')" 35 85
}

# A launch counts PAPI's start too.
declare -A most=([launched]=6000000 [attached]=5020000)
counting attached --follow-pthread
sampling launched
if [ "${1-}" = all ]; then
	counting launched --aggregate-results
	counting launched --follow-all
	counting attached --aggregate-results
	sampling attached
	beside launched --system-wide --aggr -e branches,branches "${profile[@]}"
	stays_exact "a system-wide profile yields"
	tap_like "and says so" "$stdout" '^# branches was sampled for [0-9.]+% of the time'
	beside launched --follow-exec=papi -e branches,branches
	stays_exact "as does a traced run"
	tap_like "which scales" "$stdout" '^# branches is scaled'
fi
beside launched --system-wide --aggr -e branches,branches
stays_exact "a system-wide run yields"
tap_like "and scales" "$stdout" '^# branches is scaled'

# twice OPTION...: two system-wide runs at once, on the CPU where 10 million instructions run.
twice()
{
	local run=(pfmon --system-wide --cpu-list=1 "$@")

	tap_run taskset -c 0 "${run[@]}" "${run[@]}" taskset -c 1 "$workload" plain 10000000
}

# This shell reads the inner run's result while the outer one still counts.
taskset -pc 0 $$ >/dev/null
twice -e branches
tap_is "two system-wide runs agree, and are exact" \
	"$status $(count_of branches "$stdout" | uniq | cut -c-2) $(wc -l <<<"$stdout")" "0 50 2"
twice -e branches "${profile[@]}"
tap_is "two profiles too" "$status $(samples_in sixty "$stdout")" "0 100"
twice -e branches,branches
tap_is "with too few counters they take turns" "$status $(grep -c scaled <<<"$stdout")" "0 4"
between "which share the events between them" \
	"$(awk '/scaled from/ { n += $6 } END { print int(n / 2) }' <<<"$stdout")" 5000000 5200000
between "and the inner one, which had no time alone, scales to all" \
	"$(count_of branches "$stdout" | head -n 1)" 4300000 5800000
tap_done
