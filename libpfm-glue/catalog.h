/* SPDX-License-Identifier: MIT */
/* The events that this CPU has: libpfm4's core tables, then the generic and software names. */
#ifndef PFG_CATALOG_H
#define PFG_CATALOG_H

#include "internal.h"

#include <perfmon/pfmlib.h>

#define GENERIC_TABLE "generic"

/* The CPUs between which a generic name changes its code. */
enum cpu_kind {
	CPU_INTEL,
	CPU_AMD_K7,
	CPU_ZEN1,
	CPU_ZEN2,
	CPU_ZEN4,
	NR_CPU_KINDS
};

/* An event in the catalog */
struct entry {
	int index;
	int id; /* libpfm4's, for an alias that of the event meant; -1 for a generic name */
	const char *table;
	const char *name;
	const char *alias_of; /* EVENT or EVENT:ATTRIBUTES, or NULL */
	const char *description;
	uint32_t source;
	uint64_t code;
	int nr_attributes;
	int nr_masks; /* the first attributes; counted only when an entry is handed out */
};

struct catalog {
	enum cpu_kind kind;
	uint32_t absent_events; /* CPUID's mask of the architectural events that are missing */
	pfm_pmu_info_t tables[2]; /* the model's, then Intel's architectural one */
	int nr_tables;
	const char *former_name; /* of the first table, or NULL */
	bool model_is_hidden; /* by valgrind, so there are no tables */
	struct entry *entries; /* the tables'; the generic names have the indexes that follow */
	int nr_entries;
};

/* catalog.c */
const struct catalog *pfg_catalog(struct pfg_error *error);
bool pfg_catalog_entry(const struct catalog *catalog, int index, struct entry *entry);
bool pfg_catalog_find(const struct catalog *catalog, const char *table, const char *name,
		      struct entry *entry);
const char *pfg_catalog_prefix(const struct catalog *catalog, const struct entry *entry);
bool pfg_entry_attribute(const struct entry *entry, int number, pfm_event_attr_info_t *attribute);

/* generic.c */
bool pfg_generic_entry(const struct catalog *catalog, int number, struct entry *entry);
bool pfg_generic_find(const struct catalog *catalog, const char *name, struct entry *entry);
bool pfg_is_generic(const char *name);

/* suggest.c: these add to an error's text */
void pfg_suggest_events(const struct catalog *catalog, const char *typed, const char *first_mask,
			struct pfg_error *error);
void pfg_suggest_masks(const struct entry *entry, const char *typed, struct pfg_error *error);
void pfg_list_masks(const struct entry *entry, struct pfg_error *error);

#endif
