#!/bin/sh
# SPDX-License-Identifier: MIT
# The library as its users meet it: PAPI's utilities, presets, permissions and the manual's example.
. tests/tap.sh
paranoid=/proc/sys/kernel/perf_event_paranoid

as_user()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# presets VARIABLE=VALUE...: the available ones, on one line.
presets()
{
	env "$@" papi_avail -a | sed -n 's/^PAPI_\([A-Z0-9_]*\) *0x.*/\1/p' | sort | xargs
}

tap_like "it has Debian's soname" "$(readelf -d build/lib/libpapi.so)" 'SONAME.*\[libpapi.so.7.0\]'
tap_is 'perfmon is component 0' "$(papi_component_avail | awk '/^Name:/ { print $2; exit }')" perfmon
tap_like 'masks are listed with their descriptions' "$(papi_native_avail -e BR_INST_RETIRED)" \
	':NOT_TAKEN -- Counts all not taken'

tap_run build/tests/papi/papi_example
tap_like "the manual's example samples" "$status $(echo "$stdout" | xargs)" \
	'^0 PAPI_TOT_CYC: 6[0-9]{7} events, 60 samples PAPI_BR_INS: 10[0-9]{6} events, 10 samples$'

tap_like "Skylake has PAPI's presets" "$(presets)" 'BR_INS.*L1_DCM.*TOT_CYC TOT_INS'

# A file of the user's own events has them all defined at the start.
for model in core nhm hsw_ep skl icx spr amd64_fam10h_barcelona amd64_fam17h_zen2 amd64_fam19h_zen4; do
	at_once=$(LIBPFM_FORCE_PMU=$model PAPI_USER_EVENTS_FILE=/dev/null papi_decode -a)
	echo "$at_once" | grep -q '^PAPI_TOT_INS,' || at_once='no PAPI_TOT_INS'
	tap_is "$model has the same presets when each is defined on first use" \
		"$(LIBPFM_FORCE_PMU=$model papi_decode -a)" "$at_once"
done
for model in icl icx spr; do
	tap_is "$model has ours where PAPI has none" \
		"$(LIBPFM_FORCE_PMU=$model papi_component_avail | sed -n 's/.*Preset: \([0-9]*\).*/\1/p;T;q')" 47
done
tap_like "a preset's note says what it counts" "$(LIBPFM_FORCE_PMU=spr papi_avail -e PAPI_CA_SHR)" \
	'All requests for ownership'
for model in ix86arch unknown; do
	tap_is "$model has the architectural presets" "$(presets LIBPFM_FORCE_PMU=$model)" \
		'BR_INS BR_MSP REF_CYC TOT_CYC TOT_INS'
done

printf '%s\n' CPU,skx CPU,skl PRESET,PAPI_TOT_CYC,NOT_DERIVED,cycles \
	PRESET,PAPI_BR_INS,DERIVED_ADD,branches,NO_SUCH_EVENT >/tmp/presets.csv
tap_is 'a preset with an unknown term is absent, not partial' \
	"$(presets PAPI_CSV_EVENT_FILE=/tmp/presets.csv)" TOT_CYC
tap_like 'a missing preset file is named' "$(PAPI_CSV_EVENT_FILE=/none papi_component_avail)" \
	'Disabled: .*PAPI_CSV_EVENT_FILE'
printf '%s\n' CPU,spr EVENT,NOT_BRANCHES,DERIVED_SUB,PAPI_TOT_INS,PAPI_BR_INS >/tmp/user.csv
tap_like "a user's event builds on our presets" \
	"$(LIBPFM_FORCE_PMU=spr PAPI_USER_EVENTS_FILE=/tmp/user.csv papi_command_line NOT_BRANCHES)" \
	'^NOT_BRANCHES :[[:space:]]+[1-9][0-9]+'

tap_like 'a kernel that seems to have no perfmon is named' \
	"$(unshare --mount sh -c 'mount -t tmpfs none /sys/kernel && papi_component_avail')" \
	'Disabled: .*perfmon'
echo 3 >$paranoid
tap_like 'the paranoia level is named' "$(as_user papi_component_avail)" \
	'Disabled: .*perf_event_paranoid'
tap_done
