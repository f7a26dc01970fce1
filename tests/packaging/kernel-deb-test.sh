#!/bin/bash
# SPDX-License-Identifier: MIT
# make kernel-deb with the rig's configuration.  The image is booted out of the package.
. tests/packaging/common.sh

# package CONFIG
package()
{
	make B="$work/out" kernel-deb KERNEL_CONFIG="$1" 2>&1
}

# options CONFIG: less the versions of the tools that happened to be installed.
options()
{
	grep ^CONFIG_ "$1" | grep -v '_VERSION'
}

tap_like "a missing configuration is named" "$(package /nowhere)" "no configuration file /nowhere"
tap_like "so is a file that is none" "$(package COPYING)" "COPYING is not the configuration of"

# As a stock kernel's would be: compressed, and ignorant of perfmon.
grep -vE 'CONFIG_(PERFMON|PERF_EVENT_OWNER)=' build/rig/default/config | gzip >"$work/config.gz"
must "make kernel-deb succeeds" package "$work/config.gz"

debs=("$work"/out/packages/*.deb)
name=$(dpkg-deb -f "${debs[0]}" Package)
release=${name#linux-image-}
tap_like "there is one package, named apart from Debian's" "${#debs[@]} $name" \
	'^1 linux-image-6\.12\.[0-9]+-perfmon$'
tap_like "installing it runs the hooks that make an initramfs and a boot entry" \
	"$(dpkg-deb -I "${debs[0]}" postinst)" "run-parts .*/boot/vmlinuz-$release.* /etc/kernel/postinst.d"
dpkg-deb -x "${debs[0]}" "$work/root"
quiet "its configuration is the given one, with perfmon" \
	diff <(options build/rig/default/config) <(options "$work/root/boot/config-$release")

new_machine "$work/root/boot/vmlinuz-$release"
cp build/bin/pfmon "$work"
tap_is "the image boots, and pfmon counts exactly" \
	"$(guest -- sh -c 'uname -r && ./pfmon -e instructions ./exact')" \
	"$release"$'\n'"2000004 instructions"
tap_done
