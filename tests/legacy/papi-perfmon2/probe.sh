# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034
# For the tests that drive papi_probe.  Its loop has 10,050,000 cycles and 5,025,000 branches, so
# these thresholds give 100 and 71 samples, and the handler's own events cannot add one.
. tests/tap.sh

CYCLES='add PAPI_TOT_CYC overflow PAPI_TOT_CYC 100000'
INSTRUCTIONS='add PAPI_TOT_INS overflow PAPI_TOT_INS 100000'
BRANCHES='add PAPI_BR_INS overflow PAPI_BR_INS 70000'

library=lib
export PAPI_CSV_EVENT_FILE=tests/legacy/papi-perfmon2/presets.csv

# probe NAME STEPS EXPECTED: what $library reports last.
probe()
{
	# shellcheck disable=SC2086 # The steps are words.
	tap_run env LD_LIBRARY_PATH="build/papi/$library" build/tests/legacy/papi_probe $2
	tap_is "$1" "$status: $stderr$(echo "$stdout" | tail -n 1)" "0: $3"
}
