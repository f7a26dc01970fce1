#!/bin/bash
# SPDX-License-Identifier: MIT
# Whatever name Debian's libpapi counts on the core PMU, ours counts the same.  In the guest.
. tests/tap.sh
named=build/tests/papi/named
table=$(pfmon -I | awk '/^Event table/ { print $4 }')
event=INST_RETIRED:ANY_P
[[ $table != amd* ]] || event=RETIRED_INSTRUCTIONS

names()
{
	printf '%s\n' {,perf::}{CYCLES,CPU-CYCLES,INSTRUCTIONS,BRANCHES,BRANCH-{INSTRUCTIONS,MISSES}} \
		perf::{CACHE-{REFERENCES,MISSES},{BUS,REF}-CYCLES,{STALLED,IDLE}-CYCLES-{FRONT,BACK}END} \
		PERF_COUNT_HW_{{,REF_}CPU_CYCLES,INSTRUCTIONS,BRANCH_INSTRUCTIONS,CACHE_MISSES} \
		perf::{L1-{D,I}CACHE,LLC,{D,I}TLB,BRANCH,NODE}-{LOADS,STORES,PREFETCHES} \
		{L1-{D,I}CACHE,LLC,{D,I}TLB,BRANCH,NODE}-{LOAD,STORE,PREFETCH}-MISSES \
		PERF_COUNT_HW_CACHE_{L1D,L1I,LL,DTLB,ITLB,BPU,NODE}{,:ACCESS,:WRITE:ACCESS} \
		{,perf_raw::,perf_event:::}r00c0 perf_raw::r00c0:u=1 perf::slots \
		{,perf_event:::}{"$event","$table::$event",perf::INSTRUCTIONS} \
		ix86arch::INSTRUCTION_RETIRED amd64_fam17h::RETIRED_INSTRUCTIONS \
		{"$event",perf::INSTRUCTIONS}:{u,u=1:k=0,u=1:h=1,c=1,i=1:c=2,pinned{,=0,=1},excl=1} \
		{"$event",perf::INSTRUCTIONS}:{period=1000000000,precise=0,mh=1,mg=0:mh=1}
}

debians=$(names | LD_LIBRARY_PATH='' $named)
tap_is "the peer is PAPI's own component" "$(head -n 1 <<<"$debians")" perf_event
counted=$(tail -n +2 <<<"$debians" | grep ' [0-9]*$')
echo "# it counts $(wc -l <<<"$counted") names, and fails on: $(sed -n 's/ failed$//p' <<<"$debians" | xargs)"
tap_ok "it counts many of the names" test "$(wc -l <<<"$counted")" -gt 60
tap_like "and sees the loop" "$counted" '^perf::INSTRUCTIONS 5$'

ours=$(cut -d' ' -f1 <<<"$counted" | $named)
tap_is "ours is perfmon" "$(head -n 1 <<<"$ours")" perfmon
# Linux gives this one a code that Intel does not list for Sapphire Rapids.
[ "$table" != spr ] || counted=$(sed -E 's/(BRANCH-LOADS|BPU:ACCESS) 0$/\1 1/' <<<"$counted")
tap_is "it counts each of them, and the same" "$(diff <(echo "$counted") <(tail -n +2 <<<"$ours"))" ""

tap_is "it takes perf's syntax too" \
	"$(printf '%s\n' cpu/event=0xc0,umask=0/u cpu/branches/ instructions:uD | $named | xargs)" \
	'perfmon cpu/event=0xc0,umask=0/u 5 cpu/branches/ 1 instructions:uD 5'
tap_like "and names the cause of a refusal" "$(PAPI_VERBOSE=1 $named 2>&1 <<<'{cycles,branches}')" \
	'a group in braces'
tap_done
