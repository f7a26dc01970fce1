#!/bin/sh
# SPDX-License-Identifier: MIT
# The manual's examples under seccomp filters that refuse perfmon's system calls, or perf's.
set -u
. tests/tap.sh

examples=build/tests/library
perf_event_open=298

for action in errno kill; do
	filtered="$examples/refuse $action 1000 1011"

	# shellcheck disable=SC2086
	tap_run env PFG_ENTRY=syscall $filtered $examples/count
	case $action in
	errno) tap_like "$action: the filter bites" "$status $stderr" '^1 .*Operation not permitted' ;;
	kill) tap_is "$action: the filter bites" "$(kill -l "$status")" SYS ;;
	esac

	tap_like "$action: count" "$($filtered $examples/count 2>&1)" '^ +100[0-9]{4} branches$'
	tap_is "$action: sample" "$($filtered $examples/sample 2>&1)" "30 and 10 samples, 0 missed"
	tap_is "$action: peek" "$($filtered $examples/peek 2>&1)" "$($examples/peek)"
	tap_like "$action: PAPI" "$($filtered build/tests/papi/papi_example 2>&1 | xargs)" \
		'^PAPI_TOT_CYC: 6[0-9]{7} events, 60 samples PAPI_BR_INS: 10[0-9]{6} events, 10 samples$'

	denied="$examples/refuse $action $perf_event_open $perf_event_open"
	for program in $examples/count build/tests/papi/papi_example; do
		# shellcheck disable=SC2086
		tap_run $denied "$program"
		tap_like "$action: without perf, ${program##*/} is told why" "$status $stdout$stderr" \
			'^1 [a-z_]+: .*seccomp.*perf_event_open'
	done
done
tap_done
