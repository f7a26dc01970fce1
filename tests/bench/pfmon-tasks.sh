#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: pfmon-tasks.sh [round-trip|thread|fork]...
# What pfmon and perf record add to each, in a guest with one CPU.  Fails if a limit is passed.
set -euo pipefail
. tests/bench/pfmon-common.sh

cp "$top/build/tests/bench/tasks" .
pfmon=(pfmon -e instructions:u --long-smpl-periods=1000000 --follow-all)
# At its cheapest: with no pass over its file for build ids, and no thread that watches for BPF.
perf=(perf record -o perf.data -e instructions:u -c 1000000 --no-buildid --no-bpf-event)
declare -A title=([round-trip]='round trip' [thread]="thread's life" [fork]=fork)
declare -A times=([round-trip]=10000 [thread]=1000 [fork]=1000)

# each REGEX [TOOL...]: sets $each to the cost of one $operation: all that the guest runs while the
# program does it, the tool included.  It is the difference between a long run and a short one.
# $to_the_end is the same until the tool has ended, and so has pfmon's report.
each()
{
	local n=${times[$operation]} short short_to_the_end

	measure_once "$1" "${@:2}" ./tasks "$operation" $((n / 10))
	short=$(sed -n 's/^meanwhile: //p' log) short_to_the_end=$cost
	measure_once "$1" "${@:2}" ./tasks "$operation" $((n / 10 + n))
	each=$((($(sed -n 's/^meanwhile: //p' log) - short) / n))
	to_the_end=$(((cost - short_to_the_end) / n))
}

# expect WHAT GOT LEAST
expect()
{
	((${2:-0} >= $3)) || { echo "$operation: only ${2:-0} $1, of $3" >&2 && exit 1; }
}

# beside_perf TITLE PERF-OPTION...: prints the row, for a cost of pfmon that is in $each.
beside_perf()
{
	local ours=$((each - alone)) with_report=$((to_the_end - alone_to_the_end))

	each 'Captured and wrote' "${perf[@]}" "${@:2}"
	expect "tasks seen by perf" \
		"$(perf report --stats -i perf.data | awk '$1 == "FORK" { print $3 }')" "$started"
	row "$1" "$ours" $((each - alone)) 1 1.1
	printf '%-36s %8d\n' "  with pfmon's report" "$with_report"
}

# Only so that the tools' files are cached.
measure_once '' "${pfmon[@]}" ./tasks thread 100
measure_once '' "${perf[@]}" ./tasks thread 100

heading "added instructions"
[ $# -gt 0 ] || set -- round-trip thread fork
for operation; do
	started=$((${times[$operation]} * 11 / 10))
	[ "$operation" != round-trip ] || started=1
	each ''
	alone=$each alone_to_the_end=$to_the_end

	each '^# lost samples: 0$' "${pfmon[@]}" --aggregate-results
	beside_perf "${title[$operation]}, sampling"

	each '^# lost samples in the whole run: 0$' "${pfmon[@]}" --smpl-print-counts
	expect "counts from pfmon" "$(grep -cE '^ +[1-9][0-9]* instructions:u ' log)" $((started + 1))
	beside_perf "${title[$operation]}, each one's count" -s
done
exit "$failed"
