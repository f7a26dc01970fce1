# SPDX-License-Identifier: MIT

PACKAGES += g++ gfortran jq libc6-dbg libxml2-utils linux-perf strace xz-utils
RELEASE_PACKAGES += golang-go libmpich-dev libopenmpi-dev lua5.4 mpich openmpi-bin python3 time

PFMON_TESTS := $(B)/tests/pfmon
PFMON_TEST_SOURCE := tests/pfmon
PFMON_WORKLOADS := $(addprefix $(PFMON_TESTS)/,exact workload libalpha.so libgamma.so \
	stripped odd-symbol no-id/libalpha.so no-id/libgamma.so lto.o leak papi-user papi-threads \
	optimized optimized-mini optimized-zstd optimized-apart templates modules marked marked-fortran marked-papi)
# The tests know these programs' frames and lines, so CFLAGS has no say.
PFMON_WORKLOAD_CC = $(CC) -D_GNU_SOURCE $(WARNINGS) -O1 -g -fno-omit-frame-pointer

PFMON_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
PFMON_SANITIZED := $(PFMON_SOURCES:tools/pfmon/%.c=$(PFMON_TESTS)/sanitized/%.o)
PFMON_TEST_FLAGS := -D_GNU_SOURCE -I$(B)/include -Itools/pfmon $(GLUE_PRIVATE_FLAGS) -g

PFMON_BENCH := $(addprefix $(B)/tests/bench/,pfmon-cost tasks regions-ours regions-peer)

TEST_TARGETS += pfmon-tests
DEMO_STEPS += $(PFMON_TEST_SOURCE)/demo.sh

.PHONY: pfmon-tests
pfmon-tests: $(B)/bin/pfmon $(PFMON_WORKLOADS) $(PFMON_TESTS)/sanitized/pfmon \
	$(PFMON_TESTS)/properties $(PFMON_TESTS)/naming $(PFMON_TESTS)/formulas
check-release: $(PFMON_BENCH)
demo-programs: $(B)/bin/pfmon $(PFMON_TESTS)/workload $(PFMON_TESTS)/libalpha.so

$(PFMON_WORKLOADS): $(PFMON_TEST_SOURCE)/burn.h | packages $(PFMON_TESTS)

$(PFMON_TESTS):
	@mkdir -p $@

$(PFMON_TESTS)/exact: $(PFMON_TEST_SOURCE)/exact.S
	@$(CC) -static -nostdlib -o $@ $<

$(PFMON_TESTS)/workload: $(PFMON_TEST_SOURCE)/workload.c
	@$(PFMON_WORKLOAD_CC) -fPIE -pie -pthread -o $@ $<

$(PFMON_TESTS)/lib%.so: $(PFMON_TEST_SOURCE)/plugin.c
	@$(PFMON_WORKLOAD_CC) -DNAME=$* -fno-builtin -fPIC -shared -o $@ $<

$(PFMON_TESTS)/no-id/lib%.so: $(PFMON_TEST_SOURCE)/plugin.c
	@mkdir -p $(@D)
	@$(PFMON_WORKLOAD_CC) -DNAME=$* -fno-builtin -fPIC -shared -Wl,--build-id=none -o $@ $<

$(PFMON_TESTS)/optimized: $(PFMON_TEST_SOURCE)/optimized.c
	@gcc -D_GNU_SOURCE $(WARNINGS) -O2 -g -fopenmp -Wl,-z,now -o $@ $<

$(PFMON_TESTS)/templates: $(PFMON_TEST_SOURCE)/templates.cc
	@g++ -Wall -Werror -O2 -g -static-libstdc++ -static-libgcc -o $@ $<

$(PFMON_TESTS)/modules: $(PFMON_TEST_SOURCE)/modules.f90
	@gfortran -Wall -Werror -O2 -g -fopenmp -J $(@D) -o $@ $<

$(PFMON_TESTS)/marked: $(PFMON_TEST_SOURCE)/marked.c $(GLUE_SO)
	@$(PFMON_WORKLOAD_CC) -I$(B)/include -pthread -o $@ $< -L$(B)/lib -lpfm-glue

$(PFMON_TESTS)/marked-papi: $(PFMON_TEST_SOURCE)/marked-papi.c $(GLUE_SO) | $(COMPONENT_PAPI)
	@$(PFMON_WORKLOAD_CC) -isystem $(B)/include -o $@ $< -L$(B)/lib -Wl,-rpath-link,$(B)/lib \
		-lpfm-glue -lpapi

$(PFMON_TESTS)/marked-fortran: $(PFMON_TEST_SOURCE)/marked.f90 $(GLUE_SO)
	@gfortran -Wall -Werror -O2 -fopenmp -o $@ $< -L$(B)/lib -lpfm-glue

