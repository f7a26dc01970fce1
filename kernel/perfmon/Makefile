# SPDX-License-Identifier: GPL-2.0
obj-y += perfmon.o
ccflags-y += -I$(src)

perfmon-y += $(addprefix perf/, counter.o)
perfmon-y += $(addprefix core/, access.o context.o pmd.o sets.o stats.o target.o trace.o)
perfmon-y += $(addprefix output/, buffer.o format_default.o format_ring.o message.o signal.o view.o)
perfmon-y += $(addprefix engine/, control.o gate.o live.o load.o overflow.o pause.o summed.o)
perfmon-y += $(addprefix abi/, calls.o file.o init.o ioctl.o pmc.o read.o status.o syscall.o sysfs.o vector.o)
