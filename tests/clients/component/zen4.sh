#!/bin/sh
# SPDX-License-Identifier: MIT
# PAPI's table has no Zen 4, whose basic events have the codes of the emulated Zen.
. tests/tap.sh
export LIBPFM_FORCE_PMU=amd64_fam19h_zen4

tap_is 'Zen 4 falls back' "$(papi_avail -a | sed -n 's/^PAPI_\([A-Z0-9_]*\) *0x.*/\1/p' | sort | xargs)" \
	'BR_CN BR_INS BR_MSP REF_CYC TOT_CYC TOT_INS'
tap_like 'and samples' "$(build/tests/component/papi_example)" 'PAPI_BR_INS: .*, 10 samples'
tap_done
