# SPDX-License-Identifier: MIT
# The costs beside perf_event's.  The programs are static, so that their counts repeat.

PACKAGES += libpapi-dev zlib1g-dev
PACKAGES_FOR_bench = $(PACKAGES) libmpich-dev mpich
PACKAGES_FOR_bench-jobs = $(PACKAGES_FOR_bench)

BENCH := $(B)/tests/bench
BENCH_METER := tests/bench/meter.c $(wildcard tests/bench/*.h) tests/rig/totals.h
BENCH_LINK = mkdir -p $(@D) && $(CC) -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) \
	-static -pthread -o $@ $(filter %.c %.a,$^)
BENCH_JOBS := $(addprefix $(BENCH)/,job-openmp job-openmp-papi job-mpi job-mpi-papi pfmon-cost)
BENCH_JOB_CC = $(if $(findstring job-mpi,$@),mpicc.mpich,$(CC) -fopenmp) -O2 -g $(WARNINGS) -o $@ $<

TEST_TARGETS += bench-programs
check-release: $(BENCH_JOBS)

.PHONY: bench bench-jobs bench-programs bench-unused bench-kernel-off

# One after the other, so that their tables do not mix.
bench: rig kernel bench-programs ## Measure the costs beside perf_event's
	@tests/bench/run
	@$(MAKE) bench-pfmon
	@$(MAKE) bench-jobs

bench-jobs: rig kernel user $(BENCH_JOBS) ## Measure what PAPI and pfmon add to whole jobs
	@tests/rig/vm --cpu skylake --smp 2 --memory 1024 --timeout 1800 -- tests/bench/jobs.sh </dev/null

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

$(BENCH)/job-openmp $(BENCH)/job-mpi: tests/bench/job.c tests/rig/totals.h | user
	@mkdir -p $(@D)
	@$(BENCH_JOB_CC) -I$(B)/include -L$(B)/lib -lpfm-glue

# Built for Debian's PAPI.  Ours takes its place by the library path.
$(BENCH)/job-%-papi: tests/bench/job.c tests/rig/totals.h | packages
	@mkdir -p $(@D)
	@$(BENCH_JOB_CC) -DWITH_PAPI -lpapi
