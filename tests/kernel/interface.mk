# SPDX-License-Identifier: MIT
# What interface.suite needs beside the programs: 32-bit builds of some, and an SELinux policy.

PACKAGES += libc6-dev-i386 lib32gcc-12-dev secilc

SELFTESTS_32 := $(patsubst %,$(SELFTEST_OUT)/32/%_test,default_format ring sets remote seccomp)
SELFTEST_SUPPORT_32 := $(patsubst %,$(SELFTEST_OUT)/32/lib/%.o, \
	calls.c pmu.c system.c sampling.c worker.c loops32.S)
SELFTEST_POLICY := $(SELFTEST_OUT)/selinux_policy
TEST_TARGETS += $(SELFTESTS_32) $(SELFTEST_POLICY)
selftests: $(SELFTESTS_32) $(SELFTEST_POLICY)

# The native <asm/*.h> serve both word sizes.  gcc-multilib would link them into /usr/include,
# but it conflicts with cross compilers.
$(SELFTEST_OUT)/32/%.o: tests/kernel/% $(UAPI) $(KSELFTEST_HEADERS) | packages
	@mkdir -p $(@D)
	@$(CC) -m32 -fno-pie $(CPPFLAGS) $(CFLAGS) -O1 -Wall -Werror -D_GNU_SOURCE \
		$(SELFTEST_INCLUDES) -idirafter /usr/include/x86_64-linux-gnu \
		-Wno-pointer-to-int-cast -MMD -MP -c -o $@ $<

$(SELFTESTS_32): %: %.c.o $(SELFTEST_SUPPORT_32)
	@$(CC) -m32 $(LDFLAGS) -static -pthread -o $@ $^

$(SELFTEST_POLICY): tests/kernel/selinux_policy.cil | packages
	@mkdir -p $(@D)
	@secilc --output=$@ --filecontext=/dev/null $<

-include $(wildcard $(SELFTEST_OUT)/32/*.d $(SELFTEST_OUT)/32/lib/*.d)
