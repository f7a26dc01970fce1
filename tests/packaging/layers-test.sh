#!/bin/bash
# SPDX-License-Identifier: MIT
# mk/lint-layers accepts the kernel, and objects to each thing that it is there to find.
. tests/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# objects_to WHAT FILE LINE COMPLAINT
objects_to()
{
	rm -rf "$work/kernel"
	cp -R kernel "$work"
	echo "$3" >>"$work/kernel/perfmon/$2"
	tap_run mk/lint-layers "$work/kernel"
	tap_like "it objects to $1" "$status $stderr" "^1 $4"
}

tap_ok "the kernel passes" mk/lint-layers
objects_to "an include of a higher layer" perf/label.c '#include "abi/device.h"' 'these include a header'
objects_to "a cycle within a layer" engine/gate.c '#include "engine/turns.h"' 'these modules include'
objects_to "a perf event elsewhere" core/set.c 'struct perf_event *event;' 'only perf/'
objects_to "a store to the run state" engine/gate.c 'ctx->run.gate_open = true;' 'only engine/state.h'
objects_to "an atomic change of it" abi/sets.c 'set_bit(0, &ctx->run.pending);' 'only engine/state.h'
tap_done
