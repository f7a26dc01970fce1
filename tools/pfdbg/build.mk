# SPDX-License-Identifier: MIT

PFDBG_SOURCES := $(wildcard tools/pfdbg/*.c)
USER_TARGETS += $(B)/bin/pfdbg
TIDY_SOURCES += $(PFDBG_SOURCES)
TIDY_FLAGS += -D_GNU_SOURCE

$(B)/bin/pfdbg: $(PFDBG_SOURCES) $(wildcard tools/pfdbg/*.h) $(GLUE_HEADERS) $(GLUE_A) | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include $(GLUE_PRIVATE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) \
		$(LDFLAGS) -o $@ $(PFDBG_SOURCES) $(GLUE_A) -lpfm -pthread
