#!/bin/bash
# SPDX-License-Identifier: MIT
# The export to pprof's format, as Go's own pprof reads it.
. tests/pfmon/common.sh

jq '.runs[0].rank = 0' tests/pfmon/profile.json |
	"$programs/sanitized/pfmon" --format=pprof --outfile="$work/profile" --report - 2>/dev/null

pprof()
{
	HOME=$work GOCACHE=$work go tool pprof "$@" "$work/profile" 2>&1 | sed -E 's/^ +//; s/ +/ /g'
}

tap_is "self and total, in events" "$(pprof -top | sed -n '/^flat/,$p' | cut -d' ' -f1,4,6 | tail -n +2)" \
	"400000 400000 mean
300000 300000 void
200000 600000 relax
100000 850000 solve
0 950000 main"
tap_like "inlined frames are marked" "$(pprof -top)" ' mean \(inline\)$'
tap_like "lines, in samples" "$(pprof -top -lines -sample_index=samples)" '^100 .* 450 .* solve /src/heat.c:22$'
tap_like "threads are labels" "$(pprof -top -tagfocus=thread=8)" 'accounting for 300000, 30.00% of 1000000'
tap_like "so is rank 0" "$(pprof -top -tagfocus=rank=0)" 'accounting for 1000000, 100% '
tap_like "the notes are comments" "$(pprof -comments)" '^5.00% of the call chains are cut short'
tap_like "the period" "$(pprof -raw | xargs)" 'PeriodType: cycles count Period: 1000 '
tap_done
