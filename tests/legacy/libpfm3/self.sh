#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: self.sh [--full-length] [EXAMPLE]...
# libpfm 3's examples that monitor themselves.
# shellcheck disable=SC2016 # The dollars are awk's.
. tests/legacy/libpfm3/common.sh

# What the guest can run in the ten seconds for which some examples spin.
TEN_SECONDS=$((1250000000 / speed))

# Each line has the instructions of one period, as the second counter is reset with the first.
shows_notifications()
{
	shows "$1 notifications, each after exactly one period" \
		'/^Notification/ { print $2 + 0 "=" $3 }' \
		"$(seq -f "%g=$((1000000000 / speed))" "$1" | xargs)"
}

test_self()
{
	example self
	shows_counts $((TEN_SECONDS * 9 / 10)) $((TEN_SECONDS * 101 / 100))
}

# Most of its time is the kernel's or the child's, and must not be counted.
test_self_pipe()
{
	example self_pipe
	shows_counts $((TEN_SECONDS / 1000)) $((TEN_SECONDS / 20))
}

test_notify_self()
{
	example notify_self
	shows_notifications 3
	shows 'user addresses' '/^Notification/ { print $5 ~ /^ip=0x5[0-9a-f]+$/ }' '1 1 1'
}

test_notify_self2()
{
	example notify_self2
	shows_notifications 20
}

test_notify_self3()
{
	example notify_self3
	shows_notifications 40
}

test_notify_self_fork()
{
	example notify_self_fork
	shows 'the child leaves the parent sampling' \
		'/^Notif/ { print $2 } /^(after|child)/ { print "-" }' '1: 2: 3: - - 4: 5: 6:'
	shows 'whole periods' '/^Notif/ { print ($3 - 1e9 / speed) ^ 2 < 1000 ^ 2 }' '1 1 1 1 1 1'
}

test_self_smpl()
{
	example self_smpl
	shows 'entries of one thread, in order, from more than one buffer' '
		function hex(text,  i, n) {
			for (i = 9; i <= length(text); i++)
				n = n * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
			return n
		}
		/^Entry/ {
			if ($2 != entries++ || substr($3, 5) != substr($4, 5) || hex($6) <= time)
				bad++
			time = hex($6)
		}
		END { print bad + 0, (entries > 100) }' '0 1'
}

test_self_smpl_multi()
{
	for owner in '' -f; do
		example self_smpl_multi -t 2 -p 1000000 -n 4 $owner
		shows 'every thread gets its own signals' \
			'/^myid.*total/ { print ($9 + 0 > 0) ":" $12 + $15 + $18 }' '1:0 1:0 1:0 1:0'
	done
}

test_set_notify()
{
	preload=$PWD/build/tests/legacy/shorten.so example set_notify 1
	shows 'three notifications from the last set' '/^Notification/ { print $2 $3 }' \
		'0:set3 1:set3 2:set3'
	# The last set switches after the shortest period, 2 cycles, and notifies after 256.
	shows 'the timed sets run in turn' '/^set[0-2] / { print $2 }' \
		'128 128 128 256 256 256 384 384 384'
}

[ $# -gt 0 ] || set -- self self_pipe notify_self notify_self2 notify_self3 notify_self_fork
for test; do
	"test_$test"
done
tap_done
