// SPDX-License-Identifier: MIT
/* Open addressing with linear probing, at most half full. */
#include "base/table.h"

static size_t home(const struct table *table, uint64_t key, uint32_t subkey)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	/* With the capacity mixed in, copying one table to another does not fill it in order. */
	uint64_t hash = (key + table->capacity) * golden;

	hash = (hash ^ hash >> 32 ^ subkey) * golden;
	return hash >> 32 & (table->capacity - 1);
}

static struct slot *probe(const struct table *table, uint64_t key, uint32_t subkey)
{
	for (size_t i = home(table, key, subkey);; i = (i + 1) & (table->capacity - 1)) {
		struct slot *const slot = &table->slots[i];

		if (!slot->used || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static void enlarge(struct table *table)
{
	struct table old = *table;

	table->capacity = old.capacity ? 2 * old.capacity : 4;
	table->slots = allocate(table->capacity, sizeof(*table->slots));
	table_for_each(slot, &old)
		*probe(table, slot->key, slot->subkey) = *slot;
	free(old.slots);
}

struct slot *table_find(const struct table *table, uint64_t key, uint32_t subkey)
{
	struct slot *const slot = table->count ? probe(table, key, subkey) : NULL;

	return slot && slot->used ? slot : NULL;
}

struct slot *table_get(struct table *table, uint64_t key, uint32_t subkey)
{
	struct slot *slot = table->capacity ? probe(table, key, subkey) : NULL;

	if (slot && slot->used)
		return slot;
	table->count++;
	if (!slot || 2 * table->count > table->capacity) {
		enlarge(table);
		slot = probe(table, key, subkey);
	}
	*slot = (struct slot){ .key = key, .subkey = subkey, .used = true };
	return slot;
}

void table_remove(struct table *table, uint64_t key, uint32_t subkey)
{
	struct slot *const hole = table_find(table, key, subkey);
	const size_t mask = table->capacity - 1;

	if (!hole)
		return;
	hole->used = false;
	table->count--;
	/* The rest of the run may have been placed by probing past the hole. */
	for (size_t i = (hole - table->slots + 1) & mask; table->slots[i].used;
	     i = (i + 1) & mask) {
		const struct slot moved = table->slots[i];

		table->slots[i].used = false;
		*probe(table, moved.key, moved.subkey) = moved;
	}
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){};
}

struct slot *table_next(const struct table *table, const struct slot *slot)
{
	for (size_t i = slot ? slot - table->slots + 1 : 0; i < table->capacity; i++)
		if (table->slots[i].used)
			return &table->slots[i];
	return NULL;
}
