# SPDX-License-Identifier: MIT
# Programs that were written for perfmon2 2.9: libpfm 3's, and PAPI's old component.

LEGACY_TESTS := $(B)/tests/legacy
TEST_TARGETS += $(addprefix $(LEGACY_TESTS)/,papi_probe shorten.so spin-10000000 spin-100000000)

$(LEGACY_TESTS)/papi_probe: tests/legacy/papi-perfmon2/probe.c $(PAPI_LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -isystem $(PAPI_PREFIX)/include $(LDFLAGS) -o $@ $< \
		-L$(PAPI_PREFIX)/lib -lpapi

$(LEGACY_TESTS)/shorten.so: tests/legacy/libpfm3/shorten.c $(UAPI) | packages
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -I$(B)/include -fPIC -shared $(LDFLAGS) -o $@ $<

$(LEGACY_TESTS)/spin-%: tests/legacy/libpfm3/spin.S | packages
	@mkdir -p $(@D)
	@$(CC) -DINSTRUCTIONS=$* -static -nostdlib -o $@ $<
