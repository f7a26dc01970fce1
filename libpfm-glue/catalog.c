// SPDX-License-Identifier: MIT
/* Finds libpfm4's tables for this CPU, once, and numbers their events. */
#include "catalog.h"

#include <cpuid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "errata.h"

#define CPUID_ARCH_PERFMON 0xa
#define FIRST_CAPACITY 256

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct catalog the_catalog;
static struct pfg_error catalog_error;

/* A forced table describes some other CPU, and one without the leaf has no PMU to ask. */
static uint32_t find_absent_events(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (getenv("LIBPFM_FORCE_PMU") ||
	    !__get_cpuid_count(CPUID_ARCH_PERFMON, 0, &eax, &ebx, &ecx, &edx) || !(eax & 0xff))
		return 0;
	return ebx;
}

static void find_tables(struct catalog *catalog)
{
	pfm_pmu_info_t architectural = { 0 };
	int result = PFM_SUCCESS;

	/* Not pfm_for_all_pmus: the libpfm4 that is loaded may have more tables than its header. */
	for (int pmu = 0; result == PFM_SUCCESS || result == PFM_ERR_NOTSUPP; pmu++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		/* Each question touches a table's page, and there are hundreds. */
		if (catalog->nr_tables && pmu > PFM_PMU_INTEL_X86_ARCH) {
			if (catalog->tables[0].pmu != PFM_PMU_AMD64_FAM17H ||
			    pmu > PFM_PMU_AMD64_FAM17H_ZEN1)
				break;
			pmu = PFM_PMU_AMD64_FAM17H_ZEN1;
		}
		result = pfm_get_pmu_info(pmu, &table);
		if (result != PFM_SUCCESS || !table.is_present || table.type != PFM_PMU_TYPE_CORE)
			continue;
		if (pmu == PFM_PMU_INTEL_X86_ARCH) {
			architectural = table;
		} else if (!catalog->nr_tables) {
			catalog->tables[catalog->nr_tables++] = table;
		} else if (pmu == PFM_PMU_AMD64_FAM17H_ZEN1) {
			/* It takes the place of its deprecated twin. */
			catalog->former_name = catalog->tables[0].name;
			catalog->tables[0] = table;
		}
	}
	if (architectural.name)
		catalog->tables[catalog->nr_tables++] = architectural;
}

static void use_stand_in(struct catalog *catalog, const struct stand_in *stand_in)
{
	pfm_pmu_info_t table = { .size = sizeof(table) };

	if (!stand_in || pfm_get_pmu_info(stand_in->table_id, &table) != PFM_SUCCESS)
		return;
	table.name = stand_in->name;
	table.desc = stand_in->description;
	catalog->tables[1] = catalog->tables[0];
	catalog->tables[0] = table;
	catalog->nr_tables++;
	catalog->has_stand_in = true;
}

/* Returns NULL, and notes that, if there is no memory. */
static struct entry *append(struct catalog *catalog, const struct entry *entry)
{
	if (catalog->nr_entries == catalog->capacity) {
		const int wanted = catalog->capacity ? 2 * catalog->capacity : FIRST_CAPACITY;
		struct entry *const grown = reallocarray(catalog->entries, wanted, sizeof(*grown));

		if (!grown) {
			catalog->lacks_memory = true;
			return NULL;
		}
		catalog->entries = grown;
		catalog->capacity = wanted;
	}
	catalog->entries[catalog->nr_entries] = *entry;
	catalog->entries[catalog->nr_entries].index = catalog->nr_entries;
	return &catalog->entries[catalog->nr_entries++];
}

void pfg_catalog_add(struct catalog *catalog, struct entry entry)
{
	entry.id = -1;
	entry.table = GENERIC_TABLE;
	append(catalog, &entry);
}

static bool is_offered(const struct catalog *catalog, int id)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	return !catalog->has_stand_in ||
	       (pfm_get_event_info(id, PFM_OS_NONE, &info) == PFM_SUCCESS &&
		!pfg_is_withheld(catalog, info.name, NULL));
}

/* pfm_find_event() cannot replace this list: it takes an alias for EVENT:MASK to mean EVENT. */
static void add_events(struct catalog *catalog, const pfm_pmu_info_t *table)
{
	int id = table->first_event;

	for (int left = table->nevents; left && id != -1; left--, id = pfm_get_event_next(id))
		if (is_offered(catalog, id))
			append(catalog,
			       &(struct entry){ .id = id, .table = table->name, .name = "" });
}

