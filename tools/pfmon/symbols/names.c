// SPDX-License-Identifier: MIT
#include "symbols/names.h"

#include <ctype.h>
#include <string.h>

/* Or it would declare a basename() that clashes with the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "base/util.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789_$"

/* __grid_MOD_relax */
static char *from_gfortran(const char *name)
{
	const size_t length = strspn(name, LOWER);

	if (strncmp(name, "__", 2) != 0 || length < 4 ||
	    strncmp(name + length - 1, "_MOD_", 5) != 0 || !name[length + 4])
		return NULL;
	return format_string("%.*s::%s", (int)length - 3, name + 2, name + length + 4);
}

/* grid_mp_relax_ */
static char *from_intel_fortran(const char *name)
{
	const char *const mark = strstr(name, "_mp_");
	const size_t length = strlen(name);

	if (!mark || !islower((unsigned char)*name) || strspn(name, LOWER) != length ||
	    name[length - 1] != '_' || strlen(mark) < sizeof("_mp__"))
		return NULL;
	return format_string("%.*s::%.*s", (int)(mark - name), name, (int)strlen(mark) - 5,
			     mark + 4);
}

/* _QMgridPrelax: a capital for each module, submodule and host, and P for the procedure. */
static char *from_flang(const char *name)
{
	char *text, *end;

	if (strncmp(name, "_Q", 2) != 0 || !strchr(name, 'P'))
		return NULL;
	end = text = allocate(2 * strlen(name), 1);
	for (name += 2; *name && strchr("MSFP", *name);) {
		const size_t length = strspn(++name, LOWER);

		end = mempcpy(stpcpy(end, end == text || !length ? "" : "::"), name, length);
		name += length;
	}
	if (end != text && (!*name || *name == '.')) {
		memcpy(end, name, strlen(name) + 1);
		return text;
	}
	free(text);
	return NULL;
}

static char *demangle(const char *name)
{
	/* Rust's older names are valid C++ names too. */
	char *text = rust_demangle(name, DMGL_NO_OPTS);

	if (!text && !strncmp(name, "_Z", 2))
		text = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_TYPES);
	if (!text)
		text = from_gfortran(name);
	if (!text)
		text = from_intel_fortran(name);
	return text ? text : from_flang(name);
}

const char *readable_name(const char *symbol)
{
	char *const bare = format_string("%.*s", (int)strcspn(symbol, "@"), symbol);
	char *const demangled = demangle(bare);
	const char *const readable = intern(demangled ? demangled : *bare ? bare : symbol);

	free(demangled);
	free(bare);
	return readable;
}
