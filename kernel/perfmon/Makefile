# SPDX-License-Identifier: GPL-2.0
obj-y += perfmon.o
ccflags-y += -I$(src)

# From the lowest layer up.  Each includes only its own headers and those of earlier ones.
perfmon-y += perf/counter.o perf/family.o perf/group.o perf/label.o perf/source.o perf/tick.o
perfmon-y += core/access.o core/context.o core/pmu.o core/refusal.o core/reset.o core/set.o
perfmon-y += core/stats.o core/target.o core/trace.o
perfmon-y += output/buffer.o output/format.o output/format_default.o output/format_ring.o
perfmon-y += output/message.o output/ring.o output/signal.o output/stack.o output/threads.o
perfmon-y += output/view.o
perfmon-y += engine/control.o engine/deferred.o engine/events.o engine/follow.o engine/gate.o
perfmon-y += engine/gated.o engine/live.o engine/load.o engine/overflow.o engine/pause.o
perfmon-y += engine/roots.o engine/rule.o engine/session.o engine/sharing.o engine/state.o
perfmon-y += engine/summed.o engine/turns.o
perfmon-y += abi/calls.o abi/create.o abi/device.o abi/event.o abi/file.o abi/init.o abi/ioctl.o
perfmon-y += abi/pmc.o abi/pmd.o abi/read.o abi/sets.o abi/status.o abi/syscall.o abi/sysfs.o
perfmon-y += abi/vector.o
