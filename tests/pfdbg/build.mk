# SPDX-License-Identifier: MIT

PFDBG_TESTS := $(addprefix $(B)/tests/pfdbg/,provoke parse judge pace)
TEST_TARGETS += $(PFDBG_TESTS)

$(B)/tests/pfdbg/parse: tools/pfdbg/context.c tools/pfdbg/setting.c
$(B)/tests/pfdbg/parse: PFDBG_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
$(B)/tests/pfdbg/judge: tools/pfdbg/selftest_judge.c tests/check.h
$(B)/tests/pfdbg/pace: tools/pfdbg/selftest_pace.c tools/pfdbg/selftest_loop.c \
	tools/pfdbg/setting.c tests/check.h

$(PFDBG_TESTS): $(B)/tests/pfdbg/%: tests/pfdbg/%.c $(wildcard tools/pfdbg/*.h) \
		$(GLUE_HEADERS) $(GLUE_A) | packages
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -I$(B)/include -Itools/pfdbg $(GLUE_PRIVATE_FLAGS) $(CPPFLAGS) $(CFLAGS) \
		$(WARNINGS) $(PFDBG_SANITIZE) $(LDFLAGS) -o $@ $(filter %.c,$^) $(GLUE_A)
