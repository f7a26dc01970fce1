#!/bin/bash
# SPDX-License-Identifier: MIT
# Totals equal perf stat's.  In the guest.
. tests/clients/pfmon/common.sh

perf stat -x' ' -o "$work/perf" -e instructions:u,branches:u,cycles:u "$exact"
tap_is "instructions, branches and cycles" \
	"$(pfmon -e instructions,branches,cycles "$exact" | awk '{ print $1 }')" \
	"$(awk '/:u/ { print $1 }' "$work/perf")"
tap_done
