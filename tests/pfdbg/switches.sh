#!/bin/sh
# SPDX-License-Identifier: MIT
# pfdbg's switches, against the kernel's files and its log.
. tests/tap.sh
sysfs=/sys/kernel/perfmon

# sets VALUE OPTION...
sets()
{
	value=$1
	shift
	tap_run pfdbg "$@"
	tap_is "$* leaves debug at $value" "$status $(cat $sysfs/debug)" "0 $value"
}

# The kinds of trace line that one overflow leaves in the log.
traced()
{
	dmesg --clear
	build/tests/pfdbg/provoke never_restarted >/dev/null
	dmesg | sed -n 's/.*perfmon: \(call\|overflow\): .*/\1/p' | sort -u | xargs
}

overflows()
{
	cat /sys/kernel/debug/perfmon/cpu*/ovfl_notify_count | awk '{ n += $1 } END { print n }'
}

# fails NAME MESSAGE SCRIPT: the script has a mount namespace of its own.
fails()
{
	tap_run unshare --mount sh -c "$3"
	tap_like "$1" "$status $stderr" "^2 pfdbg: $2"
}

tap_is 'the version is read from the kernel' "$(pfdbg -V | tail -n 1)" 'perfmon interface: 2.9'
tap_is 'no option shows the state' "$(pfdbg | xargs)" 'call trace: off overflow trace: off'

sets 1 --on
tap_like 'it says where the output goes' "$stdout" '^output: the kernel log.*dmesg'
tap_is 'calls reach the log' "$(traced)" call
sets 3 --ovfl-on
tap_like 'it names the rate limit' "$stdout" '^rate limit: 10 overflow lines in 5 s'
tap_is 'overflows do too' "$(traced)" 'call overflow'
sets 1 --ovfl-off
sets 3 --on --ovfl-on
sets 0 --off
tap_is 'nothing reaches the log' "$(traced)" ''
sets 2 --ovfl-on
tap_is 'it reports each switch' "$(pfdbg | head -n 2 | xargs)" 'call trace: off overflow trace: on'
sets 0 --ovfl-off

for option in -k --printk-off; do
	echo 5 >/proc/sys/kernel/printk_ratelimit
	tap_run pfdbg $option
	tap_is "$option lifts the limit" "$status $(cat /proc/sys/kernel/printk_ratelimit)" '0 0'
done

tap_is 'the three runs are in the statistics' "$(overflows)" 3
tap_run pfdbg --reset-stats
tap_is '--reset-stats zeroes them' "$status $(overflows)" '0 0'

fails 'an ordinary user is told to be root' "cannot write $sysfs/debug: Permission denied; .* root" \
	'setpriv --reuid 65534 --regid 65534 --clear-groups pfdbg --on'
fails 'a read-only sysfs is named' "cannot write $sysfs/debug: Read-only file system" \
	'mount -o remount,bind,ro /sys && pfdbg --on'
fails 'a kernel without perfmon is named' 'no perfmon in this kernel' \
	'mount -t tmpfs none /sys/kernel && pfdbg --on'
# reset_stats takes any number and always reads 0.
fails 'a write that does not hold is caught' "wrote 1 to $sysfs/debug, but it reads 0" \
	"mount --bind $sysfs/reset_stats $sysfs/debug && pfdbg --on"
tap_done
