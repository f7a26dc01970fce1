#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: libpfm3-refusals.sh pebs|lbr|ibs
# libpfm 3's examples in x86/ need what the subsystem does not offer.  The trace must say what.
. tests/clients/libpfm3.sh

# refused FEATURE EXAMPLE ARGUMENT...
refused()
{
	feature=$1
	shift
	dmesg --clear
	tap_run env PATH="$EXAMPLES" "$@" "$SPIN"
	tap_is "$*: fails" "$status" 1
	tap_like "$*: the kernel names $feature" "$(dmesg)$stderr" "perfmon: call: .* = -22: .*$feature"
}

pfdbg --on >/dev/null
case $1 in
pebs)
	refused PEBS smpl_core_pebs
	refused PEBS smpl_pebs
	tap_run "$EXAMPLES/smpl_p4_pebs" "$SPIN"
	tap_like 'smpl_p4_pebs: refuses the processor itself' "$status $stderr" '^1 .*(Pentium|family)'
	;;
lbr)
	# libpfm 3 knows the branch record only on Nehalem.
	export LIBPFM_FORCE_PMU=40
	refused LBR smpl_nhm_lbr
	;;
ibs)
	refused IBS smpl_amd64_ibs --ibsop
	refused IBS smpl_amd64_ibs --ibsfetch
	;;
esac
tap_done
