#!/bin/bash
# SPDX-License-Identifier: MIT
# In a guest without a PMU, pfmon measures time.
. tests/pfmon/common.sh

note='this measures time, in ns of %s-clock, and not cycles: .*PMU'
tap_run pfmon "$exact"
between "the default is task-clock" "$(count_of task-clock "$stdout")" 16000000 36000000
tap_like "and that is said" "$stdout" "^# ${note/\%s/task}"
tap_run pfmon --long-smpl-periods=1M --smpl-per-function "$workload" plain 10000000
tap_like "a profile is by time" "$(grep -vm1 '^#' <<<"$stdout")" '^ +[0-9]{2,3} +(8[5-9]|9.)\..* sixty<'
tap_like "and says so" "$stdout" "^# ${note/\%s/task}"

# An idle guest wakes when the host lets it.
began_us=${EPOCHREALTIME/./}
tap_run pfmon --system-wide --cpu-list=0 -t100ms
between "a CPU has cpu-clock" "$(count_of cpu-clock "$stdout")" 100000000 \
	$(((${EPOCHREALTIME/./} - began_us) * 1000))
tap_like "and says so" "$stdout" "^# ${note/\%s/cpu}"
tap_run pfmon --system-wide --aggr --long-smpl-periods=1ms --smpl-per-function "$workload" plain 10000000
between "and a profile" "$(samples_in sixty "$stdout")" 78 170

refused 'PMU' -e cycles touch "$work/ran"
tap_ok "the command does not run" test ! -e "$work/ran"
tap_like "-I gives the cause" "$(pfmon -I)" '^Software only +: .*PMU'
tap_ok "saved results can still be read" pfmon --report tests/pfmon/saved.json
tap_done
