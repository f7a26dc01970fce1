#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: processes.sh [all]
# Processes that come and go: while pfmon attaches, in numbers, and with ids that are used again.
# In the guest.
. tests/pfmon/common.sh

# noted WORDS: the number of children in the note that has them.
noted()
{
	awk -v words="child processes $1" '$0 ~ words { n = $2 } END { print n + 0 }' <<<"$stdout"
}

# Children are born for as long as the load waits: for the host to supply pfmon's code, and, if
# the machine has no other perf event, for a grace period of RCU.  Another run takes care of both.
cat "$(command -v pfmon)" >/dev/null
pfmon -e instructions --outfile=/dev/null sleep 1000 &
other=$!
await is_measuring $other
for how in --follow-all ${1:+'--follow-all --follow-exec=.'}; do
	# shellcheck disable=SC2086 # Each option is a word.
	number=20 attached server $how
	await grep -q ^children "$work/ready"
	born=$(awk '$1 == "children" { print $2 }' "$work/ready")
	known=$(($(count_of instructions "$stdout" | wc -l) - 1 + $(noted 'ran before')))
	unsure=$(noted 'began just')
	between "each child has a line or is told of ($how)" "$born" "$known" $((known + unsure))
	between "and few are in doubt" "$unsure" 0 3
done
kill $other
wait

# brood CHILDREN KIB OPTION: the mappings of each child would take 16 KiB.
brood()
{
	tap_run pfmon "$3" --aggr --long-smpl-periods=1M --outfile=/dev/null "$workload" brood "$1"
	between "memory does not follow the children that have ended ($3)" "${stdout#growth }" 0 "$2"
}

brood 60 400 --follow-pthread
[ $# -eq 0 ] || brood 300 2000 --follow-all

# From here on, ids go round between 300 and 311.
echo 312 >/proc/sys/kernel/pid_max
"$workload" use-ids 312

# pairs MICROSECONDS OPTION...
pairs()
{
	taskset -c 0 pfmon -e instructions --follow-all --format=json --outfile="$work/saved" "${@:2}" \
		"$workload" pairs "$1" 2>/dev/null
	tap_is "ids are used again (${*:2})" \
		"$? $(jq '[.units[].pid] | unique | length < 15' "$work/saved")" "0 true"
	tap_is "and each thread has its own count" "$(jq -c '.units[1:] |
		map([.pid == .tid, (.counts[0] | (.value / 1e5 | floor), .state)]) |
		group_by(.) | map([length] + .[0])' "$work/saved")" \
		'[[14,false,4,"exact"],[14,true,1,"exact"]]'
}

pairs 0 --long-smpl-periods=20k
tap_is "and its own samples" "$(jq '[.units[1:][] |
	select(([.samples[].count] | add // 0) - .counts[0].value / 2e4 | fabs < 3)] | length' "$work/saved")" 28
pairs 30000 --print-interval=10ms
tap_done
