#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: planted-kernel.sh [PATTERN]
# Plant faults in the kernel, one at a time, and see that a selftest fails on each.
set -euo pipefail
. tests/tap.sh

pattern=${1-}

# run KERNEL SELFTEST
run()
{
	tap_run tests/rig/vm --kernel "$1" --cpu skylake --smp 3 -- "build/tests/kernel/$2_test" </dev/null
}

# plant FAULT SELFTEST FILE OLD NEW
plant()
{
	[[ $1 =~ $pattern ]] || return 0
	run default "$2"
	tap_is "$2_test passes without the fault" "$status" 0
	mk/step kernel-planted tests/rig/strength/build-variant planted \
		"$PWD/tests/rig/strength/replace" "kernel/perfmon/$3" "${@:4}"
	run planted "$2"
	tap_like "$2_test catches $1" "$stdout" '^not ok'
	tap_note "$(grep '^not ok' <<<"$stdout" || true)"
}

plant "a dropped permission check on events that are reused" unprivileged engine/gated.c \
	'kept_scope ? pfm_allow_scope(ctx, kept_scope) : 0' '0 * kept_scope'
plant "a register number where the vector needs a position" vector abi/vector.h \
	'ctx->index_vector ? position : reg' 'reg'
plant "a kernel address for a PMD that does not count the kernel" disclosure engine/rule.c \
	'kernel_ip && (pmds & ctx->run.active->group->counts_kernel)' 'kernel_ip'
plant "a missing wake-up of the reader" remote engine/deferred.c \
	'wake_up_interruptible_all(&ctx->queue.wait);' 'barrier();'
plant "a missing wake-up of the blocked target" blocking engine/deferred.c \
	'wake_up(&target->wait);' 'barrier();'
plant "a queue that holds one message too many" status output/message.h \
	'== PFM_QUEUE_LEN' '> PFM_QUEUE_LEN'
plant "signals that go on after exec" signal engine/session.c \
	'pfm_signal_end_for_exec(ctx, current);' 'barrier();'
plant "lost samples that are not counted" ring output/ring.c \
	'atomic64_inc(&ctx->tally.lost_samples);' ''
plant "lost counters that are not reported" rivals engine/sharing.c \
	'else if (ctx->run.gate_open)' 'else if (false)'
plant "locked memory that is not given back" limits core/access.c \
	'pages_of(payer) - (size >> PAGE_SHIFT)' 'pages_of(payer)'
plant "a pause for a handler that is blocked" pause engine/pause.h \
	'!sigismember(&task->blocked, signum)' 'true'
plant "a rotating set that claims to have counted all the time" rotate engine/summed.c \
	'enabled - group->collected_enabled' 'running - group->collected_running'
plant "a descendant's gain of privilege that is not reported" exec engine/follow.c \
	'if (!exiting)' 'if (false)'
plant "an observer that claims to have counted while it yielded" yield engine/turns.c \
	'account = &ctx->tally.time_yielded;' ''
plant "new threads that begin with a whole period" follow_samples perf/tick.c \
	'mul_u64_u64_shr(phase, period, 64) + 1' '0 * phase + period'
plant "context switches that an ordinary user counts as 0" software perf/source.c \
	'case PFM_SW_CONTEXT_SWITCHES:' ''
plant "a stopped context that keeps its counters from a rival" idle_race engine/sharing.c \
	'!wanting && ctx->gated.idle_switches++ < PFM_IDLE_SWITCHES' 'true'
plant "a child that inherits half of a group" inherit_race perf/group.c 'group->complete && ' ''
plant "a time slice that ends early" random_slices engine/turns.c \
	'set->duration + set->timeout;' 'set->duration + set->timeout * 7 / 8;'
plant "a stack that is copied after its thread has changed its ids" stack output/stack.c \
	'&& belongs_to_creator(ctx)' '&& (belongs_to_creator(ctx) || true)'
tap_done
