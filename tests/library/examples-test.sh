#!/bin/sh
# SPDX-License-Identifier: MIT
# The manual's examples.  The argument says what kind of guest this is: pmu, user or no-pmu.
set -u
. tests/tap.sh

examples=build/tests/library

# refused NAME REGEX COMMAND...
refused()
{
	name=$1 regex=$2
	shift 2
	tap_run "$@"
	tap_like "$name" "$status $stdout$stderr" "^1 count: $regex"
}

if [ "$1" = no-pmu ]; then
	refused "without a PMU the cause is given" \
		"cycles needs hardware counters: $(cut -d' ' -f2-4 /sys/kernel/perfmon/state)" \
		$examples/count cycles
	tap_like "software events count all the same" "$($examples/count task-clock)" \
		'^ +[0-9]{8} task-clock$'
	tap_done
	exit
fi

tap_run $examples/readme
tap_like "the README's program counts" "$status $(echo "$stdout" | xargs)" \
	'^0 hello that took [1-9][0-9]{2,} instructions$'
tap_run $examples/count
tap_like "count sees a million branches" "$status $stdout" '^ +100[0-9]{4} branches$'
tap_run $examples/count "$(yes branches | head -n 7 | paste -sd,)"
tap_like "count marks what is scaled" "$stdout" '^ +[0-9]+ branches \(scaled from [0-9]+% of'
refused "a misspelling draws the right name" '.*did you mean cycles' $examples/count cylces
tap_is "sample finds three quarters in the first phase" "$($examples/sample 2>&1)" \
	"30 and 10 samples, 0 missed"
tap_is "peek sees each extra round" \
	"$($examples/peek 2>&1 | awk 'NR > 1 { printf "%d ", $3 - last } { last = $3 }')" "100 100 "
tap_like "a CPU that libpfm4 does not know still counts" \
	"$(LIBPFM_FORCE_PMU=unknown $examples/count cycles,branches 2>&1)" '^ +100[0-9]{4} branches$'

if [ "$1" = user ]; then
	refused "counting the kernel is refused with the remedy" \
		'.*kernel.perf_event_paranoid is 2' $examples/count cycles:k
fi
tap_done
