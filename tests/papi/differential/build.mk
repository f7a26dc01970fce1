# SPDX-License-Identifier: MIT

DIFFERENTIAL := $(B)/tests/papi/differential
DIFFERENTIAL_FILES := $(wildcard tests/papi/differential/*.[chS])
TEST_TARGETS += $(DIFFERENTIAL)/papi $(DIFFERENTIAL)/tree
PACKAGES += libpapi7.0 linux-perf

# No run path, so that the environment picks the library.  Bound at load, or the dynamic linker
# would be counted.
$(DIFFERENTIAL)/papi: $(filter-out %/tree.c,$(DIFFERENTIAL_FILES)) | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -isystem $(B)/include $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -O2 \
		$(LDFLAGS) -o $@ $(filter %.c %.S,$^) -L$(B)/lib -lpapi -pthread -Wl,-z,now

# Static, so that an exec adds little to the known count.
$(DIFFERENTIAL)/tree: $(addprefix tests/papi/differential/,tree.c loop.S loop.h random.h) | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -static -o $@ \
		$(filter %.c %.S,$^) -pthread
