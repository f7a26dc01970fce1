# SPDX-License-Identifier: MIT
# The costs beside perf_event's.  The programs are static, so that their counts repeat.

PACKAGES += libpapi-dev zlib1g-dev

BENCH := $(B)/tests/bench
BENCH_METER := tests/bench/meter.c $(wildcard tests/bench/*.h) tests/rig/totals.h
BENCH_LINK = mkdir -p $(@D) && $(CC) -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) \
	-static -pthread -o $@ $(filter %.c %.a,$^)

TEST_TARGETS += bench-programs

.PHONY: bench bench-programs bench-unused bench-kernel-off

# One after the other, so that their tables do not mix.
bench: rig kernel bench-programs ## Measure the costs beside perf_event's
	@tests/bench/run
	@$(MAKE) bench-pfmon

bench-unused: rig kernel bench-programs ## Compare an unused perfmon with a kernel that lacks it
	@tests/bench/run --unused

bench-programs: $(addprefix $(BENCH)/,calls papi-ours papi-peer unused report)

bench-kernel-off: | packages
	@mk/step kernel-off tests/bench/build-kernel-off

$(BENCH)/report: $(addprefix tests/bench/,report.c results.c chart.c results.h meter.h) | packages
	@$(BENCH_LINK)

$(BENCH)/calls: $(addprefix tests/bench/,calls.c interface.c ours.c peer.c partner.c) \
		$(BENCH_METER) $(UAPI) | packages
	@$(BENCH_LINK) -I$(B)/include

$(BENCH)/unused: tests/bench/unused.c tests/bench/partner.c $(BENCH_METER) | packages
	@$(BENCH_LINK)

$(BENCH)/papi/libpapi.a: $(COMPONENT_LIBRARY) tests/bench/papi-archive.make
	@mkdir -p $(@D)
	@MAKEFILES=$(CURDIR)/tests/bench/papi-archive.make PAPI_ARCHIVE=$@ \
		mk/step papi-static mk/build-papi-component $(@D) perfmon libpfm-glue/papi

$(BENCH)/papi-ours: tests/bench/papi.c tests/bench/compress.c $(BENCH_METER) \
		$(BENCH)/papi/libpapi.a $(GLUE_A) | $(COMPONENT_HEADERS)
	@$(BENCH_LINK) -DCOMPONENT='"perfmon"' -isystem $(B)/include -lpfm -lz

$(BENCH)/papi-peer: tests/bench/papi.c tests/bench/compress.c $(BENCH_METER) | packages
	@$(BENCH_LINK) -DCOMPONENT='"perf_event"' -lpapi -lpfm -lz
