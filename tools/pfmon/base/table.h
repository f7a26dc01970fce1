/* SPDX-License-Identifier: MIT */
/* A hash table from a pair of integers to an integer or a pointer.  All zeros is an empty table. */
#ifndef PFMON_TABLE_H
#define PFMON_TABLE_H

#include "base/util.h"

struct slot {
	uint64_t key;
	uint32_t subkey;
	bool used;
	union {
		uint64_t number;
		void *pointer;
	};
};

struct table {
	struct slot *slots;
	size_t capacity;
	size_t count;
};

/* A slot's address holds until the next table_get() or table_remove(). */
struct slot *table_find(const struct table *table, uint64_t key, uint32_t subkey);
/* Adds the key, with a zero value, if it is missing. */
struct slot *table_get(struct table *table, uint64_t key, uint32_t subkey);
void table_remove(struct table *table, uint64_t key, uint32_t subkey);
void table_free(struct table *table);

/* The first slot in use after @slot, or of all if that is NULL. */
struct slot *table_next(const struct table *table, const struct slot *slot);
#define table_for_each(slot, table)                                  \
	for (struct slot * (slot) = table_next(table, NULL); (slot); \
	     (slot) = table_next(table, slot))

#endif
