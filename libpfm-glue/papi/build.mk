# SPDX-License-Identifier: MIT
# libpapi with the perfmon component.  Its users depend on $(COMPONENT_PAPI).

export PAPI_VERSION PAPI_COMPONENTS

# The version, or else why there is none.  Only a goal that needs PAPI fails of that.
COMPONENT_VERDICT := $(shell PAPI_SRC=$(call quote,$(PAPI_SRC)) \
	PAPI_VERSION=$(call quote,$(PAPI_VERSION)) mk/papi-version 2>&1)
COMPONENT_VERSION := $(if $(filter 0,$(.SHELLSTATUS)),$(COMPONENT_VERDICT))

COMPONENT_SOURCES := $(wildcard libpfm-glue/papi/*.c libpfm-glue/papi/sockets/*.c)
COMPONENT_INPUTS := $(COMPONENT_SOURCES) $(B)/papi-choice $(GLUE_HEADERS) $(GLUE_A) \
	$(wildcard $(addprefix libpfm-glue/papi/,*.h Rules.* sockets/*.h sockets/Rules.*)) \
	mk/build-papi-component mk/papi.sh mk/papi-library.make $(wildcard patches/papi/*.patch)
COMPONENT_LIBRARY := $(B)/lib/libpapi.so.$(COMPONENT_VERSION)
COMPONENT_HEADERS := $(B)/include/papi.h $(B)/include/papiStdEventDefs.h
COMPONENT_PAPI := $(COMPONENT_LIBRARY) $(COMPONENT_HEADERS)
COMPONENT_CHOICE := $(call quote,$(COMPONENT_VERSION) $(abspath $(PAPI_SRC)) $(PAPI_COMPONENTS))
COMPONENT_CACHE := $(CACHE)/papi$(addprefix -,$(filter-out 7.0,$(COMPONENT_VERSION)))

USER_TARGETS += $(COMPONENT_PAPI)
TIDY_SOURCES += $(COMPONENT_SOURCES)
TIDY_FLAGS += -isystem $(B)/papi-patched -idirafter $(COMPONENT_CACHE)/upstream/src -DNO_CONFI \
	-DPEINCLUDE=\"perfmon/perf_event.h\" \
	-DHAVE_THREAD_LOCAL_STORAGE=__thread -DPAPI_NUM_COMP=6 -DOSLOCK=\"linux-lock.h\" -DOSCONTEXT=\"linux-context.h\"

.PHONY: libpapi libpapi-tests papi-choice
libpapi: $(COMPONENT_PAPI) ## Build PAPI with the perfmon component; PAPI_VERSION=7.0, 7.1 or 7.2

libpapi-tests: $(COMPONENT_PAPI)
	@mk/step papi-tests mk/build-papi-component --tests $(B)/papi-tests $(B)/lib perfmon \
		libpfm-glue/papi

lint-tidy: $(COMPONENT_HEADERS)

$(B)/papi-choice: papi-choice
	$(if $(COMPONENT_VERSION),,$(error $(COMPONENT_VERDICT)))
	@mkdir -p $(@D)
	@echo $(COMPONENT_CHOICE) | cmp -s - $@ || echo $(COMPONENT_CHOICE) >$@

$(COMPONENT_LIBRARY): $(COMPONENT_INPUTS) $(COMPILER) | packages
	@mk/step papi-perfmon mk/build-papi-component --rest $(B) $(@D) perfmon libpfm-glue/papi

$(COMPONENT_HEADERS): | $(COMPONENT_LIBRARY) ;
