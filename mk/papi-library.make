# SPDX-License-Identifier: MIT
# Read after PAPI's own Makefile, in its tree.  That one compiles the whole shared library in one
# command; this keeps the objects, so that a change to a component recompiles only the component.

PIC_OBJECTS := $(patsubst %.c,pic/%.o,$(sort $(SOURCES)))

pic/%.o: %.c | $(PAPI_EVENTS_TABLE)
	@mkdir -p $(@D)
	$(CC) -fPIC -DPIC $(LIBCFLAGS) $(OPTFLAGS) -g0 -c $< -o $@

# No run path: the caller's LD_LIBRARY_PATH alone picks the libraries.
comma := ,
pic/libpapi.so: $(PIC_OBJECTS)
	$(CC) -shared -Wl,-soname,$(VLIB) -Wl,--no-undefined -Wl,--exclude-libs,ALL -o $@ $^ \
		$(SHLIBDEPS) $(filter-out -Wl$(comma)-rpath=%,$(LDFLAGS)) $(LDL)
