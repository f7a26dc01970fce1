#!/bin/sh
# SPDX-License-Identifier: MIT
# PAPI's configure must overlook the file that the old clients must read.
. tests/legacy/papi-perfmon2/probe.sh
version=/sys/kernel/perfmon/version

# configure runs under either shell, and asks in these words.
for shell in dash bash; do
	tap_run $shell -c "test -r $version"
	tap_is "$shell's test -r denies the version file" "$status$stderr" 1
done
tap_is 'yet it can be read' "$(cat $version)" 2.9

library=lib-unpatched
unset PAPI_CSV_EVENT_FILE
probe "PAPI's perfmon2 component starts, with its built-in presets" \
	"$CYCLES $BRANCHES sample" 'samples 100 71, unclaimed 0, vectors 0x1:100 0x2:71'
tap_done
