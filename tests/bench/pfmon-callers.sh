#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: pfmon-callers.sh [deep|lua]...
# What recording and reporting with callers adds to a program, beside perf with DWARF, in a guest with
# one CPU.  Both sample as often.  Fails if a limit is passed.
set -euo pipefail
. tests/bench/pfmon-common.sh

period=125000 # a millisecond of the guest

# beside_perf TITLE FUNCTION COMMAND...: both reports must name that caller.
beside_perf()
{
	local alone record report size peer_record peer_report

	measure '' "${@:3}"
	alone=$cost
	measure '' pfmon --profile -e instructions:u --long-smpl-periods=$period --format=json \
		--outfile=saved.json "${@:3}"
	record=$((cost - alone)) size=$(stat -c %s saved.json)
	measure_once "  $2 " pfmon --report saved.json
	report=$cost
	measure 'Captured and wrote' perf record -o perf.data -e instructions:u -c $period \
		--call-graph dwarf "${@:3}"
	peer_record=$((cost - alone))
	# At its cheapest, and with less to show: no process is started to find inlined functions.
	measure " $2\>" perf report --stdio --no-inline -i perf.data
	peer_report=$cost

	row "$1: record, million instr." $record $peer_record 1e6 -
	row "$1: and report" $((record + report)) $((peer_record + peer_report)) 1e6 0.5
	row "$1: saved file, KiB" "$size" "$(stat -c %s perf.data)" 1024 0.1
}

heading "with callers, beside $(perf version)"
[ $# -gt 0 ] || set -- deep lua
for program; do
	case $program in
	deep) beside_perf "30 frames" descend "$top/build/tests/pfmon/optimized" deep 1250 30 ;;
	lua)
		beside_perf Lua lua_pcallk "$top/build/tests/manual/lua" \
			"$top/Documentation/examples/words.lua" /usr/share/common-licenses/*
		;;
	esac
done
exit "$failed"
