# SPDX-License-Identifier: MIT
# Host tests of libpfm-glue.

PACKAGES += valgrind

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/unit/*_test.c))
TEST_TARGETS += $(UNIT_TESTS)

UNIT_LIBRARY = $(GLUE_A) -lpfm -pthread
# It replaces functions of the C library, which is sure to work only across a dynamic link.
$(B)/tests/unit/calls_test: UNIT_LIBRARY = $(GLUE_SO) -Wl,-rpath,$(B)/lib

# What Linux's source says about events: the vendors' lists, and its drivers' cache events.
UNIT_LINUX := $(B)/tests/unit/linux
UNIT_VENDOR_LISTS := mapfile.csv sandybridge jaketown ivybridge ivytown haswell haswellx broadwell \
	broadwellx skylake skylakex cascadelakex icelake icelakex sapphirerapids emeraldrapids \
	graniterapids amdzen1 amdzen2 amdzen3 amdzen4 amdzen5

$(UNIT_LINUX)/cache_tables.h: tests/unit/build.mk | packages
	@rm -rf $(@D)
	@mk/linux-files $(@D) $(addprefix tools/perf/pmu-events/arch/x86/,$(UNIT_VENDOR_LISTS))
	@mk/linux-files $(@D)/intel arch/x86/events/intel/core.c
	@mk/linux-files $(@D)/amd arch/x86/events/amd/core.c
	@sed -En -e '/^#define (NHM|SNB|HSW|BDW|SKL)_/ { :more; p; /\\$$/ { n; b more } }' \
		-e '/^static __initconst const u64 (core2|nehalem|westmere|snb|hsw|skl|glc|amd)_hw_cache/,/^};/p' \
		$(@D)/intel/core.c $(@D)/amd/core.c >$@

$(B)/tests/unit/caches_test $(B)/tests/unit/vendor_test: $(UNIT_LINUX)/cache_tables.h
$(B)/tests/unit/vendor_test: libpfm-glue/papi/preset_table.c libpfm-glue/papi/preset_table.h
$(B)/tests/unit/vendor_test: private UNIT_LIBRARY += -ljansson

$(UNIT_TESTS): $(B)/%: %.c $(wildcard tests/unit/*.h) $(GLUE_A) $(GLUE_SO)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include -isystem $(UNIT_LINUX) $(GLUE_PRIVATE_FLAGS) \
		$(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(UNIT_LIBRARY)
