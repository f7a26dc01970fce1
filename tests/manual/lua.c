// SPDX-License-Identifier: MIT
/*
 * lua SCRIPT ARGUMENT...: the program that the manual profiles.  Debian's own interpreter is stripped,
 * but its static library is not.
 */
#include <err.h>
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

int main(int argc, char **argv)
{
	lua_State *lua = luaL_newstate();

	if (argc < 2 || !lua || !lua_checkstack(lua, argc))
		errx(2, "usage: lua SCRIPT ARGUMENT...");
	luaL_openlibs(lua);
	if (luaL_loadfile(lua, argv[1]))
		errx(1, "%s", lua_tostring(lua, -1));
	for (int i = 2; i < argc; i++)
		lua_pushstring(lua, argv[i]);
	if (lua_pcall(lua, argc - 2, 0, 0))
		errx(1, "%s", lua_tostring(lua, -1));
	lua_close(lua);
	return 0;
}