/* Put off until a name is sought in libpfm4's tables: it is slow, and perf's names need none. */
static void describe_table_events(void)
{
	for (int index = 0; index < the_catalog.nr_in_tables; index++) {
		struct entry *const entry = &the_catalog.entries[index];
		pfm_event_info_t info = { .size = sizeof(info) };

		if (pfm_get_event_info(entry->id, PFM_OS_NONE, &info) != PFM_SUCCESS)
			continue;
		entry->name = info.name;
		entry->alias_of = info.equiv;
		entry->description = info.desc;
		entry->code = info.code;
		entry->nr_attributes = info.nattrs;
	}
}

static void need_tables(void)
{
	static pthread_once_t described = PTHREAD_ONCE_INIT;

	pthread_once(&described, describe_table_events);
}

/* libpfm4 parses what follows an alias by the attributes of the event meant, not by its own. */
static void follow_alias(struct entry *entry)
{
	pfm_event_info_t meant = { .size = sizeof(meant) };
	char name[PFG_NAME_MAX];

	snprintf(name, sizeof(name), "%s::%s", entry->table, entry->name);
	if (pfm_get_event_info(pfm_find_event(name), PFM_OS_NONE, &meant) != PFM_SUCCESS)
		return;
	entry->id = meant.idx;
	entry->nr_attributes = meant.nattrs;
}

static bool identify_cpu(struct catalog *catalog)
{
	const char *const forced = getenv("LIBPFM_FORCE_PMU");
	const pfm_pmu_info_t *const first = catalog->tables;

	/* Valgrind answers CPUID as some Intel CPU, even on AMD's, and libpfm4 believes it. */
	const bool cpuid_lies = pfg_under_valgrind();

	if (forced || !cpuid_lies)
		find_tables(catalog);
	if (forced && !catalog->nr_tables)
		use_stand_in(catalog, pfg_stand_in_named(forced));
	if (!forced && !cpuid_lies && (!catalog->nr_tables || first->pmu == PFM_PMU_INTEL_X86_ARCH))
		use_stand_in(catalog, pfg_stand_in_for(pfg_cpu_from_cpuid()));

	catalog->model_is_hidden = cpuid_lies && !catalog->nr_tables;
	if (catalog->model_is_hidden) {
		catalog->cpu = pfg_cpu_from_kernel();
		return catalog->cpu;
	}
	catalog->cpu = catalog->nr_tables ? pfg_cpu_of_table(first->pmu, first->name) :
					    pfg_cpu_from_cpuid();
	if (catalog->cpu & CPUS_INTEL)
		catalog->absent_events = find_absent_events();
	return true;
}

static void build_catalog(void)
{
	struct catalog *const catalog = &the_catalog;
	const int result = pfm_initialize();

	/* With no table at all, the generic names and raw codes remain. */
	if (result != PFM_SUCCESS && result != PFM_ERR_NOTSUPP) {
		pfg_describe(&catalog_error, EIO, "cannot start libpfm4: %s", pfm_strerror(result));
		return;
	}
	if (!identify_cpu(catalog)) {
		pfg_fail_errno(&catalog_error,
			       "valgrind hides the CPU, and /proc/cpuinfo cannot tell");
		return;
	}

	for (int i = 0; i < catalog->nr_tables; i++)
		add_events(catalog, &catalog->tables[i]);
	catalog->nr_in_tables = catalog->nr_entries;
	if (catalog->nr_tables)
		pfg_add_vendor_names(catalog);
	pfg_add_generic_names(catalog);
	pfg_add_cache_names(catalog);
	pfg_add_software_names(catalog);
	catalog->details = calloc(catalog->nr_in_tables + 1, sizeof(*catalog->details));
	if (catalog->lacks_memory || !catalog->details)
		pfg_describe(&catalog_error, ENOMEM, "no memory to list the events");
}

const struct catalog *pfg_catalog(struct pfg_error *error)
{
	pthread_once(&once, build_catalog);
	if (!catalog_error.code)
		return &the_catalog;
	if (error)
		*error = catalog_error;
	errno = catalog_error.code;
	return NULL;
}

bool pfg_entry_attribute(const struct entry *entry, int number, pfm_event_attr_info_t *attribute)
{
	*attribute = (pfm_event_attr_info_t){ .size = sizeof(*attribute) };
	return number < entry->nr_attributes &&
	       pfm_get_event_attr_info(entry->id, number, PFM_OS_NONE, attribute) == PFM_SUCCESS;
}

