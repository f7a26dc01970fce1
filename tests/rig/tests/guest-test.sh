#!/bin/sh
# SPDX-License-Identifier: MIT
# What a command finds in the guest.  The argument names the way that the guest was started.
. tests/tap.sh

setting()
{
	cat "/proc/sys/kernel/$1"
}

test_root()
{
	tap_is "the user is root" "$(id -u)" 0
	tap_like "the kernel is 6.12" "$(uname -r)" '^6\.12\.'
	tap_is "there are two CPUs" "$(nproc)" 2
	tap_ok "there is a PMU" test -d /sys/bus/event_source/devices/cpu
	tap_is "our programs come first" "${PATH%%:*}" "$PWD/build/bin"
	tap_is "our libraries come first" "${LD_LIBRARY_PATH%%:*}" "$PWD/build/lib"
	tap_like "the host is read-only" "$(LC_ALL=C touch /usr/rig-test 2>&1)" 'Read-only'
	tap_is "the kernel's file systems are mounted" \
		"$(stat -f -c %T /tmp /dev/shm /dev/pts /sys/kernel/debug /sys/fs/cgroup | xargs)" \
		"tmpfs tmpfs devpts debugfs cgroup2fs"
	tap_is "loopback is the only network" "$(ls /sys/class/net)" lo
	tap_is "loopback is up" "$(cat /sys/class/net/lo/flags)" 0x9
	tap_is "the throttle is off" \
		"$(setting perf_event_max_sample_rate) $(setting perf_cpu_time_max_percent)" \
		"100000000 0"
	tap_is "the watchdog is off" "$(setting nmi_watchdog)" 0
	tap_ok "SELinux is off" test ! -e /sys/fs/selinux

	install -m 4755 /usr/bin/id /tmp/id
	tap_is "set-uid works in /tmp" "$(setpriv --reuid=1 /tmp/id -u)" 0
}

test_user()
{
	tap_ok "the user is not root" test "$(id -u)" -ne 0
	tap_is "there is no capability" "$(grep -cE '^Cap(Prm|Eff|Amb):.0+$' /proc/self/status)" 3
	tap_ok "the checkout can be reached" test -r "$PWD/Makefile"
	tap_ok "temporary files can be made" touch /tmp/file /dev/shm/file
	tap_ok "a user namespace can be made" unshare --user true
	tap_ok "standard output can be opened" test -w "/proc/$$/fd/1"
}

test_no_pmu()
{
	tap_is "only software events exist" "$(cd /sys/bus/event_source/devices && echo cpu* soft*)" \
		"cpu* software"
}

# The lines of the kernel log that match, without their times, as one line.
logged()
{
	dmesg --notime | grep -E "$1" | xargs
}

pmu_shape()
{
	logged '^\.\.\. (version|generic registers|max period|fixed-purpose events|event mask):' |
		sed 's/\.\.\. [a-z -]*: //g'
}

# Started with four CPUs in two sockets, as is the next.
test_spr()
{
	tap_is "the driver knows the core" "$(logged '^Performance Events')" "Performance Events: \
Sapphire Rapids events, AnyThread deprecated, full-width counters, Intel PMU driver."
	tap_is "it finds version 5 and the metrics" "$(pmu_shape)" \
		"5 8 00007fffffffffff 4 0001000f000000ff"
	tap_is "it finds three kinds of energy" "$(logged 'hw unit' | sed 's/RAPL[^0-9]*domain //g')" \
		"package 2^-14 Joules dram 2^-14 Joules psys 2^-0 Joules"
	tap_is "one CPU reads each socket" "$(cat /sys/bus/event_source/devices/power/cpumask)" 0,2
}

test_zen4()
{
	tap_is "the driver knows the core" "$(logged '^Performance Events')" \
		"Performance Events: Fam17h+ core perfctr, AMD PMU driver."
	tap_is "it finds PerfMonV2" "$(pmu_shape)" "2 6 00007fffffffffff 0 000000000000003f"
	tap_is "it finds the package's energy" "$(logged 'hw unit')" \
		"RAPL PMU: hw unit of domain package 2^-16 Joules"
	tap_is "it finds the uncore" "$(logged '^amd_uncore')" \
		"amd_uncore: 16 amd_df counters detected amd_uncore: 6 amd_l3 counters detected"
	tap_is "one CPU reads each socket" \
		"$(cd /sys/bus/event_source/devices && cat power/cpumask amd_*/cpumask | xargs)" \
		"0,2 0,2 0,2"
}

test_options()
{
	tap_is "--smp" "$(nproc)" 3
	tap_is "--throttle" "$(setting perf_cpu_time_max_percent)" 25
	tap_is "--watchdog" "$(setting nmi_watchdog)" 1
	tap_like "--append" "$(cat /proc/cmdline)" ' a=1 selinux=1$'
	tap_ok "SELinux can be switched on" test -d /sys/fs/selinux
	tap_ok "--initramfs" cmp COPYING /rig/COPYING
}

"test_$1"
tap_done
