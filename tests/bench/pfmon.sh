#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon's fixed costs beside perf's, in a guest with one CPU.  Fails if a limit is passed.
set -euo pipefail

meter=$PWD/build/tests/bench/pfmon-cost
program=("$PWD/build/tests/pfmon/workload" plain 2000000)
events=instructions:u,cycles:u,branches:u
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure REGEX COMMAND...: sets $cost and $memory from the second run, when all files are cached.
# The output must match, which shows that the tool did its job.
measure()
{
	local result

	for _ in 1 2; do
		if ! result=$("$meter" "${@:2}" 2>log) || { [ -n "$1" ] && ! grep -Eq "$1" log; }; then
			echo "unexpected result from: ${*:2}" | cat - log >&2
			exit 1
		fi
	done
	read -r cost memory <<<"$result"
}

# row NAME PFMON PERF DIVISOR LIMIT
row()
{
	awk -v name="$1" -v a="$2" -v b="$3" -v unit="$4" -v limit="$5" 'BEGIN {
		over = limit != "-" && a > limit * b
		printf "%-36s %8.1f %8.1f %7.3f %6s%s\n", name, a / unit, b / unit, a / b, limit,
			over ? "  over the limit" : ""
		exit over
	}' || failed=1
}

failed=0
measure '' "${program[@]}"
alone=$cost
measure '^2[0-9]{6} instructions' pfmon -e "$events" "${program[@]}"
count=$((cost - alone)) count_memory=$memory
measure '[0-9] +instructions:u' perf stat -e "$events" "${program[@]}"
stat=$((cost - alone)) stat_memory=$memory
measure '^ +20 .* sixty<' pfmon -e instructions:u --long-smpl-periods=100000 --smpl-per-function \
	"${program[@]}"
profile=$((cost - alone)) profile_memory=$memory
measure '\(2[01] samples\)' perf record -e instructions:u -c 100000 "${program[@]}"
record=$((cost - alone)) record_memory=$memory
measure ' sixty\>' perf report --stdio -i perf.data

printf '\n%-36s %8s %8s %7s %6s\n' "pfmon beside $(perf version)" pfmon perf ratio limit
row "count, million instructions" "$count" "$stat" 1e6 0.25
row "profile, million instructions" "$profile" $((record + cost)) 1e6 0.25
row "count, peak MiB" "$count_memory" "$stat_memory" 1024 0.5
row "profile, peak MiB" "$profile_memory" $((record_memory > memory ? record_memory : memory)) 1024 -
exit "$failed"
