#!/bin/bash
# SPDX-License-Identifier: MIT
# Software events, with or without a PMU.  In the guest, as an ordinary user.
. tests/pfmon/common.sh

all=task-clock,cpu-clock,page-faults,minor-faults,major-faults,context-switches,cpu-migrations
tap_is "they are listed" "$(pfmon -l | grep -cxE "${all//,/|}")" 7
tap_like "and described" "$(pfmon -i page-faults | xargs)" '^Name : page-faults .*Counters : \[ 24 '

# The first run reads the files, which takes faults and sleeps.  Each directory that the loader
# searches in vain would be a question to the host, and on a busy one another sleep.
unset LD_LIBRARY_PATH
for _ in 1 2; do
	tap_run setarch -R pfmon -e $all "$workload" software 0
done
before=$stdout
tap_run setarch -R pfmon -e $all "$workload" software 100
gain()
{
	echo $(($(count_of "$1" "$stdout") - $(count_of "$1" "$before")))
}
tap_is "all seven count at once, with no note" "$status $(wc -l <<<"$stdout")" "0 7"
between "page-faults" "$(gain page-faults)" 100 102
tap_is "minor-faults and major-faults" "$(gain minor-faults) $(gain major-faults)" "$(gain page-faults) 0"
moves=$(count_of cpu-migrations "$stdout")
between "cpu-migrations are true at user level" "$moves" 99 103
between "and context-switches, one for each of those and each sleep" \
	"$(count_of context-switches "$stdout")" $((moves + 100)) 215

# An instruction of the emulator takes 8 ns, or up to twice that while another CPU has its turn.
tap_run pfmon -e task-clock,cpu-clock --follow-all "$workload" family
tap_is "each task has its clocks" "$(count_of task-clock "$stdout" | wc -l)" 4
between "which count ns" "$(count_of task-clock "$stdout" | sed -n 2p)" 16000000 36000000

tap_run pfmon -e page-faults --long-smpl-periods=1 --smpl-per-function "$workload" software 100
tap_is "faults are sampled" "$(samples_in touch "$stdout")" 100
tap_run pfmon -e context-switches --long-smpl-periods=10 --format=json "$workload" software 100
tap_is "and switches" "$(jq '.summary | .samples == (.events[0].value / 10 | floor) and .samples >= 20' <<<"$stdout")" true

tap_run pfmon -e task-clock --long-smpl-periods=0.5ms --smpl-per-function --smpl-print-counts \
	"$workload" plain 10000000
tap_like "a clock's period can be a time" "$stdout" '^# sampled: task-clock, every 500000$'
periods=$(($(count_of task-clock "$stdout") / 500000))
between "its samples account for the time" "$(awk '/total samples/ { print $4 }' <<<"$stdout")" \
	$((periods * 97 / 100)) "$periods"
between "and fall in the loop" "$(samples_in sixty "$stdout")" $((periods * 85 / 100)) "$periods"
tap_like "such a period alone means task-clock" "$(pfmon --long-smpl-periods=1ms "$exact")" \
	'^# sampled: task-clock, every 1000000$'
refused 'page-faults does not count time' -e page-faults --long-smpl-periods=1ms true
refused 'is a software event' -e page-faults --counter-mask=1 true

if pfmon -I | grep -q '^Software only'; then
	refused 'PMU' -e task-clock,instructions touch "$work/ran"
	tap_ok "and the command does not run" test ! -e "$work/ran"
else
	tap_run pfmon -e instructions,page-faults,branches,task-clock "$exact"
	tap_like "they mix with hardware events" "$(xargs <<<"$stdout")" \
		'^2000004 instructions [1-3] page-faults 1000001 branches [0-9]{8} task-clock$'
	tap_run pfmon -e instructions,page-faults --long-smpl-periods=10k,1 --format=json \
		"$workload" software 100
	tap_is "and are sampled beside them" \
		"$(jq -c '.summary.events | [.[0].samples == (.[0].value / 1e4 | floor), .[1].samples == .[1].value]' <<<"$stdout")" \
		'[true,true]'
fi
tap_done
