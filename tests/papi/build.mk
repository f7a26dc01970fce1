# SPDX-License-Identifier: MIT

PACKAGES += gfortran libpapi-dev papi-tools python3

COMPONENT_TESTS := $(addprefix $(B)/tests/papi/,counting targets overflow profil hpcrun \
	names tour inherit periods signals fork descriptors derived limits rivals watchdog losses \
	software several presets sockets)
COMPONENT_EXAMPLE := $(B)/tests/papi/papi_example
COMPONENT_NAMED := $(B)/tests/papi/named
TEST_TARGETS += $(COMPONENT_TESTS) $(COMPONENT_EXAMPLE) $(COMPONENT_NAMED)

$(B)/tests/papi/several: $(GLUE_SO)
$(B)/tests/papi/several: private COMPONENT_TEST_LIBS := -lpfm-glue

# Bound at load, or the first of two measurements would count the dynamic linker.
$(COMPONENT_TESTS): $(B)/tests/papi/%: tests/papi/%.c \
		$(wildcard $(addprefix tests/papi/,harness.[ch] sampling.[ch])) \
		tests/check.h tests/library/filter.h tests/library/software_work.h | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -isystem $(B)/include $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -L$(B)/lib -lpapi $(COMPONENT_TEST_LIBS) -pthread -Wl,-z,now

$(COMPONENT_EXAMPLE): Documentation/examples/papi_example.c
$(COMPONENT_NAMED): tests/papi/named.c
$(COMPONENT_EXAMPLE) $(COMPONENT_NAMED): | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -isystem $(B)/include $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< \
		-L$(B)/lib -lpapi
