# SPDX-License-Identifier: GPL-2.0
# For tools/testing/selftests/perfmon in a kernel tree.

ARCH ?= $(shell uname -m)
ifneq ($(filter x86 x86_64,$(ARCH)),)
# These need a boot parameter, a machine without a working PMU, or an SELinux with no policy yet.
TEST_GEN_PROGS_EXTENDED := boot_parameter_test dead_pmu_test no_pmu_test selinux_test \
	tickless_test tracepoint_test
TEST_GEN_PROGS := $(filter-out $(TEST_GEN_PROGS_EXTENDED),$(basename $(wildcard *_test.c)))
endif

LOCAL_HDRS += $(wildcard lib/*.h)
CFLAGS += -O1 -g -Wall $(KHDR_INCLUDES)
LDLIBS += -pthread

include ../lib.mk

SUPPORT := $(patsubst %,$(OUTPUT)/%.o,$(notdir $(wildcard lib/*.[cS])))
EXTRA_CLEAN := $(SUPPORT)

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(SUPPORT)

$(SUPPORT): $(OUTPUT)/%.o: lib/% $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(CPPFLAGS) -c -o $@ $<
