#!/bin/bash
# SPDX-License-Identifier: MIT
# The sanitized build is instrumented, and its runner notices a fault that a test would hide.
. tests/tap.sh

for fault in overrun:heap-buffer-overflow overflow:ILL leak:'detected memory leaks'; do
	tap_run tests/rig/sanitized/run sh -c "build/tests/misbehave ${fault%:*} 2>/dev/null; :"
	tap_like "${fault%:*}" "$status $(grep ERROR <<<"$stdout")" "^1 .*Sanitizer: ${fault#*:}"
done
for file in bin/pfmon bin/pfdbg lib/libpfm-glue.so; do
	tap_like "$file is instrumented" "$(nm -D "build/sanitized/build/$file")" __asan_report_load
done
tap_done
