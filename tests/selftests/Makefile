# SPDX-License-Identifier: GPL-2.0
# For tools/testing/selftests/perfmon in a kernel tree.

ifeq ($(shell $(CC) -dumpmachine | cut -d- -f1),x86_64)
# These need a boot parameter, or a machine without a PMU.
TEST_GEN_PROGS_EXTENDED := boot_parameter_test no_pmu_test selinux_test throttle_test watchdog_test
TEST_GEN_PROGS := $(filter-out $(TEST_GEN_PROGS_EXTENDED),$(basename $(wildcard *_test.c)))
endif

SUPPORT := $(filter-out %_test.c,$(wildcard *.c *.S))
LOCAL_HDRS += $(wildcard *.h)
CFLAGS += -O1 -g -Wall -D_GNU_SOURCE= $(KHDR_INCLUDES)
LDLIBS += -pthread

include ../lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(SUPPORT)
