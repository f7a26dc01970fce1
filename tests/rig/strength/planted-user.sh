#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: planted-user.sh [PATTERN]
# Plant faults in a copy of the library and the tools, one at a time, and see that a test fails on each.
set -euo pipefail
. tests/tap.sh

pattern=${1-} top=$PWD
copy=$(mktemp -d "$top/build/planted.XXXXXX")
trap 'rm -rf "$copy"' EXIT
chmod 755 "$copy"
rsync -a --exclude={/.git,/build/rig,/build/logs,'/build/planted.*',/build/sanitized} . "$copy"
ln -s "$top/build/rig" "$copy/build/rig"
cd "$copy"
declare -A passes

# run ENTRY PROGRAM: builds that under build/ first.
run()
{
	MAKEFLAGS='' make -s "$copy/build/$2" >&2
	tap_run tests/run "^$1\$" </dev/null
}

# plant FAULT ENTRY PROGRAM FILE OLD NEW
plant()
{
	[[ $1 =~ $pattern ]] || return 0
	if [ -z "${passes[$2]-}" ]; then
		run "$2" "$3"
		tap_is "$2 passes in the copy" "$status" 0
		passes[$2]=yes
	fi
	tests/rig/strength/replace "${@:4}"
	run "$2" "$3"
	tap_like "$2 catches $1" "$stdout" "^ +$2: not ok"
	cp "$top/$4" "$4"
}

library=(library/verdict tests/library/verdict_test libpfm-glue/verdict.c)
plant "a CPU's going offline that is no cause" "${library[@]}" \
	'status->cpu_offlines ? PFG_CAUSE_CPU_OFFLINE : 0' '0'
plant "a throttled count that is called exact" "${library[@]}" \
	'value->state = PFG_THROTTLED;' 'value->state = PFG_EXACT;'
plant "yielded time that is left out of an estimate" "${library[@]}" \
	' + status->time_yielded;' ';'
plant "a new kind of loss that is ignored" "${library[@]}" \
	'status->reserved2[i] ? PFG_CAUSE_UNKNOWN : 0' '0'
plant "a number that wraps" pfmon/properties tests/pfmon/properties libpfm-glue/number.c \
	'__builtin_mul_overflow(*value, base, value) ||' '(*value *= base, false) ||'
plant "a region that includes all before it" pfmon/regions tests/pfmon/marked libpfm-glue/regions.c \
	'now->raw - began->raw' 'now->raw'

plant "a wrong bit in PAPI's vector" papi/overflow/zen lib/libpapi.so.7.0 libpfm-glue/papi/sampling.c \
	'1ULL << sample->event' '1ULL'
plant "presets that are not counted" papi/names lib/libpapi.so.7.0 libpfm-glue/papi/presets.c \
	'count += _papi_hwi_presets[i].count > 0;' 'count++;'

plant "a quote that ends a field of CSV" pfmon/reports bin/pfmon tools/pfmon/report/csv.c \
	"if (*text == '\"')" 'if (false)'
plant "a byte-order mark that is refused" pfmon/reports bin/pfmon tools/pfmon/report/json_text.c \
	'? 3 : 0' '? 0 : 0'
plant "a spread that is too small" pfmon/views bin/pfmon tools/pfmon/report/noise.c \
	'series->squares / (series->count - 1)' 'series->squares / series->count'
plant "a metric that rests on a count of 0" pfmon/formulas tests/pfmon/formulas \
	tools/pfmon/metrics/formula.c 'if (stack[0].zero)' 'if (false)'
plant "a metric of scaled counts that is called exact" pfmon/metric-reports bin/pfmon \
	tools/pfmon/metrics/metric.c 'PFG_SCALED ? PFG_SCALED : PFG_SHORT' 'PFG_SCALED ? PFG_EXACT : PFG_SHORT'

plant "a self-test that accepts two equal faults" pfdbg/judge tests/pfdbg/judge \
	tools/pfdbg/selftest_judge.c '? BOTH_OFF : AGREES' '? AGREES : BOTH_OFF'
tap_done
