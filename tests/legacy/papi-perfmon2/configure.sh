#!/bin/sh
# SPDX-License-Identifier: MIT
# Stock PAPI's plain "./configure && make" works on our kernel.  Only configure looks at the kernel,
# so the host, which is far quicker, runs make.
. tests/tap.sh

vm=$PWD/tests/rig/vm
work=$PWD/build/tests/stock-papi
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
mkdir -p "${work%/*}"
if [ -n "${PAPI_SRC-}" ]; then
	cp -a "$PAPI_SRC" "$work"
else
	# With Debian's patches, a plain build fails on any kernel: it leaves libpfm4 out.
	mk/debian-source --original papi "$work" >&2
fi
cd "$work/src" || exit
unset MAKEFLAGS MFLAGS MAKELEVEL

tap_ok 'configure succeeds in the guest' "$vm" --cpu skylake --timeout 0 -- ./configure
tap_like 'it picks perf_event' "$(cat Makefile)" '^FILENAME *= *Rules.pfm4_pe$'
tap_is 'and leaves libpfm 3 out' "$(grep libpfm-3 Makefile)" ''
# A program that is linked to libpfm 3 must not run here, so go no further with one.
[ "$tap_failures" -eq 0 ] || { tap_done; exit; }

tap_ok 'make succeeds' make
tap_run "$vm" --cpu skylake -- env -u LD_LIBRARY_PATH utils/papi_component_avail
tap_like 'its perf_event component is active' "$(echo "$stdout" | sed '1,/^Active/d')" \
	'^Name: +perf_event '
tap_run "$vm" --cpu skylake -- env -u LD_LIBRARY_PATH utils/papi_command_line PAPI_TOT_INS
tap_like 'and counts' "$stdout" '^PAPI_TOT_INS :\s+[1-9][0-9]{6,}'
tap_done
