#!/bin/sh
# SPDX-License-Identifier: MIT
# Each generation of PAPI under each form of the overflow vector.  On core2, libpfm 3 puts cycles
# in PMD17 and branches in PMD0.
. tests/clients/papi-perfmon2/probe.sh

# Cycles again, which must now take a general counter.
GENERAL_CYCLES='add CPU_CLK_UNHALTED:CORE_P overflow CPU_CLK_UNHALTED:CORE_P 100000'

warnings()
{
	dmesg | grep -c 'perfmon: papi_probe\[[0-9]*\].*ovfl_vector'
}

library=lib-passthrough
probe 'by default, a PAPI that passes the vector through gets 0x1 and one event' \
	"$CYCLES sample" 'samples 100, unclaimed 0, vectors 0x1:100'
tap_is 'a lone counter draws no warning' "$(warnings)" 0
vector_form pmd
probe 'under pmd, it gets 0x20000 and no event' \
	"$CYCLES sample" 'samples 0, unclaimed 100, vectors 0x20000:100'
probe 'under pmd, it charges branches to cycles' \
	"$CYCLES $BRANCHES sample" 'samples 71 0, unclaimed 100, vectors 0x1:71 0x20000:100'
probe 'under pmd, a fixed and a general counter wrap together' \
	"$CYCLES $GENERAL_CYCLES sample" 'samples 100 0, unclaimed 0, vectors 0x20001:100'

library=lib-translating
probe 'under pmd, a PAPI that translates is right' \
	"$CYCLES $BRANCHES sample" 'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'
probe 'under pmd, it loses one of two counters that wrap together' \
	"$CYCLES $INSTRUCTIONS sample" 'samples 0 100, unclaimed 0, vectors 0x2:100'

library=lib
for form in pmd index; do
	vector_form $form
	probe "under $form, our PAPI is right" \
		"$CYCLES $BRANCHES sample" 'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'
	probe "under $form, it gets a fixed and a general counter that wrap together" \
		"$CYCLES $GENERAL_CYCLES sample" 'samples 100 100, unclaimed 0, vectors 0x3:100'
done
tap_is 'none of those draws a warning' "$(warnings)" 0

library=lib-translating
probe 'under index, a PAPI that translates charges cycles to branches' \
	"$CYCLES $BRANCHES sample" 'samples 0 171, unclaimed 0, vectors 0x2:171'
tap_is 'and the kernel names the program and the setting' "$(warnings)" 1

library=lib-passthrough
probe 'under index, a PAPI that passes the vector through is right' \
	"$CYCLES $BRANCHES sample" 'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'

library=lib
unset PAPI_CSV_EVENT_FILE
probe "PAPI starts with its built-in presets" \
	"$CYCLES $BRANCHES sample" 'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'
tap_done
