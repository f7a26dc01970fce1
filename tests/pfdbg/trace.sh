#!/bin/sh
# SPDX-License-Identifier: MIT
# The heart of switches.sh, for the debug kernel: it has no dynamic debug, and starts programs slowly.
. tests/tap.sh

# It follows a program whose plan came first, so it must mark where its own results begin.
echo "TAP version 13"

pfdbg --on --ovfl-on >/dev/null
build/tests/pfdbg/provoke never_restarted >/dev/null
tap_is 'calls and overflows reach the log' \
	"$(dmesg | awk '/perfmon: call: / { c = 1 } /perfmon: overflow: / { o = 1 } END { print c o }')" 11
tap_done
