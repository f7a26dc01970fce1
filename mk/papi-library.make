# SPDX-License-Identifier: MIT
# Read after PAPI's own Makefile, in its tree.  That one compiles the whole shared library in one
# command; this keeps the objects, so that a change to a component recompiles only the component.

PIC_OBJECTS := $(patsubst %.c,pic/%.o,$(sort $(SOURCES)))

# USER_CFLAGS and USER_LDFLAGS are ours; PAPI's configure would mix them into its own tests.
# PAPI hides its internal names only in the rules of its perf_event component.  Exported, those such
# as "state" would be taken for a program's own.
pic/%.o: %.c | $(PAPI_EVENTS_TABLE)
	@mkdir -p $(@D)
	$(CC) -DPIC $(LIBCFLAGS) $(OPTFLAGS) -g0 $(USER_CFLAGS) -fPIC -fvisibility=hidden -c $< -o $@

# No run path: the caller's LD_LIBRARY_PATH alone picks the libraries.
comma := ,
pic/libpapi.so: $(PIC_OBJECTS)
	$(CC) $(USER_CFLAGS) $(USER_LDFLAGS) -shared -Wl,-soname,$(VLIB) -Wl,--no-undefined \
		-Wl,--exclude-libs,ALL -o $@ $^ \
		$(SHLIBDEPS) $(filter-out -Wl$(comma)-rpath=%,$(LDFLAGS)) $(LDL)
