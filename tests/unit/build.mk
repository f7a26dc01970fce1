# SPDX-License-Identifier: MIT
# Host tests of libpfm-glue.

PACKAGES += valgrind

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/unit/*_test.c))
TEST_TARGETS += $(UNIT_TESTS)

UNIT_LIBRARY = $(GLUE_A) -lpfm -pthread
# It replaces functions of the C library, which is sure to work only across a dynamic link.
$(B)/tests/unit/calls_test: UNIT_LIBRARY = $(GLUE_SO) -Wl,-rpath,$(B)/lib

$(UNIT_TESTS): $(B)/%: %.c $(wildcard tests/unit/*.h) $(GLUE_A) $(GLUE_SO)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		$(UNIT_LIBRARY)
