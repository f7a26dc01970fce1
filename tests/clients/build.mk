# SPDX-License-Identifier: MIT
# Tests that use the subsystem the way other people's programs do.

CLIENT_TESTS := $(B)/tests/clients
TEST_TARGETS += $(addprefix $(CLIENT_TESTS)/,papi_probe shorten.so spin-10000000 spin-100000000)

$(CLIENT_TESTS)/papi_probe: tests/clients/papi-perfmon2/probe.c $(PAPI_LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -isystem $(PAPI_PREFIX)/include $(LDFLAGS) -o $@ $< \
		-L$(PAPI_PREFIX)/lib -lpapi

$(CLIENT_TESTS)/shorten.so: tests/clients/libpfm3/shorten.c $(UAPI) | packages
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -I$(B)/include -fPIC -shared $(LDFLAGS) -o $@ $<

$(CLIENT_TESTS)/spin-%: tests/clients/libpfm3/spin.S | packages
	@mkdir -p $(@D)
	@$(CC) -DINSTRUCTIONS=$* -static -nostdlib -o $@ $<

include $(sort $(wildcard tests/clients/*/*.mk))
