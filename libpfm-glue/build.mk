# SPDX-License-Identifier: MIT
# libpfm-glue.  Its users depend on $(GLUE_HEADERS), and on $(GLUE_SO) or $(GLUE_A).

USER_PACKAGES += libpfm4-dev valgrind

GLUE_VERSION := 1.3.0
GLUE_SO := $(B)/lib/libpfm-glue.so
GLUE_A := $(B)/lib/libpfm-glue.a
GLUE_PC := $(B)/lib/pkgconfig/libpfm-glue.pc
GLUE_HEADERS := $(UAPI) $(patsubst libpfm-glue/%,$(B)/%, \
	libpfm-glue/include/pfm-glue.h $(wildcard libpfm-glue/include/pfm-glue/*.h))

# Our own tools link $(GLUE_A), and include its private headers as "libpfm-glue/NAME.h".
GLUE_PRIVATE_HEADERS := $(wildcard libpfm-glue/*.h)
GLUE_PRIVATE_FLAGS := -iquote $(CHECKOUT)

GLUE_SOURCES := $(wildcard libpfm-glue/*.c)
GLUE_OBJECTS := $(GLUE_SOURCES:%.c=$(B)/%.o)

USER_TARGETS += $(GLUE_HEADERS) $(GLUE_SO) $(GLUE_A) $(GLUE_PC)
TIDY_SOURCES += $(GLUE_SOURCES)
TIDY_FLAGS += -D_GNU_SOURCE -Ilibpfm-glue/include $(GLUE_PRIVATE_FLAGS)

$(filter-out $(UAPI),$(GLUE_HEADERS)): $(B)/%: libpfm-glue/%
	@install -D -m 644 $< $@

$(GLUE_OBJECTS): $(B)/%.o: %.c $(GLUE_PRIVATE_HEADERS) $(GLUE_HEADERS) $(COMPILER)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -fPIC \
		-fno-semantic-interposition -c -o $@ $<

# now: a signal handler must not enter the lazy binder.  nodelete: the handler outlives dlclose().
$(GLUE_SO).1: $(GLUE_OBJECTS) libpfm-glue/libpfm-glue.map
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-z,now,-z,nodelete,-z,defs \
		-Wl,-Bsymbolic-functions,--version-script=libpfm-glue/libpfm-glue.map \
		-o $@ $(GLUE_OBJECTS) -lpfm -pthread

$(GLUE_SO): $(GLUE_SO).1
	@ln -sf $(<F) $@

$(GLUE_A): $(GLUE_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(GLUE_PC): libpfm-glue/libpfm-glue.pc.in libpfm-glue/build.mk
	@mkdir -p $(@D)
	@sed -e '/^#/d' -e 's|@PREFIX@|$(B)|' -e 's|@LIBDIR@|$${prefix}/lib|' \
		-e 's|@VERSION@|$(GLUE_VERSION)|' $< >$@

.PHONY: library
library: $(GLUE_HEADERS) $(GLUE_SO) $(GLUE_A) $(GLUE_PC) ## Build libpfm-glue alone
