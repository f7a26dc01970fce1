/* SPDX-License-Identifier: MIT */
/*
 * The events that this CPU has: libpfm4's core tables, then the vendor's names that those lack,
 * then perf's generic, cache and software names.
 */
#ifndef PFG_CATALOG_H
#define PFG_CATALOG_H

#include "cpu.h"
#include "internal.h"

#include <perfmon/pfmlib.h>
#include <stdatomic.h>

#define GENERIC_TABLE "generic"

/* An event in the catalog */
struct entry {
	int index;
	int id; /* libpfm4's, for an alias that of the event meant; -1 if it is in no table */
	const char *table;
	const char *name; /* with dots, if it is a vendor's name that stands for event and mask */
	const char *alias_of; /* EVENT or EVENT:ATTRIBUTES, or NULL */
	const char *description;
	uint32_t source;
	uint64_t code;
	uint64_t extra; /* only outside the tables */
	int nr_attributes;
	int nr_masks; /* the first attributes */
	struct details *details; /* NULL outside the tables */
};

/* What libpfm4 is slow to tell of an entry.  Threads that race to learn it find the same. */
struct details {
	int id, nr_attributes, nr_masks;
	const char *_Atomic mask_names[]; /* NULL until one has been looked at */
};

struct catalog {
	enum cpu cpu;
	uint32_t absent_events; /* CPUID's mask of the architectural events that are missing */
	pfm_pmu_info_t tables[2]; /* the model's, then Intel's architectural one */
	int nr_tables;
	bool has_stand_in; /* as its first table, which libpfm4 describes but will not encode */
	const char *former_name; /* of the first table, or NULL */
	bool model_is_hidden; /* by valgrind, so there are no tables */
	struct entry *entries; /* those in the tables have names from when one is first needed */
	struct details *_Atomic *details; /* of those; each is NULL until it is needed */
	int nr_entries;
	int nr_in_tables; /* the first entries */
	int capacity;
	bool lacks_memory;
};

/* catalog.c */
const struct catalog *pfg_catalog(struct pfg_error *error);
bool pfg_catalog_entry(const struct catalog *catalog, int index, struct entry *entry);
bool pfg_catalog_find(const struct catalog *catalog, const char *table, const char *name,
		      struct entry *entry);
bool pfg_catalog_find_own(const struct catalog *catalog, const char *name, struct entry *entry);
bool pfg_catalog_is_own_table(const struct catalog *catalog, const char *table);
bool pfg_is_generic_table(const char *table);
const char *pfg_catalog_prefix(const struct catalog *catalog, const struct entry *entry);
bool pfg_entry_attribute(const struct entry *entry, int number, pfm_event_attr_info_t *attribute);
bool pfg_entry_find_mask(const struct entry *entry, const char *name, pfm_event_attr_info_t *mask);

/* For the files below, while the catalog is built.  It needs a name, a description and codes. */
void pfg_catalog_add(struct catalog *catalog, struct entry entry);

/* vendor_names.c */
void pfg_add_vendor_names(struct catalog *catalog);

/* amd_spellings.c: libpfm4's word for AMD's, or NULL */
const char *pfg_amd_event_spelling(enum cpu cpu, const char *name);
const char *pfg_amd_mask_spelling(const struct catalog *catalog, const char *name);

/* generic.c.  Here and below, a standard name is the one printed; the CPU need not have it. */
void pfg_add_generic_names(struct catalog *catalog);
void pfg_add_software_names(struct catalog *catalog);
const char *pfg_standard_generic_name(const char *typed);

/* caches.c */
void pfg_add_cache_names(struct catalog *catalog);
const char *pfg_standard_cache_name(const char *typed);
bool pfg_knows_caches(enum cpu cpu);

/* suggest.c: these add to an error's text */
void pfg_suggest_events(const struct catalog *catalog, const char *typed, const char *first_mask,
			struct pfg_error *error);
bool pfg_suggest_vendor_names(const struct catalog *catalog, const char *typed,
			      struct pfg_error *error);
void pfg_suggest_masks(const struct entry *entry, const char *typed, struct pfg_error *error);
void pfg_list_masks(const struct entry *entry, struct pfg_error *error);

#endif
