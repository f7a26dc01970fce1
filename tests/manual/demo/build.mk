# SPDX-License-Identifier: MIT
# The demonstration.  Other fragments append programs to DEMO_STEPS, which run in the guest after
# PAPI's, and add what they need as prerequisites of demo-programs.

TEST_TARGETS += demo-programs

.PHONY: demo demo-programs

demo: all demo-programs ## Build everything, then sample a program on the patched kernel
	@tests/rig/vm --cpu core2 -- tests/manual/demo/run tests/manual/demo/papi.sh $(DEMO_STEPS) </dev/null

demo-programs: $(B)/tests/manual/demo/profile

# -rdynamic lets dladdr() name the functions.
$(B)/tests/manual/demo/profile: tests/manual/demo/profile.c tests/manual/demo/workload.c tests/manual/demo/workload.h \
		$(PAPI_LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -fno-tree-vectorize -isystem $(PAPI_PREFIX)/include \
		-rdynamic $(LDFLAGS) -o $@ $(filter %.c,$^) -L$(PAPI_PREFIX)/lib -lpapi
