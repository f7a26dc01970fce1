#!/bin/sh
# SPDX-License-Identifier: MIT
# valgrind-test.sh CHECK...: programs under memcheck, with no suppressions at all.
# The counts include valgrind's own work, so they have only lower bounds.
set -u
. tests/tap.sh

examples=build/tests/library
log=$(mktemp)

# memcheck NAME COMMAND...: it succeeds, and valgrind says nothing.  Not -q, which hides warnings.
memcheck()
{
	name=$1
	shift
	tap_run valgrind --log-file="$log" --default-suppressions=no --leak-check=full \
		--read-inline-info=no "$@"
	tap_is "$name: memcheck has no report" "$status $(sed -E 's/^(==|--)[0-9]+(==|--) *//
		1,/^Parent PID/d; /^(HEAP|LEAK) SUMMARY/,/^$/d; /^(All heap blocks|For lists of|$)/d' "$log")" \
		'0 ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 0 from 0)'
}

check_count()
{
	memcheck count $examples/count cycles,branches,branches,branches,branches,branches,branches
	# Valgrind calls every CPU Intel's.  On AMD's, Intel's code for cycles counts nothing.
	tap_like "count has the real CPU's codes" "$stdout" '^ +[1-9][0-9]{6,} cycles \(scaled'
}

check_sample()
{
	memcheck sample $examples/sample
	tap_like "sample gets samples in both phases" "$stdout" '^[1-9][0-9]+ and [1-9][0-9]* samples'
}

check_peek()
{
	memcheck peek $examples/peek
	tap_like "peek reads without RDPMC" "$stdout" '^300 rounds: [1-9][0-9]{2,} branches$'
}

check_papi()
{
	memcheck PAPI build/tests/papi/papi_example
	tap_like "PAPI counts and samples" "$(echo "$stdout" | xargs)" \
		'^PAPI_TOT_CYC: [1-9][0-9]{7,} events, [1-9][0-9]+ samples PAPI_BR_INS: [1-9][0-9]{7,} events, [1-9][0-9]+ samples$'
}

check_tour()
{
	memcheck "PAPI's tour" build/tests/papi/tour
	tap_is "it overflows, profiles, multiplexes and inherits" "$stdout" 'done'
}

# On skylake.
check_names()
{
	tap_run valgrind -q $examples/count BR_INST_RETIRED:NOT_TAKEN
	tap_like "a model's own event is refused with the remedy" "$status $stderr" \
		'^1 count: .*valgrind hides.*LIBPFM_FORCE_PMU'
	export LIBPFM_FORCE_PMU=skl
	memcheck "the remedy" $examples/count BR_INST_RETIRED:NOT_TAKEN
	unset LIBPFM_FORCE_PMU
	tap_like "the remedy works" "$stdout" '^ +[1-9][0-9]* BR_INST_RETIRED:NOT_TAKEN$'
}

for check; do
	"check_$check"
done
tap_done
