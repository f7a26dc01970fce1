#!/bin/bash
# SPDX-License-Identifier: MIT
# The cheapest of 100 pairs of marks, beside PAPI's high-level pair on perf_event, in a guest with
# one CPU.  Fails if a limit is passed.
set -euo pipefail
. tests/bench/pfmon-common.sh

# beside_papi TITLE OUR-EVENTS PAPIS-EVENTS [LIMIT]: both must have counted the first, instructions.
beside_papi()
{
	local ours

	measure_once '^ *[1-9][0-9]* instructions' pfmon --regions -e "$2" "$top/build/tests/bench/regions-ours"
	grep -q '^# region solve: 100 calls' log
	ours=$(sed -n 's/^pair: //p' log)
	rm -rf papi_hl_output*
	PAPI_EVENTS=$3 measure_once '^pair' "$top/build/tests/bench/regions-peer"
	grep -q '"PAPI_TOT_INS": *"[1-9]' papi_hl_output/*
	row "$1" "$ours" "$(sed -n 's/^pair: //p' log)" 1 "${4-0.5}"
}

heading "a region's marks, beside PAPI's"
beside_papi "3 events" instructions,cycles,branches PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS
beside_papi "2 events and task-clock" instructions,cycles,task-clock \
	PAPI_TOT_INS,PAPI_TOT_CYC,perf::TASK-CLOCK
# The target of a half is missed here, so this limit only keeps the row from getting worse.
PAPI_MULTIPLEX=1 beside_papi "7 events in turns" \
	instructions,cycles,branches,r1c4,r20c4,r10c4,r40c4 \
	"PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS$(printf ',BR_INST_RETIRED:%s' CONDITIONAL NEAR_TAKEN NOT_TAKEN FAR_BRANCH)" \
	1.6
exit "$failed"
