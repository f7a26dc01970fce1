# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of packaging share.  They work in $work, outside the checkout.
set -u
. tests/tap.sh

export CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfmon2}
# tests/run has put the checkout's programs and libraries first.
PATH=${PATH#"$PWD/build/bin:"}
unset LD_LIBRARY_PATH B

work=$(mktemp -d) scratch_tree=''
chmod 755 "$work"
trap 'rm -rf "$work" ${scratch_tree:+"$scratch_tree"}' EXIT

# must NAME COMMAND...: a check without which the rest makes no sense.
must()
{
	local failures=$tap_failures

	tap_ok "$@"
	[ "$tap_failures" -eq "$failures" ] || { tap_done || exit; }
}

# quiet NAME COMMAND...: the command succeeds and prints nothing.
quiet()
{
	tap_is "$1" "$("${@:2}" 2>&1 || echo "status $?")" ""
}

# Makes $work/tests/rig/vm a machine that has none of the checkout's programs or libraries.
# It boots the image $1.
new_machine()
{
	mkdir -p "$work"/{tests/rig,build/rig/default}
	cp tests/rig/vm "$work/tests/rig"
	ln -s "$PWD"/build/rig/{qemu-system-x86_64,initramfs} "$work/build/rig"
	cp "$1" "$work/build/rig/default/bzImage"
	cc -nostdlib -static -o "$work/exact" tests/pfmon/exact.S
}

# guest [VM-OPTION]... -- COMMAND...: run it in $work, on that machine.
guest()
{
	env -C "$work" tests/rig/vm --cpu skylake "$@" </dev/null 2>&1
}

# Lists a directory's files, links and directories, with their modes.
listing()
{
	find "$1" -mindepth 1 -printf '%M %P %l\n' | sed 's/ $//' | LC_ALL=C sort -k2
}
