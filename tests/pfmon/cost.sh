#!/bin/bash
# SPDX-License-Identifier: MIT
# The limits of `make bench-pfmon`.  In a guest with one CPU.
. tests/pfmon/common.sh

for script in pfmon pfmon-callers pfmon-tasks pfmon-regions; do
	tap_run tests/bench/$script.sh
	tap_note "$stdout" "$stderr"
	tap_is "the costs of $script.sh are within their limits" "$status" 0
done
tap_done
