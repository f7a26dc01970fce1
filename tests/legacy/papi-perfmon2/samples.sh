#!/bin/sh
# SPDX-License-Identifier: MIT
# Exact counts and samples through PAPI's perfmon2 component.  On Intel, cycles and instructions
# take fixed counters and branches a general one.
. tests/legacy/papi-perfmon2/probe.sh

# libpfm 3 predates Zen, whose events here are those of family 10h.
if grep -q 'AMD EPYC' /proc/cpuinfo; then
	export LIBPFM_FORCE_PMU=16,16,2,3
fi
THREE='add PAPI_TOT_CYC add PAPI_TOT_INS add PAPI_BR_INS'

probe 'three events count exactly' "$THREE count" 'counts 10050000 10050000 5025000'
probe 'cycles alone' "$CYCLES sample" 'samples 100, unclaimed 0, vectors 0x1:100'
probe 'branches alone' "$BRANCHES sample" 'samples 71, unclaimed 0, vectors 0x1:71'
probe 'cycles, then branches' "$CYCLES $BRANCHES sample" \
	'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'
probe 'branches, then cycles' "$BRANCHES $CYCLES sample" \
	'samples 71 100, unclaimed 0, vectors 0x1:71 0x2:100'
probe 'an event that only counts gets no samples' "$CYCLES add PAPI_BR_INS sample" \
	'samples 100 0, unclaimed 0, vectors 0x1:100'
probe 'counters that wrap together share one vector' "$CYCLES $INSTRUCTIONS sample" \
	'samples 100 100, unclaimed 0, vectors 0x3:100'
probe 'profil fills and empties the buffer without loss' \
	'add PAPI_TOT_CYC profil PAPI_TOT_CYC 20001 buckets' 'buckets 502'

probe 'counts after a removal' "$THREE count remove PAPI_TOT_CYC count" 'counts 10050000 5025000'
probe 'an overflow set after a removal' \
	"$THREE remove PAPI_TOT_CYC overflow PAPI_BR_INS 70000 sample" \
	'samples 0 71, unclaimed 0, vectors 0x1:71'
probe 'an overflow set before a removal' \
	"$THREE overflow PAPI_BR_INS 70000 sample remove PAPI_TOT_CYC sample" \
	'samples 0 71, unclaimed 0, vectors 0x1:71'
probe 'an event added after a removal inherits no overflow' \
	"$THREE overflow PAPI_BR_INS 70000 remove PAPI_TOT_CYC add PAPI_TOT_CYC sample" \
	'samples 0 71 0, unclaimed 0, vectors 0x1:71'
probe 'a removed event overflows no more' "$BRANCHES $CYCLES sample remove PAPI_BR_INS sample" \
	'samples 100, unclaimed 0, vectors 0x1:100'

probe 'registers left by a destroyed event set give no samples' \
	"$BRANCHES sample renew $CYCLES sample" 'samples 100, unclaimed 0, vectors 0x1:100'
probe 'nor do two of them' "$CYCLES $INSTRUCTIONS sample renew $BRANCHES sample" \
	'samples 71, unclaimed 0, vectors 0x1:71'
tap_done
