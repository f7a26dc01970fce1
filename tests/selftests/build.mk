# SPDX-License-Identifier: MIT
# The kernel selftests.  The Makefile beside this file builds them in a kernel tree.

SELFTEST_OUT := $(B)/tests/selftests
SELFTEST_SOURCES := $(wildcard tests/selftests/*.[cS])
SELFTESTS := $(patsubst tests/selftests/%.c,$(SELFTEST_OUT)/%,$(filter %_test.c,$(SELFTEST_SOURCES)))
SELFTEST_SUPPORT := $(patsubst tests/selftests/%,$(SELFTEST_OUT)/%.o, \
	$(filter-out %_test.c,$(SELFTEST_SOURCES)))
TEST_TARGETS += $(SELFTESTS)

.PHONY: selftests
selftests: $(SELFTESTS) ## Build the kernel selftests

# The harness does not pass the stricter warnings.
$(SELFTEST_OUT)/%.o: tests/selftests/% $(UAPI) $(KSELFTEST_HEADERS) | packages
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -Wall -Werror -D_GNU_SOURCE -I$(B)/include \
		-I$(KSELFTEST_INCLUDE)/perfmon -MMD -MP -c -o $@ $<

# Static programs start and fork much faster in the guest.
$(SELFTESTS): %: %.c.o $(SELFTEST_SUPPORT)
	@$(CC) $(LDFLAGS) -static -pthread -o $@ $^

-include $(wildcard $(SELFTEST_OUT)/*.d)

include tests/selftests/interface.mk
