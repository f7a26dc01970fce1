#!/bin/sh
# SPDX-License-Identifier: MIT
# tests/rig/vm as seen from the host.  The argument names a group of checks.
# shellcheck disable=SC2016 # The guest expands these words.
. tests/tap.sh

vm=$PWD/tests/rig/vm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The kernel's own way to misbehave on request.
provoke=/sys/kernel/debug/provoke-crash/DIRECT

test_streams()
{
	# Any binary file larger than every buffer on the way.
	data=build/rig/init
	status=0
	"$vm" -- sh -c 'cat; printf "%s|" "$@" >/dev/stderr; sleep 1000 & exit 42' \
		sh 'a  b' '' '"$,*' <"$data" >"$work/out" 2>"$work/err" || status=$?
	tap_is "the status is the command's" "$status" 42
	tap_ok "input and output pass unchanged" cmp "$data" "$work/out"
	tap_is "arguments and standard error pass unchanged" "$(cat "$work/err")" 'a  b||"$,*|'

	echo 'echo $((6 * 7)); kill -KILL $$' >"$work/in"
	tap_run "$vm" <"$work/in"
	tap_is "with no command a shell reads the input" "$stdout|$stderr" "42|"
	tap_is "a signal shows in the status" "$status" 137

	{ "$vm" -- yes 2>/dev/null || echo $? >"$work/status"; } | head -n 1 >/dev/null
	tap_is "the machine stops when its reader has gone" "$(cat "$work/status")" 141
}

refuses()
{
	message=$1
	shift
	tap_run "$vm" "$@"
	tap_like "$* is refused" "$status $stderr" "^125 vm: .*$message"
}

test_failures()
{
	refuses "unknown CPU model" --cpu z80
	refuses "from 1 to 16" --smp 0
	refuses "cannot share 3 CPUs" --smp 3 --sockets 2
	refuses "counts energy" --energy-unit 20
	refuses "needs a value" --timeout
	refuses "follows --" true
	refuses "not a file" --initramfs no-such-file

	tap_run "$vm" -- no-such-command
	tap_like "a missing command is named" "$status $stderr" '^127 vm: no-such-command: '

	tap_run "$vm" --timeout 1 -- sleep 1000
	tap_like "a time-out fails" "$status $stderr" '^124 vm: timed out'

	tap_run "$vm" -- sh -c "echo WARNING >$provoke"
	tap_is "a WARN fails" "$status|$stdout" "125|"
	tap_like "a WARN is shown" "$stderr" 'WARNING: .*lkdtm_WARNING'

	tap_run "$vm" -- sh -c "dmesg -n 1; echo WARNING >$provoke"
	tap_is "a WARN fails with the console silenced" "$status" 125
	tap_like "the silent WARN is shown" "$stderr" 'tainted: 512$'

	tap_run "$vm" -- sh -c "echo EXCEPTION >$provoke"
	tap_is "an oops fails" "$status" 125
	tap_like "an oops is shown" "$stderr" 'NULL pointer dereference'
}

test_directories()
{
	mkdir -p "$work/private/a, b"
	chmod 700 "$work/private"
	chmod 777 "$work/private/a, b"
	cd "$work/private/a, b" || exit
	echo one >file

	tap_run "$vm" --user -- sh -c 'pwd; cat "$PWD/file" >new; echo two >>new; echo three >>new'
	tap_is "--user reaches a private directory under /tmp" "$status $stdout" "0 $(pwd -P)"
	tap_is "what it writes there arrives" "$(xargs <new)" "one two three"
}

test_sanitizers()
{
	# An oops in EXEC_KMALLOC leaks its block, but the kernel keeps the first oops's registers.
	# Lockdep reports once.  With rseq, a preempted task would touch its memory under the lock.
	tap_run "$vm" --debug -- sh -c "
		echo 0 >/proc/sys/kernel/panic_on_oops
		GLIBC_TUNABLES=glibc.pthread.rseq=0 build/tests/keep_lock $provoke
		for fault in READ_AFTER_FREE ARRAY_BOUNDS EXEC_KMALLOC EXEC_KMALLOC EXEC_KMALLOC; do
			(echo \$fault >$provoke)
		done"
	tap_is "a sanitizer's report fails" "$status" 125
	tap_like "lockdep reports" "$stderr" 'WARNING: lock held when returning to user space'
	tap_like "kmemleak reports" "$stderr" '^ +lkdtm_EXEC_KMALLOC\+'
	tap_like "KASAN reports" "$stderr" 'BUG: KASAN: slab-use-after-free'
	tap_like "UBSAN reports" "$stderr" 'UBSAN: array-index-out-of-bounds'
}

# However busy the host is, no more time can pass in the guest than here.
test_clock()
{
	began=$(date +%s)
	{
		status=0
		"$vm" --parallel -- sh -c 'dmesg >&2; sleep 10; cut -d. -f1 /proc/uptime' \
			2>"$work/err" || status=$?
		echo "$status" >"$work/status"
	} | while read -r uptime; do
		echo $((uptime >= 10 && uptime <= $(date +%s) - began))
	done >"$work/out"
	tap_is "a machine with parallel CPUs ends well" "$(cat "$work/status")" 0
	tap_like "it knows the TSC's rate" "$(cat "$work/err")" 'tsc: Detected 1000\.000 MHz'
	tap_is "its clock is not fast" "$(cat "$work/out")" 1
}

"test_$1"
tap_done
