#!/bin/sh
# SPDX-License-Identifier: MIT
# pfdbg on a CPU that has no counters.
. tests/tap.sh
. tests/pfdbg/costs.sh

cause=$(sed 's/^unavailable: //' /sys/kernel/perfmon/state)
tap_run pfdbg --why
tap_is 'the answer quotes the kernel' "$status ${stdout%%\";*}" "1 no PMU: the kernel says \"$cause"
tap_like 'and has the remedy' "$stdout" 'have the host expose its PMU'
tap_run build/tests/pfdbg/provoke software
tap_like 'a software sampler is no fault' "$status $(echo "$stdout" | paste -s)" \
	'^0 note: no PMU: .* it counts page-faults in software.* no cause found'
tap_run build/tests/pfdbg/provoke core_event_refused
tap_like 'a refused hardware event is' "$status $(echo "$stdout" | paste -s)" \
	'^1 .*fd [0-9]+: no PMU: the context was refused a hardware event'
tap_run pfdbg --selftest
tap_is 'the self-test checks software events' "$status $(echo "$stdout" | tail -n 1)" \
	'2 2 ok, 0 failed, 0 off in both, 14 unchecked'
tap_is 'and quotes the kernel' "$(echo "$stdout" | sed -n 's/^The other checks need .*counters: //p')" \
	"$cause"
tap_like 'its costs are those of software events' "$stdout" '^Costs of software events'
costs_are_measured
tap_ok 'tracing still switches on' pfdbg --on
tap_done
