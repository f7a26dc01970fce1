# SPDX-License-Identifier: MIT
# The kernel selftests.  The Makefile beside this file builds them in a kernel tree.

SELFTEST_OUT := $(B)/tests/kernel
SELFTESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/kernel/*_test.c))
SELFTEST_SUPPORT := $(patsubst %,$(B)/%.o,$(wildcard tests/kernel/lib/*.[cS]))
# The harness is included as "../" by the tests, and as "../../" by lib/.
SELFTEST_INCLUDES := -I$(B)/include -I$(KSELFTEST_INCLUDE)/perfmon -I$(KSELFTEST_INCLUDE)/perfmon/lib
TEST_TARGETS += $(SELFTESTS)

.PHONY: selftests
selftests: $(SELFTESTS) ## Build the kernel selftests

# The harness does not pass the stricter warnings.
$(SELFTEST_OUT)/%.o: tests/kernel/% $(UAPI) $(KSELFTEST_HEADERS) | packages
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -O1 -Wall -Werror -D_GNU_SOURCE $(SELFTEST_INCLUDES) \
		-MMD -MP -c -o $@ $<

# Static programs start and fork much faster in the guest.
$(SELFTESTS): %: %.c.o $(SELFTEST_SUPPORT)
	@$(CC) $(LDFLAGS) -static -pthread -o $@ $^

-include $(wildcard $(SELFTEST_OUT)/*.d $(SELFTEST_OUT)/lib/*.d)

include tests/kernel/interface.mk
