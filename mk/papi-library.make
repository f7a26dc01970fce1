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

pic/components/perf_event_uncore/%.o: CFLAGS += -Icomponents/perf_event

# No run path: the caller's LD_LIBRARY_PATH alone picks the libraries.
comma := ,
pic/libpapi.so: $(PIC_OBJECTS)
	$(CC) $(USER_CFLAGS) $(USER_LDFLAGS) -shared -Wl,-soname,$(VLIB) -Wl,--no-undefined \
		-Wl,--exclude-libs,ALL -o $@ $^ \
		$(SHLIBDEPS) $(filter-out -Wl$(comma)-rpath=%,$(LDFLAGS)) $(LDL)

# The component and libpfm-glue are one member, whose inner names cannot clash with a program's.
# objcopy hides nothing in the intermediate code of link-time optimisation.
OUR_OBJECTS := $(filter pic/components/perfmon/%,$(PIC_OBJECTS))
NO_LTO := $(and $(filter gcc,$(CC_COMMON_NAME)),$(filter -flto%,$(USER_CFLAGS)), \
	-flinker-output=nolto-rel)
pic/libpapi.a: $(PIC_OBJECTS)
	$(CC) $(USER_CFLAGS) $(NO_LTO) -r -nostdlib -o pic/perfmon.o $(OUR_OBJECTS) \
		$(filter %.a,$(LDFLAGS))
	objcopy --wildcard --keep-global-symbol='_perfmon_*' --keep-global-symbol=_sockets_vector \
		pic/perfmon.o
	rm -f $@
	$(AR) rcs $@ pic/perfmon.o $(filter-out $(OUR_OBJECTS),$^)

SDE_OBJECTS := $(patsubst %.c,pic/%.o,$(wildcard sde_lib/*.c))

pic/libsde.so.1: $(SDE_OBJECTS)
	$(CC) $(USER_CFLAGS) $(USER_LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $^ -lrt -ldl -pthread

pic/libsde.a: $(SDE_OBJECTS)
	$(AR) rcs $@ $^

# PAPI's own rules for them would build its own library.  They find ours beside their directory.
UTILITIES := $(addprefix pic/bin/,$(filter-out papi_hybrid_native_avail, \
	$(basename $(notdir $(wildcard utils/papi_*.c)))))

pic/utilities.a: $(patsubst %.c,pic/%.o,utils/print_header.c utils/cost_utils.c \
		testlib/clockcore.c testlib/do_loops.c)
	$(AR) rcs $@ $^

# The loops must not be optimised away.
pic/testlib/do_loops.o: override USER_CFLAGS += -O0 -U_FORTIFY_SOURCE -fno-lto
pic/testlib/%.o: CFLAGS += -Itestlib

$(UTILITIES): pic/bin/%: utils/%.c pic/utilities.a pic/libsde.so.1
	@mkdir -p $(@D)
	$(CC) -I. -Itestlib -DSDE $(OPTFLAGS) $(USER_CFLAGS) -w $(USER_LDFLAGS) -o $@ $< \
		pic/utilities.a -Wl,-rpath,'$$ORIGIN/../lib' $(LINKED_PAPI) \
		$(if $(filter $(SDE_USERS),$*),$(WITH_SDE)) -lm -ldl

# The sde component looks for libsde among what is loaded.
SDE_USERS := $(shell sed -n '/LIBSDEFLAGS/s/.* -o \(\w*\) .*/\1/p' utils/Makefile)
WITH_SDE := -Wl,--no-as-needed pic/libsde.so.1 -Wl,--as-needed

.PHONY: utilities
utilities: $(UTILITIES)
