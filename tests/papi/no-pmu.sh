#!/bin/sh
# SPDX-License-Identifier: MIT
# Without a PMU the component has the software events, and says why it has no others.
. tests/tap.sh

cause=$(sed 's/^unavailable: //' /sys/kernel/perfmon/state)
tap_run papi_component_avail
tap_ok "papi_component_avail gives the kernel's reason" \
	grep -qF "Software events only: $(printf %.60s "$cause")" <<END
$stdout
END
tap_is 'papi_native_avail lists the seven' \
	"$(papi_native_avail | sed -n 's/^| \([^ ]\+\) .*/\1/p' | xargs)" \
	'cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults'
tap_like 'papi_avail finds no preset' "$(papi_avail -a)" 'Of 0 available events'
tap_run env PAPI_VERBOSE=1 build/tests/papi/papi_example
tap_like 'the example fails, and can be told why' "$status $stderr" '^1 .*software events only.*PMU'
tap_done
