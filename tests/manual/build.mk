# SPDX-License-Identifier: MIT

PACKAGES += liblua5.4-dev
TEST_TARGETS += $(B)/tests/manual/lua

$(B)/tests/manual/lua: tests/manual/lua.c | packages
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(WARNINGS) -o $@ $< -l:liblua5.4.a -lm
