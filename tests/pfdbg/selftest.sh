#!/bin/sh
# SPDX-License-Identifier: MIT
# selftest.sh sound|real|server|skid|faults|low_limit RATE: pfdbg --selftest on that kind of machine.
. tests/tap.sh
. tests/pfdbg/costs.sh
refuse=build/tests/library/refuse
perf_event_open=298 sched_setaffinity=203

# row CHECK REGEX: what follows the name of the check.
row()
{
	tap_like "$context: $1" "$stdout" "^$1 +$2\$"
}

# reports NAME 'STATUS SUMMARY' COMMAND...
reports()
{
	context=$1 expected=$2
	shift 2
	tap_run "$@"
	tap_note "$stdout"
	tap_like "$context" "$status $(echo "$stdout" | grep -E '^([0-9]+ ok|Nothing)')$stderr" \
		"^$expected"
}

# passes NAME SKID WATCHDOG SAMPLES
passes()
{
	# Only the calls' own instructions are added.
	instructions='30500[0-9]{3}'

	reports "$1" '0 16 ok, 0 failed, 0 off in both, 0 unchecked$' pfdbg --selftest
	for check in 'count: instructions' 'count: every counter' 'count: in user space' \
		'count: two contexts' 'sets: sum'; do
		row "$check" "$instructions +$instructions +30500000 +0.1% +ok"
	done
	row 'count: branches' '152500[0-9]{2} +152500[0-9]{2} +15250000 +0.1% +ok'
	row 'count: cycles' "$instructions +3050[0-9]{4} +- +2.0% +ok"
	for check in 'overflow: instructions' 'overflow: branches' 'overflow: re-arming' \
		'overflow: slow handler' 'sampling: in the loop'; do
		row "$check" "$4 +$4 +30 +7.0% +ok"
	done
	row 'software: count' '305[0-9] +305[0-9] +3050 +1.0% +ok'
	row 'software: overflow' '30 +- +30 +0.0% +ok'
	tap_like 'the skid is reported' "$stdout" "PMD0 skids by up to $2\$"
	tap_like 'the kernel is named' "$stdout" "^kernel: +$(uname -r) "
	tap_like 'so is the CPU' "$stdout" 'cpu family [0-9]+, model [0-9]+, stepping [0-9]+'
	tap_like 'and the PMU' "$stdout" "^pmu: +$(cat /sys/kernel/perfmon/pmu_desc/model), with"
	tap_like 'and the settings' "$stdout" "^settings: perf_event_paranoid=2 .* nmi_watchdog=$3"
	costs_are_real
}

sound()
{
	passes 'a sound PMU' 0 0 30
}

# As the first machine is likely to be: a server, with up to 500 instructions of skid.
# A sample that skids into an interrupt is not in the loop.
real()
{
	passes 'a likely PMU' '[1-4][0-9]{2}' 1 '(29|30)'
}

# With the NMI watchdog and perf's rate limit, which the test machine otherwise switches off.
server()
{
	reports 'a server' '0 16 ok, 0 failed' pfdbg --selftest
	tap_like 'the watchdog is named' "$stdout" '^settings: .* nmi_watchdog=1'
	costs_are_measured
}

# With interrupts that come up to a twentieth of a period late.
skid()
{
	reports 'a PMU with skid' '0 16 ok, 0 failed' pfdbg --selftest
	tap_like 'the skid is measured' "$stdout" 'skids by up to [34][0-9]{4}$'
	costs_are_real
}

# On a machine whose slow interrupts have made perf lower its limit, at last to one in each tick.
low_limit()
{
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	reports "a limit of $1" '0 16 ok, 0 failed' pfdbg --selftest
	tap_like 'the longer period is named' "$stdout" '^    the period is [0-9]+, to suit'
	tap_like 'so is the loss' "$stdout" '^    perfmon: the kernel throttled an event'
	row 'count: instructions' '30500[0-9]{3} +30500[0-9]{3} +30500000 +0.1% +ok'
	costs_are_measured
}

# On Intel's.
faults()
{
	# AMD's codes for cycles and branches count nothing here.
	reports 'wrong codes' '1 13 ok, 3 failed' env LIBPFM_FORCE_PMU=amd64_fam17h_zen1 pfdbg --selftest
	row 'count: branches' '0 +152500[0-9]{2} +15250000 +0.1% +FAILED'
	row 'overflow: branches' '0 +30 +30 +7.0% +FAILED'

	# The checks of cycles and of two contexts need two descriptors at once.
	reports 'no perf_event' '1 14 ok, 1 failed, 0 off in both, 1 unchecked' \
		prlimit --nofile=4 pfdbg --selftest
	tap_like 'its refusal is shown' "$stdout" 'perf_event: cannot open .*Too many open files'
	cost_is_missing 'start + stop' '[0-9]+ - - perf_event: cannot open .*Too many open files'
	cost_is_missing 'task switch, counting' '- - - perfmon: cannot start a process .*Too many open'

	reports 'a filter that denies perf' '2 Nothing was tested: .*seccomp filter denies.* perf_event_open' \
		$refuse errno $perf_event_open $perf_event_open pfdbg --selftest

	# 1005 is pfm_start.
	reports 'checks that are killed' '1 0 ok, 16 failed' \
		env PFG_ENTRY=syscall $refuse kill 1005 1005 pfdbg --selftest
	tap_like 'the signal is named' "$stdout" 'perfmon: killed: Bad system call'
	cost_is_missing 'start + stop' '- [0-9]+ - perfmon: killed: Bad system call$'

	# The checks never ask for a CPU, so this spoils the costs alone.
	reports 'no costs' '0 16 ok, 0 failed, 0 off in both, 0 unchecked$' \
		$refuse errno $sched_setaffinity $sched_setaffinity pfdbg --selftest
	cost_is_missing 'read by system call' '- - - perfmon: cannot stay on one CPU'

	echo 4000 >/sys/kernel/perfmon/task_group
	reports 'only whole CPUs' '2 Nothing was tested: .*task_group' pfdbg --selftest
	echo -1 >/sys/kernel/perfmon/task_group
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	reports 'no permission' '2 Nothing was tested: .*perf_event_paranoid is 3' \
		setpriv --reuid 65534 --regid 65534 --clear-groups pfdbg --selftest
}

"$@"
tap_done
