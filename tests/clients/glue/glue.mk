# SPDX-License-Identifier: MIT
# libpfm-glue in the guest.  Like the manual's examples, its tests are built as a user would.

GLUE_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/clients/glue/*_test.c) \
	tests/clients/glue/refuse.c)
GLUE_EXAMPLES := $(addprefix $(B)/tests/clients/glue/,count sample peek energy)
TEST_TARGETS += $(GLUE_TESTS) $(GLUE_EXAMPLES)

define link_with_glue
	@mkdir -p $(@D)
	@$(CC) $1 $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		$$(pkg-config --cflags --libs $(GLUE_PC))
endef

# With lazy binding, the first call of a function would count for more than the second.
GLUE_TEST_FLAGS := -D_GNU_SOURCE -pthread -Wl,-z,now

$(GLUE_TESTS): $(B)/%: %.c $(wildcard tests/clients/glue/*.h) tests/unit/check.h \
		$(GLUE_SO) $(GLUE_PC)
	$(call link_with_glue,$(GLUE_TEST_FLAGS))

# It loads a second copy of the library.
GLUE_COPY := $(B)/tests/clients/glue/libcopy.so
$(B)/tests/clients/glue/several_test: $(GLUE_COPY)
$(GLUE_COPY): $(GLUE_SO).1
	@install -D $< $@

$(GLUE_EXAMPLES): $(B)/tests/clients/glue/%: Documentation/examples/%.c $(GLUE_SO) $(GLUE_PC)
	$(call link_with_glue)