# Stripped, with some names in MiniDebugInfo.
$(PFMON_TESTS)/optimized-mini: $(PFMON_TESTS)/optimized
	@objcopy --only-keep-debug $< $@.names
	@objcopy --strip-all --keep-symbol=leaf --keep-symbol=often $@.names
	@xz --force $@.names
	@objcopy --strip-all --add-section .gnu_debugdata=$@.names.xz $< $@

$(PFMON_TESTS)/optimized-zstd: $(PFMON_TESTS)/optimized
	@objcopy --compress-debug-sections=zstd $< $@

$(PFMON_TESTS)/optimized-apart: $(PFMON_TESTS)/optimized
	@objcopy --only-keep-debug --compress-debug-sections=zstd $< $@.debug
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(PFMON_TESTS)/odd-symbol: $(PFMON_TESTS)/workload
	@objcopy --redefine-sym "sixty=$$(printf 'a\377\033;<&"é')" $< $@

$(PFMON_TESTS)/leak: $(PFMON_TEST_SOURCE)/leak.c
	@gcc $(WARNINGS) -O1 -fsanitize=leak -pthread -o $@ $<

$(PFMON_TESTS)/papi-%: $(PFMON_TEST_SOURCE)/papi-%.c | $(COMPONENT_PAPI)
	@$(PFMON_WORKLOAD_CC) -isystem $(B)/include -pthread -o $@ $< \
		-L$(B)/lib -Wl,-rpath-link,$(B)/lib -lpapi

check-release: $(PFMON_TESTS)/ranks.mpich $(PFMON_TESTS)/ranks.openmpi
$(PFMON_TESTS)/ranks.%: $(addprefix $(PFMON_TEST_SOURCE)/,ranks.c burn.h) | packages $(PFMON_TESTS)
	@mpicc.$* $(WARNINGS) -O1 -g -o $@ $<

$(PFMON_TESTS)/stripped: $(PFMON_TESTS)/workload
	@objcopy --only-keep-debug $< $@.debug
	@readelf --notes $< | sed -n 's/.*Build ID: //p' >$@.id
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(PFMON_TESTS)/lto.o: $(PFMON_TEST_SOURCE)/workload.c
	@gcc -D_GNU_SOURCE -O1 -flto -c -o $@ $<

$(PFMON_SANITIZED): $(PFMON_TESTS)/sanitized/%.o: tools/pfmon/%.c $(PFMON_HEADERS) \
		$(GLUE_HEADERS) | packages
	@mkdir -p $(@D)
	@$(CC) $(PFMON_TEST_FLAGS) $(PFMON_SANITIZE) -c -o $@ $<

$(PFMON_TESTS)/sanitized/pfmon: $(PFMON_SANITIZED) $(GLUE_A)
	@$(CC) $(PFMON_SANITIZE) -o $@ $^ -lpfm $(PFMON_LIBS)

$(PFMON_TESTS)/properties: $(PFMON_TEST_SOURCE)/properties.c tests/rig/fuzz/results.c \
		$(filter-out %/main.o,$(PFMON_SANITIZED)) $(GLUE_A)
	@$(CC) $(PFMON_TEST_FLAGS) $(WARNINGS) $(PFMON_SANITIZE) -o $@ $^ -lpfm $(PFMON_LIBS)

$(PFMON_TESTS)/naming $(PFMON_TESTS)/formulas: $(PFMON_TESTS)/%: $(PFMON_TEST_SOURCE)/%.c \
		$(filter-out %/main.o,$(PFMON_SANITIZED)) $(GLUE_A)
	@$(CC) $(PFMON_TEST_FLAGS) $(WARNINGS) $(PFMON_SANITIZE) -o $@ $^ -lpfm $(PFMON_LIBS)

.PHONY: bench-pfmon
bench-pfmon: rig kernel $(PFMON_BENCH) ## Measure pfmon's costs beside perf's
	@tests/rig/vm --cpu skylake --smp 1 --timeout 3600 -- bash -c \
		'for part in "" -callers -tasks -regions; do tests/bench/pfmon$$part.sh || failed=1; done; exit $$failed' \
		</dev/null
bench-pfmon: $(B)/bin/pfmon $(PFMON_TESTS)/workload $(PFMON_TESTS)/optimized $(B)/tests/manual/lua

$(B)/tests/bench/regions-ours: tests/bench/regions.c tests/rig/totals.h $(GLUE_A)
	@$(BENCH_LINK) -I$(B)/include -lpfm

$(B)/tests/bench/regions-peer: tests/bench/regions.c tests/rig/totals.h | packages
	@$(BENCH_LINK) -DPEER -lpapi -lpfm

$(B)/tests/bench/tasks: tests/bench/tasks.c tests/rig/totals.h | packages
	@$(BENCH_LINK)

$(B)/tests/bench/pfmon-cost: tests/bench/pfmon-cost.c tests/rig/totals.h | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE $(CFLAGS) $(WARNINGS) -o $@ $<
