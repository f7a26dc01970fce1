# SPDX-License-Identifier: MIT
# The proof that the emulated PMU counts exactly.

PMU_PROOFS := $(addprefix $(B)/tests/pmu_,count sample flops topdown intel amd energy uncore)
PMU_PROGRAM32 := $(B)/tests/pmu_program32
TEST_TARGETS += $(PMU_PROOFS) $(PMU_PROGRAM32)

# The harness does not pass the stricter warnings.
$(PMU_PROOFS): $(B)/tests/%: tests/rig/tests/%.c tests/rig/tests/pmu_loops.S \
		$(wildcard tests/rig/tests/*.h) tests/rig/totals.h $(KSELFTEST_HEADERS) | packages
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -Wall -Werror \
		-D_GNU_SOURCE -DPROGRAM32='"$(PMU_PROGRAM32)"' -I$(KSELFTEST_INCLUDE)/perfmon \
		$(LDFLAGS) -o $@ $< tests/rig/tests/pmu_loops.S

$(PMU_PROGRAM32): tests/rig/tests/pmu_program32.S | packages
	@mkdir -p $(@D)
	@$(CC) -m32 -static -nostdlib -o $@ $<
