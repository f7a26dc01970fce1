#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: guest.sh COMPONENT PREFIX [all]
# Runs what host.sh has built, where that component must be the CPU's.  In its directory.
# shellcheck source=tests/tap.sh
. ./tap.sh
component=$1 prefix=$2 extent=${3-}
results='counts 4 2 overflow 4 calls 4 profil 4 samples 4 multiplex 10'
unset LD_LIBRARY_PATH

ours()
{
	LD_LIBRARY_PATH=$prefix/lib "$@"
}

as_user()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# The lines about the components that Debian's has too, as far as they can be alike.
components()
{
	sed -n '/^Compiled-in/,$p' | awk '/^Name:/ { skip = $2 ~ /^(rocm_smi|sockets|perfmon)$/ }
		/^Name: +perf_event / && mode == "perfmon" { skip = 1 } NF && !skip' mode="$component"
}

# regions [ours]: the high-level output, without what varies.
regions()
{
	local directory

	directory=$(mktemp -d)
	PAPI_EVENTS=PAPI_TOT_INS,PAPI_BR_INS,perf::PAGE-FAULTS PAPI_OUTPUT_DIRECTORY=$directory \
		"$@" ./stock regions
	cp -R "$directory/papi_hl_output" "regions-$component-${1-debians}"
	sed -E 's/("PAPI_[A-Z_]+":"[0-9])[0-9]{6}"/\1M"/; s/"[0-9]+"/N/' "$directory"/*/*.json |
		grep -v '"cpu_info"\|"component"'
}

check_languages()
{
	tap_is "a static program counts" "$(./static 2>&1 | xargs)" "$component $results"
	tap_is "and one in Fortran" "$(./fortran 2>&1)" "0 2"
	tap_is "sde counts and overflows" "$(./sde 2>&1)" "35 steps, 3 overflows"
	tap_is "in a static program too" "$(./sde-static 2>&1)" "35 steps, 3 overflows"
}

check_regions()
{
	local debians

	debians=$(regions)
	tap_like "Debian's high-level output has the loop" "$debians" '"PAPI_TOT_INS":"2M"'
	tap_is "ours is the same" "$(regions ours)" "$debians"
}

check_rest()
{
	tap_is "Debian's own library gives these results" "$(./stock | xargs)" "perf_event $results"
	tap_is "perf_event can be chosen" "$(PAPI_CPU_COMPONENT=perf_event ./static 2>&1 | xargs)" \
		"perf_event $results"
	rm -f /dev/perfmon
	tap_is "a container without the device gets it too" \
		"$(PFG_ENTRY=ioctl as_user ./static 2>&1 | xargs)" "perf_event $results"
	tap_is "its presets are Debian's" \
		"$(PFG_ENTRY=ioctl "$prefix/bin/papi_avail" -d | grep -v MHz)" \
		"$(/usr/bin/papi_avail -d | grep -v MHz)"
	tap_like "PAPI_VERBOSE tells of it" "$(PFG_ENTRY=ioctl PAPI_VERBOSE=1 ./sde 2>&1)" \
		'^PAPI: perfmon: counting through perf_event instead: .*perfmon'
}

tap_is "a program that was linked with Debian's runs on ours" \
	"$(ours as_user ./stock 2>&1 | xargs)" "$component $results"
tap_like "the CPU's component can be disabled as perf_event" "$(ours ./stock perf_event 2>&1)" \
	'Disabled by PAPI_disable_component'
list=$("$prefix/bin/papi_component_avail")
tap_is "papi_component_avail says what Debian's does" "$(components <<<"$list")" \
	"$(/usr/bin/papi_component_avail | components)"
tap_is "it shows which is active" "$(awk '/^Active/ { getline; print $2 }' <<<"$list")" "$component"

if [ "$component" = perfmon ] || [ "$extent" = all ]; then
	check_languages
	check_regions
fi
if [ "$component" = perf_event ]; then
	tap_like "the list says why it is not perfmon" "$list" 'Disabled: this kernel has no perfmon'
	tap_like "perfmon can be demanded" "$(PAPI_CPU_COMPONENT=perfmon ./static 2>&1)" \
		'^static: .*this kernel has no perfmon'
else
	tap_like "a wrong choice is named" "$(PAPI_CPU_COMPONENT=perf ./static 2>&1)" \
		"PAPI_CPU_COMPONENT is 'perf'; it can be perfmon or perf_event"
	chmod 600 /dev/perfmon
	tap_like "a lack of permission is not taken for absence" \
		"$(PFG_ENTRY=ioctl as_user ./static 2>&1)" '/dev/perfmon is needed .* may not be opened'
fi
[ "$extent" != all ] || check_rest
tap_done
