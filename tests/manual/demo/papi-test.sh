#!/bin/sh
# SPDX-License-Identifier: MIT
# What the demonstration shows is true.
. tests/tap.sh

# Prints the functions whose samples are their cycles over the period, to within one.
true_rows()
{
	echo "$stdout" | awk '$2 ~ /%$/ && $1 > 10 && ($1 - $3 / 100000) ^ 2 <= 1.2 { print $4 }' |
		sort | xargs
}

tap_run tests/manual/demo/run tests/manual/demo/papi.sh
tap_is 'it succeeds' "$status$stderr" 0
tap_like 'it uses the perfmon2 component' "$stdout" '^PAPI_TOT_CYC every 100000, .*perfmon2'
tap_is 'each function has the samples that its cycles earn' "$(true_rows)" \
	'multiply_matrices relax_grid sieve_primes sort_keys'
total=$(echo "$stdout" | awk '$2 ~ /%$/ { total += $1 } END { print total }')
tap_like 'every overflow is a sample in the profile' "$stdout" \
	"^$total overflows with vector 0x1; PAPI named the event in $total\$"
tap_like 'the trace has the register and the vector' "$stdout" \
	'^perfmon: overflow: tid=[0-9]+ set=0 pmds=0x20000 vector=0x1 notified$'
tap_is 'it leaves the trace off' "$(cat /sys/kernel/perfmon/debug)" 0
tap_note "$stdout"
tap_done
