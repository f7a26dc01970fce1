#!/bin/bash
# SPDX-License-Identifier: MIT
# The limits of `make bench-pfmon`.  In a guest with one CPU.
. tests/clients/pfmon/common.sh

tap_run tests/bench/pfmon.sh
tap_note "$stdout" "$stderr"
tap_is "pfmon's costs are within their limits" "$status" 0
tap_done
