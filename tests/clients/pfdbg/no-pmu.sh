#!/bin/sh
# SPDX-License-Identifier: MIT
# pfdbg on a CPU that has no counters.
. tests/tap.sh

cause=$(sed 's/^unavailable: //' /sys/kernel/perfmon/state)
tap_run pfdbg --why
tap_is 'the answer quotes the kernel' "$status ${stdout%%\";*}" "1 no PMU: the kernel says \"$cause"
tap_like 'and has the remedy' "$stdout" 'have the host expose its PMU'
tap_run pfdbg --selftest
tap_is 'so does the self-test' "$status $(echo "$stdout" | tail -n 1)" \
	"2 Nothing was tested: cannot use the counters: perfmon is unavailable: $cause"
tap_ok 'tracing still switches on' pfdbg --on
tap_done
