#!/bin/sh
# SPDX-License-Identifier: MIT
# The limits of `make bench-jobs`.  In a guest with two CPUs.
. tests/tap.sh

tap_run tests/bench/jobs.sh
tap_note "$stdout" "$stderr"
tap_is "whole jobs cost less than with perf_event" "$status" 0
tap_done
