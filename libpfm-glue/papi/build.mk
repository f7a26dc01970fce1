# SPDX-License-Identifier: MIT
# libpapi with the perfmon component.  Its users depend on $(COMPONENT_PAPI).

COMPONENT_SOURCES := $(wildcard libpfm-glue/papi/*.c)
COMPONENT_LIBRARY := $(B)/lib/libpapi.so.7.0
COMPONENT_HEADERS := $(B)/include/papi.h $(B)/include/papiStdEventDefs.h
COMPONENT_PAPI := $(COMPONENT_LIBRARY) $(COMPONENT_HEADERS)
COMPONENT_UTILITIES := $(addprefix $(B)/bin/papi_, \
	avail command_line component_avail cost decode event_chooser mem_info native_avail version)
COMPONENT_LICENSE := $(B)/share/papi/LICENSE.txt
COMPONENT_UPSTREAM := $(CACHE)/papi/upstream/src

USER_TARGETS += $(COMPONENT_PAPI) $(COMPONENT_UTILITIES)
TIDY_SOURCES += $(COMPONENT_SOURCES)
TIDY_FLAGS += -isystem $(B)/papi-patched -idirafter $(COMPONENT_UPSTREAM) -DNO_CONFI \
	-DHAVE_THREAD_LOCAL_STORAGE=__thread -DPAPI_NUM_COMP=2 -DOSLOCK=\"linux-lock.h\" -DOSCONTEXT=\"linux-context.h\"

.PHONY: libpapi
libpapi: $(COMPONENT_PAPI) $(COMPONENT_UTILITIES) $(COMPONENT_LICENSE) ## Build PAPI with the perfmon component

lint-tidy: $(COMPONENT_HEADERS) $(B)/papi-patched/papi_vector.h

$(B)/papi-patched/papi_vector.h: $(wildcard patches/papi/*-core-*.patch) | $(COMPONENT_LIBRARY)
	@mkdir -p $(@D)
	@cp $(COMPONENT_UPSTREAM)/$(@F) $@
	@sed -s -n '\,^--- a/src/$(@F),,$$p' $(sort $^) | patch --silent $@

$(COMPONENT_LIBRARY): $(COMPONENT_SOURCES) $(wildcard libpfm-glue/papi/*.h) \
		libpfm-glue/papi/Rules.perfmon $(GLUE_HEADERS) $(GLUE_A) $(PAPI_COMPONENT_INPUTS) | packages
	@mk/step papi-perfmon mk/build-papi-component $(@D) perfmon libpfm-glue/papi

# Building the library fetches the source that these come from.
$(COMPONENT_HEADERS): | $(COMPONENT_LIBRARY)
	@install -D -m 644 $(COMPONENT_UPSTREAM)/$(@F) $@

$(COMPONENT_LICENSE): | $(COMPONENT_LIBRARY)
	@install -D -m 644 $(COMPONENT_UPSTREAM)/../$(@F) $@

$(B)/bin/papi_command_line: COMPONENT_EXTRA := testlib/do_loops.c
$(B)/bin/papi_cost: COMPONENT_EXTRA := utils/cost_utils.c

$(COMPONENT_UTILITIES): $(COMPILER) | $(COMPONENT_PAPI)
	@mkdir -p $(@D)
	@$(CC) -I$(COMPONENT_UPSTREAM) -I$(COMPONENT_UPSTREAM)/testlib $(CPPFLAGS) $(CFLAGS) -w \
		$(LDFLAGS) -o $@ \
		$(addprefix $(COMPONENT_UPSTREAM)/,utils/$(@F).c utils/print_header.c $(COMPONENT_EXTRA)) \
		-L$(B)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lpapi -lm
