#!/bin/sh
# SPDX-License-Identifier: MIT
# vector.sh PART...: with no setting, each generation of PAPI charges an overflow to its event.
# lib-unpatched looks the vector up among its register numbers; lib-passthrough does not.
. tests/legacy/papi-perfmon2/probe.sh

# EVENT:THRESHOLD:SAMPLES in a loop of 105,000 rounds.  No two events earn the same samples.
EVENTS='PAPI_TOT_CYC:20000:10 PAPI_TOT_INS:28000:7 PAPI_BR_INS:30000:3 PAPI_BR_TKN:42000:2'
ALL_OVERFLOW=40 SOME_OVERFLOW=168
if grep -q GenuineIntel /proc/cpuinfo; then
	EVENTS="$EVENTS PAPI_REF_CYC:38000:5"
	ALL_OVERFLOW=85 SOME_OVERFLOW=400
fi

# Core 2's events that the emulator leaves at zero.
IDLE_EVENTS='BR_MISSP_EXEC BR_BAC_MISSP_EXEC BR_CND_MISSP_EXEC BR_IND_EXEC BR_IND_MISSP_EXEC
	BR_RET_EXEC BR_RET_MISSP_EXEC BR_RET_BAC_MISSP_EXEC BR_CALL_EXEC BR_CALL_MISSP_EXEC
	BR_IND_CALL_EXEC BR_TKN_BUBBLE_1 BR_TKN_BUBBLE_2 L1I_READS L1I_MISSES ILD_STALL L1D_REPL
	L1D_M_REPL L1D_M_EVICT L1D_PEND_MISS LOAD_HIT_PRE'

# cases NAME COUNT FILTER CASES: each line of CASES is STEPS|EXPECTED, and takes a new event set.
# The sed script FILTER removes from the reports what cannot be predicted.
cases()
{
	# shellcheck disable=SC2046 # The steps are words.
	tap_run env LD_LIBRARY_PATH="build/papi/$library" build/tests/legacy/papi_probe \
		$(echo "$4" | sed 's/|.*/ sample renew/')
	verdict=$(echo "$stdout" | sed -E "$3" | CASES=$4 awk '
		BEGIN { split(ENVIRON["CASES"], cases, "\n") }
		{ split(cases[NR], parts, "|") }
		$0 == parts[2] { right++; next }
		{ print cases[NR] ", but got " $0 }
		END { print right + 0 " right" }')
	tap_is "$library: $1" "$status: $stderr$verdict" "0: $2 right"
}

# ordered_sets all|some: the ordered sets of 1 to 3 events, of which all overflow, or only some.
ordered_sets()
{
	awk -v which="$1" -v events="$EVENTS" '
		function extend(size, steps, samples, armed,    i, event) {
			if (armed && (armed == size) == (which == "all"))
				print "rounds 105000" steps "|samples" samples ", unclaimed 0"
			for (i = 1; size < 3 && i <= count; i++) {
				if (taken[i])
					continue
				split(list[i], event, ":")
				taken[i] = 1
				extend(size + 1, steps " add " event[1], samples " 0", armed)
				extend(size + 1, steps " add " event[1] " overflow " event[1] " " event[2],
				       samples " " event[3], armed + 1)
				taken[i] = 0
			}
		}
		BEGIN { count = split(events, list); extend(0, "", "", 0) }'
}

orders()
{
	cases "all $ALL_OVERFLOW ordered sets of 1 to 3 overflowing events" $ALL_OVERFLOW \
		's/, vectors.*//' "$(ordered_sets all)"
}

mixed_orders()
{
	cases "all $SOME_OVERFLOW ordered sets in which some events only count" $SOME_OVERFLOW \
		's/, vectors.*//' "$(ordered_sets some)"
}

together()
{
	# No wrap of these comes within the skid of another's.
	branches='add PAPI_BR_INS overflow PAPI_BR_INS 73000'

	cases 'events that wrap together share a vector' 5 '' "rounds 525000 \
$CYCLES $INSTRUCTIONS|samples 10 10, unclaimed 0, vectors 0x3:10
$INSTRUCTIONS $CYCLES|samples 10 10, unclaimed 0, vectors 0x3:10
add PAPI_BR_INS $CYCLES $INSTRUCTIONS|samples 0 10 10, unclaimed 0, vectors 0x6:10
$CYCLES add PAPI_BR_INS $INSTRUCTIONS|samples 10 0 10, unclaimed 0, vectors 0x5:10
$CYCLES $branches $INSTRUCTIONS|samples 10 7 10, unclaimed 0, vectors 0x2:7 0x5:10"
}

# 24 events, which PAPI writes in two calls.  The branches take each position in turn, and alone
# overflow.  The fixed counters, whose numbers are also positions, come at position $1.
moving_branches()
{
	awk -v fixed="$1" -v idle="$IDLE_EVENTS" 'BEGIN {
		split(idle, names)
		for (position = 0; position < 24; position++) {
			steps = "rounds 1000000 share"
			for (i = others = used = 0; i < 24; i++) {
				if (i == position)
					name = "PAPI_BR_INS"
				else if (others++ == fixed)
					name = "PAPI_TOT_CYC"
				else
					name = others == fixed + 2 ? "PAPI_TOT_INS" : names[++used]
				steps = steps " add " name
			}
			printf "%s overflow PAPI_BR_INS 20000|unclaimed 0, vectors %#x\n", steps, 2 ^ position
		}
	}'
}

# On Core 2.  How many samples a set earns depends on its turns, so only the vectors are compared.
many()
{
	vectors='s/^[^,]*, //; s/:[0-9]+//g'
	# shellcheck disable=SC2086 # The names are words.
	idle=$(printf 'add %s ' $IDLE_EVENTS)
	instructions='add PAPI_TOT_INS overflow PAPI_TOT_INS 33333'
	ends='unclaimed 0, vectors 0x1 0x400000 0x800000'

	cases '24 events, with the fixed counters first' 24 "$vectors" "$(moving_branches 0)"
	cases '24 events, with the fixed counters last' 24 "$vectors" "$(moving_branches 21)"
	cases '24 events, of which three overflow' 2 "$vectors" \
		"rounds 5000000 share $CYCLES $idle $instructions $BRANCHES|$ends
		 share $BRANCHES $idle $CYCLES $instructions|$ends"
}

# PAPI keeps its array of registers from one run to the next, with what the kernel stored in it.
reuse()
{
	short='rounds 525000'
	off='overflow PAPI_TOT_CYC 0 overflow PAPI_BR_INS 0'

	probe "$library: profil after overflow, on the first event" \
		"$short $CYCLES $BRANCHES sample $off profil PAPI_TOT_CYC 20001 buckets" 'buckets 52'
	probe "$library: profil after overflow, on the second" \
		"$short $CYCLES $BRANCHES sample $off profil PAPI_BR_INS 20001 buckets" 'buckets 26'
	probe "$library: counts after overflow" \
		"$short $CYCLES $BRANCHES sample $off count" 'counts 1050000 525000'
	probe "$library: the overflow moves to the other event" \
		"$short $CYCLES $BRANCHES sample $off overflow PAPI_BR_INS 70000 sample" \
		'samples 0 7, unclaimed 0, vectors 0x2:7'
	probe "$library: a reset writes the registers of a running set" \
		"$short reset $CYCLES $BRANCHES sample" 'samples 10 7, unclaimed 0, vectors 0x1:10 0x2:7'
}

for library in lib-unpatched lib-passthrough; do
	for part; do
		"$part"
	done
done
tap_is 'the kernel has no warning to give' "$(dmesg | grep 'perfmon: papi_probe')" ''
tap_done
