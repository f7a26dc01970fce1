# SPDX-License-Identifier: MIT
# libpfm-glue: its parts on the host, and the whole in the guest.

PACKAGES += valgrind

UNIT_TESTS := $(patsubst %,$(B)/tests/library/%_test,arithmetic assign caches calls names \
	spellings syntax tables vendor verdict)
TEST_TARGETS += $(UNIT_TESTS)

UNIT_LIBRARY = $(GLUE_A) -lpfm -pthread
# It replaces functions of the C library, which is sure to work only across a dynamic link.
$(B)/tests/library/calls_test: UNIT_LIBRARY = $(GLUE_SO) -Wl,-rpath,$(B)/lib

# What Linux's source says about events: the vendors' lists, and its drivers' cache events.
UNIT_LINUX := $(B)/tests/library/linux
UNIT_VENDOR_LISTS := mapfile.csv sandybridge jaketown ivybridge ivytown haswell haswellx broadwell \
	broadwellx skylake skylakex cascadelakex icelake icelakex sapphirerapids emeraldrapids \
	graniterapids amdzen1 amdzen2 amdzen3 amdzen4 amdzen5

$(UNIT_LINUX)/cache_tables.h: tests/library/build.mk | packages
	@rm -rf $(@D)
	@mk/linux-files $(@D) $(addprefix tools/perf/pmu-events/arch/x86/,$(UNIT_VENDOR_LISTS))
	@mk/linux-files $(@D)/intel arch/x86/events/intel/core.c
	@mk/linux-files $(@D)/amd arch/x86/events/amd/core.c
	@sed -En -e '/^#define (NHM|SNB|HSW|BDW|SKL)_/ { :more; p; /\\$$/ { n; b more } }' \
		-e '/^static __initconst const u64 (core2|nehalem|westmere|snb|hsw|skl|glc|amd)_hw_cache/,/^};/p' \
		$(@D)/intel/core.c $(@D)/amd/core.c >$@

$(B)/tests/library/caches_test $(B)/tests/library/vendor_test: $(UNIT_LINUX)/cache_tables.h
$(B)/tests/library/vendor_test: libpfm-glue/papi/preset_table.c libpfm-glue/papi/preset_table.h
$(B)/tests/library/vendor_test: private UNIT_LIBRARY += -ljansson

$(UNIT_TESTS): $(B)/%: %.c $(wildcard tests/library/*.h) tests/check.h $(GLUE_A) $(GLUE_SO)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include -isystem $(UNIT_LINUX) $(GLUE_PRIVATE_FLAGS) \
		$(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(UNIT_LIBRARY)

# Like the manual's examples, the tests for the guest are built as a user would.
GLUE_TESTS := $(filter-out $(UNIT_TESTS),$(patsubst %.c,$(B)/%,$(wildcard tests/library/*_test.c) \
	tests/library/refuse.c))
GLUE_EXAMPLES := $(addprefix $(B)/tests/library/,count sample peek energy)
TEST_TARGETS += $(GLUE_TESTS) $(GLUE_EXAMPLES) $(B)/tests/library/readme

define link_with_glue
	@mkdir -p $(@D)
	@$(CC) $1 $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		$$(pkg-config --cflags --libs $(GLUE_PC))
endef

# With lazy binding, the first call of a function would count for more than the second.
GLUE_TEST_FLAGS := -D_GNU_SOURCE -pthread -Wl,-z,now

$(GLUE_TESTS): $(B)/%: %.c $(wildcard tests/library/*.h) tests/check.h \
		$(GLUE_SO) $(GLUE_PC)
	$(call link_with_glue,$(GLUE_TEST_FLAGS))

# It loads a second copy of the library.
GLUE_COPY := $(B)/tests/library/libcopy.so
$(B)/tests/library/several_test: $(GLUE_COPY)
$(GLUE_COPY): $(GLUE_SO).1
	@install -D $< $@

$(GLUE_EXAMPLES): $(B)/tests/library/%: Documentation/examples/%.c $(GLUE_SO) $(GLUE_PC)
	$(call link_with_glue)

$(B)/tests/library/readme.c: README.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@

$(B)/tests/library/readme: %: %.c $(GLUE_SO) $(GLUE_PC)
	$(call link_with_glue)