bool pfg_entry_find_mask(const struct entry *entry, const char *name, pfm_event_attr_info_t *mask)
{
	for (int i = 0; i < entry->nr_masks; i++) {
		const char *const known = entry->details ? entry->details->mask_names[i] : NULL;

		if (known && strcasecmp(known, name) != 0)
			continue;
		if (!pfg_entry_attribute(entry, i, mask))
			return false;
		if (entry->details)
			entry->details->mask_names[i] = mask->name;
		if (!strcasecmp(mask->name, name))
			return true;
	}
	return false;
}

/* Each look at an attribute makes libpfm4 build them all, so start from the few modifiers. */
static int count_masks(const struct entry *entry)
{
	pfm_event_attr_info_t attribute;
	int count = entry->nr_attributes;

	while (count && pfg_entry_attribute(entry, count - 1, &attribute) &&
	       attribute.type != PFM_ATTR_UMASK)
		count--;
	return count;
}

/* Without memory to keep them, they are found again the next time. */
static void find_details(const struct catalog *catalog, struct entry *entry)
{
	struct details *details, *none = NULL;

	if (entry->alias_of)
		follow_alias(entry);
	entry->nr_masks = count_masks(entry);
	details = calloc(1, sizeof(*details) + entry->nr_masks * sizeof(*details->mask_names));
	if (!details)
		return;
	details->id = entry->id;
	details->nr_attributes = entry->nr_attributes;
	details->nr_masks = entry->nr_masks;
	if (atomic_compare_exchange_strong(&catalog->details[entry->index], &none, details))
		entry->details = details;
	else
		free(details);
}

bool pfg_catalog_entry(const struct catalog *catalog, int index, struct entry *entry)
{
	if (index < 0 || index >= catalog->nr_entries)
		return false;
	if (index >= catalog->nr_in_tables) {
		*entry = catalog->entries[index];
		return true;
	}

	need_tables();
	*entry = catalog->entries[index];
	entry->details = catalog->details[index];
	if (entry->details) {
		entry->id = entry->details->id;
		entry->nr_attributes = entry->details->nr_attributes;
		entry->nr_masks = entry->details->nr_masks;
	} else {
		find_details(catalog, entry);
	}
	return true;
}

/* The index of the first event of that name, or -1.  A NULL table stands for any. */
static int find_in_tables(const struct catalog *catalog, const char *table, const char *name)
{
	const char *const generic = table ? NULL : pfg_standard_generic_name(name);

	/* Spelled just as perf does, it is perf's. */
	if (generic && !strcmp(generic, name))
		return -1;
	need_tables();
	for (int index = 0; index < catalog->nr_in_tables; index++) {
		const struct entry *const entry = &catalog->entries[index];

		if (!strcasecmp(name, entry->name) && (!table || !strcasecmp(table, entry->table)))
			return index;
	}
	return -1;
}

/* Among the names that are in no table, by its standard spelling. */
bool pfg_catalog_find_own(const struct catalog *catalog, const char *name, struct entry *entry)
{
	for (int index = catalog->nr_in_tables; name && index < catalog->nr_entries; index++) {
		if (!strcasecmp(name, catalog->entries[index].name))
			return pfg_catalog_entry(catalog, index, entry);
	}
	return false;
}

bool pfg_catalog_is_own_table(const struct catalog *catalog, const char *table)
{
	return (catalog->nr_tables && !strcasecmp(table, catalog->tables[0].name)) ||
	       (catalog->former_name && !strcasecmp(table, catalog->former_name));
}

/* "perf" is libpfm4's name for it. */
bool pfg_is_generic_table(const char *table)
{
	return !strcasecmp(table, GENERIC_TABLE) || !strcasecmp(table, "perf");
}

bool pfg_catalog_find(const struct catalog *catalog, const char *table, const char *name,
		      struct entry *entry)
{
	const char *const amds = pfg_amd_event_spelling(catalog->cpu, name);
	const char *generic;

	if (table && pfg_catalog_is_own_table(catalog, table))
		table = catalog->tables[0].name;
	if (pfg_catalog_entry(catalog, find_in_tables(catalog, table, name), entry) ||
	    (amds && pfg_catalog_entry(catalog, find_in_tables(catalog, table, amds), entry)))
		return true;
	if (table && !pfg_is_generic_table(table))
		return false;
	/* "branches" also reads as a cache event, which must not stand in where the CPU lacks it. */
	generic = pfg_standard_generic_name(name);
	return pfg_catalog_find_own(catalog, generic ? generic : pfg_standard_cache_name(name),
				    entry);
}

/* The table's name if the event's own would find another event, else NULL. */
const char *pfg_catalog_prefix(const struct catalog *catalog, const struct entry *entry)
{
	const int first = find_in_tables(catalog, NULL, entry->name);

	return first >= 0 && first != entry->index ? entry->table : NULL;
}
