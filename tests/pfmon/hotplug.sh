#!/bin/bash
# SPDX-License-Identifier: MIT
# CPUs that come and go are measured while they are there.  In a guest with two.
. tests/pfmon/common.sh

# Or pfmon and the shells would add to the count of CPU 1.
taskset -pc 0 $$ >/dev/null
switch=/sys/devices/system/cpu/cpu1/online
# Once CPU 1 is back and has its context, it runs 20 million instructions.
cat >"$work/return" <<END
echo 1 >$switch
until [ "\$(cat /sys/kernel/perfmon/sys_sessions_count)" -eq "\$1" ]; do sleep 0.02; done
taskset -c 1 $workload plain 20000000
END

millions_on()
{
	awk -v cpu="CPU$1" '$1 == cpu { print int($2 / 1e6) }' <<<"$stdout" | xargs
}

echo 0 >$switch
tap_run pfmon --system-wide -e instructions sh "$work/return" 2
tap_is "a CPU that comes online is counted" "$status $(millions_on 1)" "0 20"
tap_like "and named" "$stdout" '^# CPU 1 came online'

tap_run pfmon --system-wide --cpu-list=1 -e instructions --format=json \
	sh -c "taskset -c 1 $workload plain 10000000; echo 0 >$switch; sh $work/return 1"
tap_is "one that goes and comes back keeps both parts, and says so" \
	"$status $(jq -c '[.units[] | .cpu, (.counts[0] | (.value / 1e6 | floor), .causes)]' <<<"$stdout")" \
	'0 [1,30,["offline"]]'

tap_run pfmon --system-wide -e instructions \
	sh -c "taskset -c 1 $workload plain 10000000; echo 0 >$switch"
tap_is "one that stays away keeps its count" "$status $(millions_on 1)" "0 10"

profile=(pfmon -e instructions --long-smpl-periods=1M --smpl-per-function)
# Each CPU has a second context, for the records of mappings.
tap_run "${profile[@]}" --system-wide --aggr sh "$work/return" 4
tap_is "samples on a new CPU have names" "$(samples_in sixty "$stdout")" 20
echo 0 >$switch
tap_run "${profile[@]}" sh "$work/return" 0
tap_is "also those of a command" "$(samples_in sixty "$stdout")" 20

echo 0 >$switch
tap_run pfmon --system-wide --cpu-list=0 sh -c "echo 1 >$switch"
tap_is "one that was not asked for is left alone" "$status $(wc -l <<<"$stdout")" "0 1"
tap_done
