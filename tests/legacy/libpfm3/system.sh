#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: system.sh [--full-length]
# libpfm 3's examples that describe the PMU or monitor whole CPUs, on core2 with two CPUs.
# shellcheck disable=SC2016 # The dollars are awk's.
. tests/legacy/libpfm3/common.sh

example showevtinfo
shows 'it knows the events' '$1 == "Name" && $3 == "UNHALTED_CORE_CYCLES" { print $3 }' \
	UNHALTED_CORE_CYCLES
example check_events
shows 'it assigns the fixed counters' '/^PMD/ { print $1 }' 'PMD17 PMD16'
# libpfm 3's Core table claims more PMDs than it lists, and whichpmu then counts to 2^32 in search
# of the rest.  Its architectural table is sound.
LIBPFM_FORCE_PMU=63 example whichpmu
shows 'model, PMDs and PMCs' '/^(PMU model|available PM)/ { sub(/.*: /, ""); print }' \
	'Intel architectural PMU [ 0 1 16 17 18 ] [ 0 1 16 ]'
example showreginfo
shows 'the registers' '/^pm[cd][0-9]/ { print $1 } /registers$/ { print $1, $4 }' \
	'pmc0 pmc1 pmc16 pmc17 pmd0 pmd1 pmd16 pmd17 pmd18 4 5'

# Every round has a timer interrupt at least, and the total is the sum of the rounds.
ROUNDS='/^CPU/ {
		raw = substr($3, 5); delta = substr($4, 7); total[$2] += delta
		good += delta + 0 > 0 && total[$2] == raw + 0
	}
	END { print good }'
example syst
shows 'ten rounds of two counters' "$ROUNDS" 20
example syst_np
shows 'ten rounds of two counters' "$ROUNDS" 20
example syst_multi_np
shows 'twenty rounds on each CPU' '/^CPU/ && $3 > 0 { good[$1]++ }
	END { print good["CPU0"], good["CPU1"] }' '40 40'

example multiplex --system-wide --pin-cmd=0 --freq=100 "$SPIN"
shows 'both sets count' '$1 ~ /^00[01]$/ { print ($2 > 1e6) }' '1 1'

# It needs a terminal, and draws until a line is typed: here, after its first frame.
type_after_frame()
{
	timeout 60 sh -c 'until grep -qs idle /tmp/screen; do sleep 0.2; done'
	echo
}

taskset 2 sh -c 'while :; do :; done' &
spinner=$!
name=rtop status=0
type_after_frame | TERM=vt100 timeout 60 script -qefc "$EXAMPLES/rtop --outfile=/tmp/rtop" \
	/tmp/screen >/dev/null || status=$?
kill "$spinner"
tap_is 'rtop: succeeds' "$status" 0
# It expects a cycle per nanosecond, and the guest runs one in eight.
stdout=$(cat /tmp/rtop.cpu1)
shows 'user time on the busy CPU' '$1 == "0" { print ($2 > 5 && $2 < 14 && $3 < 1) }' 1
tap_done
