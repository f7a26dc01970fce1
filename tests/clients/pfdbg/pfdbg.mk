# SPDX-License-Identifier: MIT

TEST_TARGETS += $(B)/tests/pfdbg/provoke $(B)/tests/pfdbg/parse

$(B)/tests/pfdbg/provoke: tests/clients/pfdbg/provoke.c
$(B)/tests/pfdbg/parse: tests/clients/pfdbg/parse.c tools/pfdbg/context.c tools/pfdbg/setting.c \
	$(wildcard tools/pfdbg/*.h)
$(B)/tests/pfdbg/parse: PFDBG_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

$(B)/tests/pfdbg/provoke $(B)/tests/pfdbg/parse: $(UAPI) | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include -Itools/pfdbg $(CPPFLAGS) $(CFLAGS) $(WARNINGS) \
		$(PFDBG_SANITIZE) $(LDFLAGS) -o $@ $(filter %.c,$^)
