# SPDX-License-Identifier: MIT

PACKAGES += gfortran libpapi-dev papi-tools python3

COMPONENT_TESTS := $(addprefix $(B)/tests/component/,counting targets overflow profil hpcrun \
	names tour inherit periods signals fork descriptors derived limits rivals watchdog losses \
	software several presets sockets)
COMPONENT_EXAMPLE := $(B)/tests/component/papi_example
COMPONENT_NAMED := $(B)/tests/component/named
TEST_TARGETS += $(COMPONENT_TESTS) $(COMPONENT_EXAMPLE) $(COMPONENT_NAMED)

$(B)/tests/component/several: $(GLUE_SO)
$(B)/tests/component/several: private COMPONENT_TEST_LIBS := -lpfm-glue

# Bound at load, or the first of two measurements would count the dynamic linker.
$(COMPONENT_TESTS): $(B)/tests/component/%: tests/clients/component/%.c \
		$(wildcard $(addprefix tests/clients/component/,harness.[ch] sampling.[ch])) \
		tests/clients/glue/filter.h tests/clients/glue/software_work.h | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -isystem $(B)/include $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -L$(B)/lib -lpapi $(COMPONENT_TEST_LIBS) -pthread -Wl,-z,now

$(COMPONENT_EXAMPLE): Documentation/examples/papi_example.c
$(COMPONENT_NAMED): tests/clients/component/named.c
$(COMPONENT_EXAMPLE) $(COMPONENT_NAMED): | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -isystem $(B)/include $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< \
		-L$(B)/lib -lpapi
