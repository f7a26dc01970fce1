#!/bin/sh
# SPDX-License-Identifier: MIT
# Presets that PAPI's table lacks, or defines through perf.  In the guest, on Zen 4.
. tests/tap.sh

tap_like 'Zen 4 samples' "$(build/tests/papi/papi_example)" 'PAPI_BR_INS: .*, 10 samples'
tap_like "Zen 2 has the one that is a cache event of perf's" \
	"$(LIBPFM_FORCE_PMU=amd64_fam17h_zen2 papi_avail -a)" '^PAPI_L1_DCA '
tap_done
