#!/bin/sh
# SPDX-License-Identifier: MIT
# The report judges rows at their limits, and refuses records that it cannot trust.
. tests/tap.sh

# report FORM RECORD...
report()
{
	form=$1
	shift
	printf '%s\n' 'machine m' "$@" | build/tests/bench/report "$form"
}

peer='read-3 peer instructions 1000 1000 0 2'

tap_run report tap "$peer" 'read-3 ours instructions 500 900 0 2'
tap_is "a row at its target passes" "$status $stdout" "0 ok 1 - m read-3: 500 against 1000
1..1"

tap_run report tap "$peer" 'read-3 ours instructions 501 501 0 2'
tap_like "one instruction more fails" "$status $stdout" '^1 not ok 1 .*, missed$'

tap_run report tap "$peer" 'read-3 ours instructions 100 100 0 3'
tap_like "one MSR write more fails" "$status $stdout" '^1 not ok 1 .*, more MSR writes$'

tap_run report tap "$peer" 'read-3 ours instructions 0 0 0 0'
tap_like "a cost of nothing fails" "$status $stdout" '^1 not ok 1 .*, no cost seen$'

switch='switch peer instructions 100 100 0 0'
tap_run report tap "$switch" 'switch ours instructions 105 105 0 0'
tap_like "a target out of reach is named" "$status $stdout" '^0 ok 1 .*, missed as known, and no worse$'
tap_like "and is not among those met" "$(report tables "$switch" 'switch ours instructions 105 105 0 0')" \
	'^0 of 1 targets met$'
tap_run report tap "$switch" 'switch ours instructions 106 106 0 0'
tap_like "its row may get no worse" "$status $stdout" '^1 not ok 1 .*, missed$'
tap_run report tap 'papi-init peer instructions 100 100 0 0' 'papi-init ours instructions 31 31 0 0'
tap_like "a miss on other machines excuses none here" "$status $stdout" '^1 not ok 1 .*, missed$'

tap_run report tables 'program-alone ours cycles 100 100 0 0' 'program-alone peer cycles 90 90 0 0' \
	'program-1e5 ours cycles 110 110 0 0' 'program-1e5 peer cycles 130 130 0 0'
tap_like "a program's own cost is subtracted, and cycles come without MSRs" "$stdout" \
	'10\^5 +10 +10 +- +40 +40 +- +0.250 '

tap_run report chart "$peer" 'read-3 ours instructions 250 250 0 0'
tap_like "a bar is as long as its ratio" "$stdout" "<rect x='250' y='70' width='110' "

tap_run report tables "$peer" "$peer"
tap_is "a repeated record is refused" "$status $stderr" \
	"1 report: m has two records of read-3 for peer"

tap_run report tables 'read-3 ours instructions 1'
tap_is "a short record is refused" "$status $stderr" \
	"1 report: not a record: read-3 ours instructions 1"

tap_run report tables 'program-1e5 ours cycles 110 110 0 0'
tap_is "a missing baseline is refused" "$status $stderr" \
	"1 report: program-1e5 needs program-alone too"

tap_done
