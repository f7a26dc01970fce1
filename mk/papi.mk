# SPDX-License-Identifier: MIT
# PAPI with its own perfmon2 component and libpfm 3, in a prefix of its own.

PACKAGES += dpkg-dev patch libncurses-dev

PAPI_PREFIX := $(B)/papi
PAPI_LIBRARY := $(PAPI_PREFIX)/library.inputs
PAPI_PROGRAMS := $(PAPI_PREFIX)/programs.inputs

USER_TARGETS += $(PAPI_LIBRARY)
TEST_TARGETS += $(PAPI_PROGRAMS)

.PHONY: papi papi-inputs

papi: $(PAPI_LIBRARY) $(PAPI_PROGRAMS) ## Build PAPI's perfmon2 component, libpfm 3 and their tests

# The script compares contents, which also notices a removed patch or another PAPI_SRC.
$(PAPI_LIBRARY): papi-inputs | packages
	@mk/build-papi library $(PAPI_PREFIX)

$(PAPI_PROGRAMS): papi-inputs $(PAPI_LIBRARY)
	@mk/build-papi programs $(PAPI_PREFIX)
