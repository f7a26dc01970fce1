# SPDX-License-Identifier: MIT
# libFuzzer on our parsers, for the release tier.  A second make builds them, and the code under
# test, with clang in a directory of their own.

FUZZ_SOURCE := tests/rig/fuzz
FUZZERS := $(patsubst $(FUZZ_SOURCE)/%.c,fuzz-%,$(wildcard $(FUZZ_SOURCE)/*.c))
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

RELEASE_PACKAGES += clang libclang-rt-dev

.PHONY: fuzzers
check-release: fuzzers
fuzzers: | packages
	@$(MAKE) B=$(B)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' WARNINGS= $(FUZZERS:%=$(B)/fuzz/%)

$(FUZZERS:%=$(B)/%): $(B)/fuzz-%: $(FUZZ_SOURCE)/%.c $(FUZZ_SOURCE)/fuzz.h $(GLUE_A)
	@$(CC) -D_GNU_SOURCE -I$(B)/include $(FUZZ_INCLUDES) $(CFLAGS) -fsanitize=fuzzer -o $@ \
		$(filter %.c %.o,$^) $(GLUE_A) -lpfm $(FUZZ_LIBS) $(FUZZ_WRAPPED:%=-Wl,--wrap=%)

PFMON_FUZZERS := $(addprefix $(B)/fuzz-,demangling environment groups ledger lines numbers options \
	procfs results rings symbols unwinding)
$(PFMON_FUZZERS): FUZZ_INCLUDES := -Itools/pfmon $(GLUE_PRIVATE_FLAGS)
$(PFMON_FUZZERS): FUZZ_LIBS = $(PFMON_LIBS)
$(PFMON_FUZZERS): $(filter-out %/main.o,$(PFMON_OBJECTS))

$(B)/fuzz-procfs: FUZZ_WRAPPED := read_file open_regular

$(B)/fuzz-presets $(B)/fuzz-sysfs: FUZZ_INCLUDES := $(GLUE_PRIVATE_FLAGS)
$(B)/fuzz-presets: libpfm-glue/papi/preset_rows.c
$(B)/fuzz-sysfs: libpfm-glue/papi/sockets/places.c
$(B)/fuzz-sysfs: FUZZ_WRAPPED := pfg_read_text scandir

$(B)/fuzz-fdinfo: FUZZ_INCLUDES := -Itools/pfdbg $(GLUE_PRIVATE_FLAGS)
$(B)/fuzz-fdinfo: $(filter-out %/main.c,$(PFDBG_SOURCES)) $(wildcard tools/pfdbg/*.h)
