# SPDX-License-Identifier: MIT
# The library, pfmon and pfdbg under ASan and UBSan, for the release tier.  build/sanitized looks
# like a checkout with a build/ of its own, so the ordinary tests run there unchanged.

SANITIZED := $(B)/sanitized
# UBSan's own reports go to standard error, where a test may hide them.  ASan logs a trap.
SANITIZED_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fsanitize-undefined-trap-on-error

.PHONY: sanitized sanitized-programs
check-release: sanitized
sanitized: | packages
	@mkdir -p $(SANITIZED)
	@ln -sf $(abspath Documentation tests tools) $(SANITIZED)
	@$(MAKE) B=$(SANITIZED)/build CFLAGS='$(SANITIZED_CFLAGS)' sanitized-programs

sanitized-programs: $(B)/bin/pfmon $(B)/bin/pfdbg $(B)/tests/pfdbg/provoke $(B)/tests/misbehave \
	$(PFMON_WORKLOADS) $(GLUE_TESTS) $(GLUE_EXAMPLES) $(B)/tests/library/readme $(UNIT_TESTS)

$(B)/tests/misbehave: tests/rig/sanitized/misbehave.c | packages
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(WARNINGS) -o $@ $<

ifeq ($(MAKECMDGOALS),sanitized-programs)
$(GLUE_TESTS): private CPPFLAGS += -include tests/rig/sanitized/glue.h
$(GLUE_TESTS): tests/rig/sanitized/glue.h
# Only the library is instrumented in these.  The examples count their own branches, and calls_test
# forbids itself the system call that instrumented code makes before _exit().
$(GLUE_EXAMPLES) $(B)/tests/library/calls_test: \
	private override CFLAGS := -O1 -g -Wl,--no-as-needed -lasan
endif
