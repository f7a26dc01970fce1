#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: configurations-test.sh [off|uniprocessor|clang|debian]...
# The files that the series touches compile without a warning in kernels unlike the rig's.
. tests/packaging/patched-tree.sh

# as_rig_but OPTION...: the rig's configuration, less these.
as_rig_but()
{
	local option

	cp build/rig/default/config "$tree/obj/.config"
	for option; do
		set_options --disable "$option"
	done
	kbuild --silent olddefconfig
	for option; do
		tap_is "CONFIG_$option is off" "$(grep "^CONFIG_$option=" "$tree/obj/.config")" ""
	done
}

try_off()
{
	as_rig_but PERFMON PERF_EVENT_OWNER
	quiet "the edited files compile without perfmon" compile "${edited[@]}"
}

# Without a network too, which takes members out of common structures.
try_uniprocessor()
{
	as_rig_but SMP NET
	quiet "all compile without SMP" compile "${all[@]}"
}

try_clang()
{
	cp build/rig/default/config "$tree/obj/.config"
	quiet "all compile with clang" compile CC=clang olddefconfig "${all[@]}"
	tap_like "clang did compile them" "$(readelf -p .comment "$tree/obj/kernel/perfmon/abi/init.o")" clang
}

try_debian()
{
	local configs=/usr/src/linux-config-6.12/config.amd64

	tap_like "Debian's real-time configuration is refused, with the cause" \
		"$(adopt_config ${configs}_rt_amd64.xz 2>&1)" '^  !PREEMPT_RT$'
	xzcat ${configs}_none_amd64.xz >"$work/config"
	echo 'CONFIG_SYSTEM_TRUSTED_KEYS="debian/certs/absent.pem"' >>"$work/config"
	tap_ok "its usual one takes perfmon" adopt_config "$work/config"
	tap_is "a key that is not at hand is dropped" \
		"$(grep ^CONFIG_SYSTEM_TRUSTED_KEYS= "$tree/obj/.config")" 'CONFIG_SYSTEM_TRUSTED_KEYS=""'
	quiet "all compile under it" compile "${all[@]}"
}

patched_tree Debian
mkdir "$tree/obj"
mapfile -t all < <(objects base tip)
mapfile -t edited < <(objects base tip --diff-filter=M)
[ $# -gt 0 ] || set -- off uniprocessor clang debian
for name; do
	"try_$name" || tap_fail "there is no configuration named $name"
done
tap_done
