#!/bin/sh
# SPDX-License-Identifier: MIT
# Without a PMU the component is disabled, and says why.
. tests/tap.sh

tap_like "papi_component_avail gives the kernel's reason" "$(papi_component_avail)" \
	"Disabled: .*$(sed 's/^unavailable: //' /sys/kernel/perfmon/state)"
tap_run build/tests/component/papi_example
tap_like 'the example fails with that reason' "$status $stderr" '^1 .*PMU'
tap_done
