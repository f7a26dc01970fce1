# SPDX-License-Identifier: GPL-2.0
obj-y += perfmon.o

perfmon-y := access.o buffer.o calls.o context.o control.o counter.o file.o \
	     format_default.o format_ring.o gate.o init.o ioctl.o live.o \
	     load.o message.o overflow.o pause.o pmc.o pmd.o read.o sets.o \
	     signal.o stats.o status.o summed.o syscall.o sysfs.o target.o \
	     trace.o vector.o view.o
