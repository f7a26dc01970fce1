# SPDX-License-Identifier: MIT

USER_PACKAGES += libdw-dev libelf-dev libiberty-dev libjansson-dev libzstd-dev zlib1g-dev

PFMON_SOURCES := $(wildcard tools/pfmon/*.c tools/pfmon/*/*.c)
PFMON_HEADERS := $(wildcard tools/pfmon/*.h tools/pfmon/*/*.h) $(GLUE_PRIVATE_HEADERS)
PFMON_OBJECTS := $(PFMON_SOURCES:%.c=$(B)/%.o)
# libiberty has the demanglers.
PFMON_LIBS := -ldw -lelf -lz -lzstd -ljansson -liberty -lm -pthread
PFMON_GROUP_FILES := $(patsubst tools/%,$(B)/share/%,$(wildcard tools/pfmon/groups/*.group))

USER_TARGETS += $(B)/bin/pfmon
TIDY_SOURCES += $(PFMON_SOURCES)
TIDY_FLAGS += -D_GNU_SOURCE -iquote tools/pfmon

$(PFMON_OBJECTS): $(B)/%.o: %.c $(PFMON_HEADERS) $(GLUE_HEADERS) $(COMPILER) | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include -iquote tools/pfmon $(GLUE_PRIVATE_FLAGS) $(CPPFLAGS) $(CFLAGS) \
		$(WARNINGS) -c -o $@ $<

$(PFMON_GROUP_FILES): $(B)/share/%: tools/%
	@install -D -m 644 $< $@

$(B)/bin/pfmon: $(PFMON_OBJECTS) $(GLUE_A) | $(PFMON_GROUP_FILES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lpfm $(PFMON_LIBS)
