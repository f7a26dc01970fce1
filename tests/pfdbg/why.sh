#!/bin/sh
# SPDX-License-Identifier: MIT
# Each answer of pfdbg --why, provoked on the running kernel.
. tests/tap.sh
provoke=build/tests/pfdbg/provoke
refuse=build/tests/library/refuse
perf_event_open=298
sysctl=/proc/sys/kernel

as_user()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# answers NAME 'STATUS ANSWER,...' REGEX COMMAND...: exactly these answers, and some detail.
answers()
{
	name=$1 expected=$2 detail=$3
	shift 3
	tap_run "$@"
	got=$(echo "$stdout" | sed 's/^[^ ]*\[[0-9]*\] fd [0-9]*: //; /^note: /d; s/:.*//' | paste -sd,)
	if [ "$status $got" = "$expected" ] && echo "$stdout" | grep -Eq -- "$detail"; then
		tap_pass "$name"
	else
		tap_fail "$name" "expected: $expected, and /$detail/" "got $status:" "$stdout" "$stderr"
	fi
}

# mistake NAME ANSWERS REGEX
mistake()
{
	answers "$1" "1 $2" "$3" $provoke "$1"
}

answers 'an idle machine' '0 no cause found' 'no context is open' pfdbg --why
answers 'a working sampler' '0 no cause found' 'with [1-9][0-9]* overflows' $provoke none
tap_is 'one that overflows while pfdbg reads it' \
	"$(for _ in $(seq 24); do $provoke hurried; done | cut -d: -f2 | uniq -c | xargs)" \
	'24 no cause found'
answers 'one that its handler arms' '0 no cause found' 'armed and running' $provoke armed_by_hand
answers 'one whose set waits for its turn' '0 no cause found' 'running, with 1 overflows' \
	$provoke between_turns
answers 'no perfmon' '1 no perfmon in this kernel' CONFIG_PERFMON \
	unshare --mount sh -c 'mount -t tmpfs none /sys/kernel && pfdbg --why'
answers 'no sysfs' '1 no sysfs' 'mount sysfs' \
	unshare --mount sh -c 'mount -t tmpfs none /sys && pfdbg --why'

filtered="$refuse kill 1000 1011"
answers 'a filter, and no device' '1 no device' 'No such file.*--device /dev/perfmon' \
	unshare --mount sh -c "mount -t tmpfs none /dev && $filtered pfdbg --why"
answers 'a filter, and the device' '0 no cause found' ready sh -c "$filtered pfdbg --why"
for action in errno kill; do
	answers "a filter that answers perf_event_open with $action" '1 seccomp filter' 'every context;' \
		$refuse $action $perf_event_open $perf_event_open pfdbg --why
done
answers 'the same filter on the process' '1 seccomp filter' 'has a filter too' \
	$refuse errno $perf_event_open $perf_event_open $provoke no_context

mistake no_context 'no context' 'pfdbg --on'
mistake never_loaded 'never started' 'note: .*Invalid argument.*PMC9'
mistake never_started 'never started' 'is loaded.*call pfm_start'
mistake monitor_never_started 'never started' 'is loaded'
mistake hostile_name 'never started' '^a\?b\?c\['
mistake stopped stopped 'call pfm_start'
mistake target_gone 'target gone' 'live target'
mistake nothing_armed 'nothing armed' PFM_REGFL_OVFL_NOTIFY
mistake never_armed_again 'nothing armed' 'write -PERIOD'
tap_run $provoke notify_forgotten
tap_like notify_forgotten "$status $stdout" '^1 .*nothing armed: .*PFM_REGFL_OVFL_NOTIFY'
mistake pmc_forgotten 'nothing armed on a counting register' 'PMD1 of set 0'
mistake never_restarted 'masked and never restarted' 'call pfm_restart after each'
mistake saturated 'masked and never restarted' 'does not notify'
mistake buffer_saturated 'masked and never restarted' 'filled the buffer'
mistake no_owner 'no signal owner,messages unread,masked and never restarted' F_SETOWN
mistake owner_closed 'no signal owner' 'set O_ASYNC again'
mistake never_read 'messages unread' '8 waiting, and 2 lost'
mistake counters_refused 'counters taken' 'fewer events'
mistake counters_lost 'counters taken' 'load the context again'
mistake ring_full 'samples lost' 'larger buffer'
mistake signal_blocked 'overflows missed' 'missed: 4 came'
mistake left_out 'register left out of the round' 'PMD1 of set 0 .*\(1 so far\)'
mistake handler_hangs 'masked and never restarted' 'handler, which has not finished'
mistake counters_lost_earlier 'counters taken' 'earlier, for [1-9][0-9]* ns'
mistake block_broken 'block broken' 'times: 1\)'
mistake cpu_offline 'target gone,CPU offline' 'times: 1\)'
mistake filtered_later 'seccomp filter' 'has taken on one that denies perf_event_open'
mistake filtered_alone 'no context' 'note: process [0-9]+ has a seccomp filter'
answers 'a counter beside a sampler' '0 no cause found' 'note: it only counts' \
	$provoke counted_and_sampled
answers 'a counter beside one that its handler arms' '0 no cause found' 'note: it only counts' \
	$provoke counted_and_armed_by_hand
answers 'a stopped counter beside a sampler' '0 no cause found' 'note: it only counts' \
	$provoke stopped_and_sampled
answers 'a software event' '0 no cause found' 'note: it counts page-faults in software\.' \
	$provoke software
mistake one_too_many 'too many contexts' 'note: the last call .*16'
mistake one_too_many_on_a_cpu 'too many contexts' 'note: the last call .*CPU 0.*16'
mistake late_restart stopped 'is now unloaded'
mistake yielded 'counters yielded' 'for [1-9][0-9]* ns'
answers 'tasks that are skipped' '0 no cause found' 'note: it was told not to follow [1-9]' \
	$provoke skipped
install -m 4755 /bin/true /tmp/privileged
answers privileged_exec '1 nothing armed,privileged exec' 'times: 1\)' \
	as_user env PRIVILEGED=/tmp/privileged $provoke privileged_exec

answers 'without a PID it finds the process' '1 never started' '^provoke\[' \
	$provoke never_started all
answers "it admits to processes that it cannot see" '1 never started' "other users' processes" \
	as_user $provoke never_started all

echo 2 >$sysctl/perf_event_paranoid
answers 'paranoia forbids the kernel level' '1 paranoia level' 'user level only' \
	as_user $provoke kernel_level
answers 'the level is noted for a process with no context' '1 no context' \
	'note: kernel.perf_event_paranoid is 2' as_user $provoke no_context
echo 3 >$sysctl/perf_event_paranoid
answers 'paranoia forbids everything' '1 paranoia level' 'perf_event_paranoid=2' \
	as_user $provoke forbidden
answers 'and says so without a PID' '1 paranoia level' 'is 3' as_user pfdbg --why
answers 'but not to root' '0 no cause found' ready pfdbg --why

tap_run pfdbg --why=4000000
tap_is 'a process that does not exist' "$status $stderr" '2 pfdbg: there is no process 4000000'
tap_run as_user pfdbg --why 1
tap_like "another user's process" "$status $stderr" '^2 .*process 1: Permission denied; .* root'

# Last, as it stays in force.  The rate can be set only while the automatic limit is on.
echo 25 >$sysctl/perf_cpu_time_max_percent
echo 1000 >$sysctl/perf_event_max_sample_rate
mistake throttled throttled perf_event_max_sample_rate
tap_done
