# SPDX-License-Identifier: MIT
# Read by PAPI's make through MAKEFILES: also put the shared library's objects in $(PAPI_ARCHIVE).

.SECONDEXPANSION:

pic/libpapi.so: | $(PAPI_ARCHIVE)

$(PAPI_ARCHIVE): $$(PIC_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^
