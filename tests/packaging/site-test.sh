#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: site-test.sh [DIRECTORY-OF-PACKAGES]
# What an administrator does: build the packages under Debian's kernel configuration, install them
# with apt in a Debian system, boot that, let a user measure, and remove them.  It needs root.
. tests/packaging/common.sh
. tests/packaging/site-config.sh

root=$work/root packages=${1:-$work/out/packages}

in_root()
{
	env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
		unshare --pid --fork --mount-proc="$root/proc" chroot "$root" "$@"
}

# Less what apt and the boot leave behind in any system.
files()
{
	listing "$root" | grep -vE '^[^ ]+ (var|run|tmp|dev|etc/(\.updated|machine-id))\b'
}

# result NAME: what the guest printed for that step.
result()
{
	sed -n "s/^$1: //p" <<<"$stdout"
}

if [ $# -eq 0 ]; then
	site_config >"$work/config"
	must "the packages build" make B="$work/out" deb kernel-deb KERNEL_CONFIG="$work/config"
fi

must "a Debian system is made" mmdebstrap --mode=root --variant=apt \
	--include=apparmor,initramfs-tools,libpapi7.0,procps,systemd-sysv,udev bookworm "$root"
printf '%s\n' 9p 9pnet_virtio >>"$root/etc/initramfs-tools/modules"
cp tests/packaging/site-user.sh "$root/opt"
cc -O1 -o "$root/opt/stock" tests/papi/drop-in/stock.c -lpapi
cp build/tests/pfmon/workload "$root/opt"
in_root apt-get update >/dev/null
before=$(files)

cp "$packages"/{linux-image-*-perfmon,libpfm-glue{1,-dev},perfmon2-{tools,udev},papi-perfmon}_*.deb \
	"$root/tmp"
must "apt installs them" in_root sh -c 'apt-get install --yes --no-install-recommends /tmp/*.deb'
config=$(cat "$root"/boot/config-*)
for option in MODULES JUMP_LABEL CPU_MITIGATIONS SECURITY_APPARMOR NO_HZ_FULL DEBUG_INFO_BTF; do
	tap_like "the kernel has $option" "$config" "^CONFIG_$option=y$"
done

tap_run tests/rig/vm --system "$root" --cpu spr --memory 1024 --throttle --watchdog --skid 50 \
	--append nohz_full=1 --timeout 1800 -- bash /opt/site-user.sh </dev/null
tap_note "$stdout" "$stderr"
tap_is "the system boots" "$status" 0
tap_like "on our kernel" "$(result release)" '^6\.12\.[0-9]+-perfmon$'
tap_is "with AppArmor, and a tickless CPU" "$(result apparmor) $(result tickless)" "Y 1"
tap_is "udev has opened the device to all" "$(result device)" 666
tap_like "Debian's default keeps a user out, by name" "$(result refused)" 'perf_event_paranoid is 3'
tap_is "at 2, the user's pfdbg --selftest passes" "$(result selftest | tail -n 1)" "status 0"
tap_is "a program that was linked with Debian's PAPI counts, overflows and profiles on ours" \
	"$(result papi | xargs)" "perfmon counts 4 2 overflow 4 calls 4 profil 4 samples 4 multiplex 10"
tap_like "1,000 samples a second on the tickless CPU are all there, and the count is exact" \
	"$(result profile | jq -r '.summary.events[0] | "\(.samples) \(.state)"')" '^100[0-3] exact$'
tap_ok "that CPU had fewer than half of a second's 250 ticks" test "$(result ticks)" -lt 125

must "apt removes them" in_root apt-get purge --yes --autoremove \
	'linux-*-perfmon*' 'libpfm-glue*' 'perfmon2-*' 'papi-perfmon*'
quiet "and nothing is left" diff <(echo "$before") <(files)
tap_done
