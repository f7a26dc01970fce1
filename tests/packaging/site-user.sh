#!/bin/bash
# SPDX-License-Identifier: MIT
# The part of site-test.sh that runs in the installed system.  Each line names its step.

# step NAME COMMAND...: as an ordinary user.
step()
{
	setpriv --reuid=nobody --regid=nogroup --clear-groups "${@:2}" 2>&1 | sed "s/^/$1: /"
}

ticks()
{
	awk '$1 == "LOC:" { print $3 }' /proc/interrupts
}

step release uname -r
step apparmor cat /sys/module/apparmor/parameters/enabled
step tickless cat /sys/devices/system/cpu/nohz_full
udevadm settle
step device stat -c %a /dev/perfmon
step refused pfmon true

sysctl --quiet kernel.perf_event_paranoid=2
# shellcheck disable=SC2016 # For the user's shell.
step selftest sh -c 'pfdbg --selftest; echo status $?'
step papi env LD_LIBRARY_PATH=/usr/lib/papi-perfmon/lib /opt/stock
before=$(ticks)
# The emulator runs 125,000 instructions a millisecond.
step profile taskset -c 0 pfmon -e instructions --long-smpl-periods=125k --format=json \
	taskset -c 1 /opt/workload plain 125000000
echo "ticks: $(($(ticks) - before))"
