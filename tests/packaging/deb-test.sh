#!/bin/bash
# SPDX-License-Identifier: MIT
# make deb.  The packages are unpacked in a directory, and never installed on this machine.
. tests/packaging/new-user.sh

root=$work/root

# Prints those files of our packages that an installed package has too.
shared_files()
{
	find "$root" ! -type d -printf '/%P\n' | xargs dpkg-query --search 2>/dev/null |
		grep -vE '^(libpfm-glue|perfmon2-|papi-perfmon)'
}

# Debian's udev, too, is only unpacked.
mode_after_udev()
{
	env -C "$work" apt-get -qq download udev 2>/dev/null && dpkg-deb -x "$work"/udev_*.deb "$work/udev"
	guest -- sh -c 'mkdir -p /run/udev/rules.d && chmod 600 /dev/perfmon &&
		cp root/lib/udev/rules.d/* /run/udev/rules.d &&
		udev/bin/udevadm test /sys/class/misc/perfmon >/dev/null 2>&1; stat -c %a /dev/perfmon'
}

clone
must "make deb succeeds" in_clone make deb
mv "$work/clone/build/packages" "$work"
rm -rf "$work"/{clone,cache}

tap_is "it makes five packages, besides debug symbols" \
	"$(find "$work/packages" -type f -printf '%f\n' | sed '/-dbgsym_/d; s/_.*//' | LC_ALL=C sort | xargs)" \
	"libpfm-glue-dev libpfm-glue1 papi-perfmon perfmon2-tools perfmon2-udev"
tap_run lintian --fail-on error "$work"/packages/*.deb
tap_is "lintian finds no error" "$status$(grep ^E: <<<"$stdout")" 0
tap_note "$stdout"
tap_like "the tools depend on the libraries that they load" \
	"$(dpkg-deb -f "$work"/packages/perfmon2-tools_*.deb Depends)" 'libdw1.*libjansson4.*libpfm4'

for deb in "$work"/packages/*.deb; do
	dpkg-deb -x "$deb" "$root"
done
tap_is "no file clashes with one of Debian's, PAPI's among them" "$(shared_files)" ""
tap_is "PAPI's package names its version" \
	"$(dpkg-deb -f "$work"/packages/papi-perfmon_*.deb Provides)" papi-perfmon-7.0
tap_is "and has the libraries and the writer" \
	"$(cd "$root/usr/lib/papi-perfmon" && echo lib/lib* bin/*writer)" \
	"lib/libpapi.a lib/libpapi.so lib/libpapi.so.7.0 lib/libsde.a lib/libsde.so lib/libsde.so.1 bin/papi_hl_output_writer"
tap_like "the hardening flags reached PAPI" \
	"$(nm -D "$root/usr/lib/papi-perfmon/lib/libpapi.so.7.0")" __sprintf_chk

export PKG_CONFIG_SYSROOT_DIR=$root
# The run path in PAPI's flags is right only for a package that is installed.
papi_path=$root/usr/lib/papi-perfmon/lib
try_installation "$root/usr" "$root/usr/lib/x86_64-linux-gnu"
tap_is "udev opens the device to all" "$(mode_after_udev)" 666
tap_done
