#!/bin/sh
# SPDX-License-Identifier: MIT
# usage: refusals.sh pebs|lbr|ibs
# libpfm 3's examples in x86/ need what the subsystem does not offer.  The trace must say what.
. tests/legacy/libpfm3/common.sh

# refused FEATURE EXAMPLE ARGUMENT...
refused()
{
	feature=$1
	shift
	dmesg --clear
	tap_run env PATH="$EXAMPLES" "$@"
	tap_like "$*: fails" "$status $stdout" '^1 |Error'
	tap_like "$*: the kernel names $feature" "$(dmesg)" "perfmon: call: .* = -22: .*$feature"
}

pfdbg --on >/dev/null
case $1 in
pebs)
	refused PEBS smpl_core_pebs "$SPIN"
	refused PEBS smpl_pebs "$SPIN"
	tap_run "$EXAMPLES/smpl_p4_pebs" "$SPIN"
	tap_like 'smpl_p4_pebs: refuses the processor itself' "$status $stderr" '^1 .*(Pentium|family)'
	;;
lbr)
	# libpfm 3 knows the branch record only on Nehalem.  It sees that PMC30 is not on offer and
	# gives up by itself, so pfmsetup makes the call that would have followed.
	tap_run env LIBPFM_FORCE_PMU=40 "$EXAMPLES/smpl_nhm_lbr" "$SPIN"
	tap_like 'smpl_nhm_lbr: finds its register missing' "$status ${stderr##*]}" 'cannot assign events'
	printf '%s\n' 'create_context 9' 'create_context 1' 'write_pmc 1 0 30 1' >/tmp/script
	refused LBR pfmsetup /tmp/script
	;;
ibs)
	refused IBS smpl_amd64_ibs --ibsop "$SPIN"
	refused IBS smpl_amd64_ibs --ibsfetch "$SPIN"
	;;
esac
tap_done
