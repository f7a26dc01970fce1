#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: pfmon-tasks.sh [round-trip|thread|fork]...
# What pfmon and perf record add to each, in a guest with one CPU.  Fails if a limit is passed.
set -euo pipefail
. tests/bench/pfmon-common.sh

cp "$top/build/tests/bench/tasks" .
pfmon=(pfmon -e instructions:u --long-smpl-periods=1000000)
perf=(perf record -o perf.data -e instructions:u -c 1000000)
declare -A title=([round-trip]='round trip' [thread]="thread's life" [fork]=fork)
declare -A times=([round-trip]=10000 [thread]=1000 [fork]=1000)

# each REGEX [TOOL...]: sets $each to the cost of one $operation.  It is the difference between a
# long run and a short one, so it has all the work that grows with them, and no start-up.
each()
{
	local n=${times[$operation]} short

	measure_once "$1" "${@:2}" ./tasks "$operation" $((n / 10))
	short=$cost
	measure_once "$1" "${@:2}" ./tasks "$operation" $((n / 10 + n))
	each=$(((cost - short) / n))
}

# expect WHAT GOT LEAST
expect()
{
	((${2:-0} >= $3)) || { echo "$operation: only ${2:-0} $1, of $3" >&2 && exit 1; }
}

# beside_perf TITLE PERF-OPTION...: prints the row, for a cost of pfmon that is in $each.
beside_perf()
{
	local ours=$((each - alone))

	each 'Captured and wrote' "${perf[@]}" "${@:2}"
	expect "tasks seen by perf" \
		"$(perf report --stats -i perf.data | awk '$1 == "FORK" { print $3 }')" "$started"
	row "$1" "$ours" $((each - alone)) 1 1.1
	# At its end, perf record reads its file back to collect build ids.
	each 'Captured and wrote' "${perf[@]}" "${@:2}" --no-buildid
	row "  beside perf with --no-buildid" "$ours" $((each - alone)) 1 -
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
	alone=$each

	each '^# lost samples: 0$' "${pfmon[@]}"
	beside_perf "${title[$operation]}, sampling"

	each '^# lost samples in the whole run: 0$' "${pfmon[@]}" --follow-all --smpl-print-counts
	expect "counts from pfmon" "$(grep -cE '^ +[1-9][0-9]* instructions:u ' log)" $((started + 1))
	beside_perf "${title[$operation]}, each one's count" -s
done
exit "$failed"
