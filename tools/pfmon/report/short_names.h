/* SPDX-License-Identifier: MIT */
/* Names as people read and type them. */
#ifndef PFMON_SHORT_NAMES_H
#define PFMON_SHORT_NAMES_H

#include <stddef.h>

/* Of a name in a table. */
#define NAME_COLUMNS 64

/*
 * At most @columns bytes, which must be 16 or more.  A name loses its parameters first, then the
 * arguments of templates from the innermost out, its result's type, and last its beginning.
 */
const char *short_name(const char *name, size_t columns);
/* Without the current directory, and if need be without its first directories. */
const char *short_path(const char *path, size_t columns);

enum likeness {
	UNLIKE,
	LIKE_IN_PART,
	LIKE_BARE, /* but for scopes, arguments, case, and what compilers add */
	LIKE_EXACTLY
};

enum likeness name_likeness(const char *name, const char *typed);

#endif
