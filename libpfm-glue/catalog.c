// SPDX-License-Identifier: MIT
/* Finds libpfm4's tables for this CPU, once, and numbers their events. */
#include "catalog.h"

#include <cpuid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CPUID_ARCH_PERFMON 0xa

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct catalog the_catalog;
static struct pfg_error catalog_error;

static enum cpu_kind kind_of_table(const pfm_pmu_info_t *table)
{
	if (strncmp(table->name, "amd64", strlen("amd64")))
		return CPU_INTEL;
	switch (table->pmu) {
	case PFM_PMU_AMD64_FAM17H:
	case PFM_PMU_AMD64_FAM17H_ZEN1:
		return CPU_ZEN1;
	case PFM_PMU_AMD64_FAM17H_ZEN2:
	case PFM_PMU_AMD64_FAM19H_ZEN3:
		return CPU_ZEN2;
	default:
		return strstr(table->name, "zen") ? CPU_ZEN4 : CPU_AMD_K7;
	}
}

static enum cpu_kind kind_of_cpu(const char *vendor, unsigned long family)
{
	if (strncmp(vendor, "Auth", 4) && strncmp(vendor, "Hygo", 4))
		return CPU_INTEL;
	if (family < 0x17)
		return CPU_AMD_K7;
	return family < 0x19 ? CPU_ZEN1 : family == 0x19 ? CPU_ZEN2 : CPU_ZEN4;
}

static enum cpu_kind kind_from_cpuid(void)
{
	unsigned int eax, vendor, ebx, ecx, edx;

	__cpuid(0, eax, vendor, ecx, edx);
	__cpuid(1, eax, ebx, ecx, edx);
	return kind_of_cpu((const char *)&vendor, (eax >> 8 & 0xf) + (eax >> 20 & 0xff));
}

/* Valgrind answers CPUID as some Intel CPU, even on AMD's, and libpfm4 believes it. */
static bool ask_kernel_for_kind(enum cpu_kind *kind)
{
	static const char vendor_label[] = "vendor_id\t: ", family_label[] = "cpu family\t: ";
	const char *vendor, *family;
	char text[256];

	if (pfg_read_text("/proc/cpuinfo", text, sizeof(text)))
		return false;
	vendor = strstr(text, vendor_label);
	family = strstr(text, family_label);
	if (!vendor || !family) {
		errno = EBADMSG;
		return false;
	}
	*kind = kind_of_cpu(vendor + strlen(vendor_label),
			    strtoul(family + strlen(family_label), NULL, 10));
	return true;
}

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
	int pmu;

	pfm_for_all_pmus(pmu) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		if (pfm_get_pmu_info(pmu, &table) != PFM_SUCCESS || !table.is_present ||
		    table.type != PFM_PMU_TYPE_CORE)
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

/* pfm_find_event() cannot replace this list: it takes an alias for EVENT:MASK to mean EVENT. */
static void add_events(struct catalog *catalog, const pfm_pmu_info_t *table)
{
	int id = table->first_event;

	for (int left = table->nevents; left && id != -1; left--, id = pfm_get_event_next(id)) {
		pfm_event_info_t info = { .size = sizeof(info) };

		if (pfm_get_event_info(id, PFM_OS_NONE, &info) != PFM_SUCCESS)
			continue;
		catalog->entries[catalog->nr_entries] = (struct entry){
			.index = catalog->nr_entries,
			.id = id,
			.table = table->name,
			.name = info.name,
			.alias_of = info.equiv,
			.description = info.desc,
			.code = info.code,
			.nr_attributes = info.nattrs,
		};
		if (info.equiv)
			follow_alias(&catalog->entries[catalog->nr_entries]);
		catalog->nr_entries++;
	}
}

static bool identify_cpu(struct catalog *catalog)
{
	const bool cpuid_lies = pfg_under_valgrind();

	if (!cpuid_lies || getenv("LIBPFM_FORCE_PMU"))
		find_tables(catalog);
	catalog->model_is_hidden = cpuid_lies && !catalog->nr_tables;
	if (catalog->model_is_hidden)
		return ask_kernel_for_kind(&catalog->kind);
	catalog->kind = catalog->nr_tables ? kind_of_table(catalog->tables) : kind_from_cpuid();
	if (catalog->kind == CPU_INTEL)
		catalog->absent_events = find_absent_events();
	return true;
}

static void build_catalog(void)
{
	struct catalog *const catalog = &the_catalog;
	const int result = pfm_initialize();
	int most = 0;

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
		most += catalog->tables[i].nevents;
	catalog->entries = calloc(most + 1, sizeof(*catalog->entries));
	if (!catalog->entries) {
		pfg_fail_errno(&catalog_error, "cannot list the events");
		return;
	}
	for (int i = 0; i < catalog->nr_tables; i++)
		add_events(catalog, &catalog->tables[i]);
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

bool pfg_catalog_entry(const struct catalog *catalog, int index, struct entry *entry)
{
	if (index < 0)
		return false;
	if (index >= catalog->nr_entries)
		return pfg_generic_entry(catalog, index - catalog->nr_entries, entry);
	*entry = catalog->entries[index];
	entry->nr_masks = count_masks(entry);
	return true;
}

/* The index of the first event of that name, or -1.  A NULL table stands for any. */
static int find_in_tables(const struct catalog *catalog, const char *table, const char *name)
{
	for (int index = 0; index < catalog->nr_entries; index++) {
		const struct entry *const entry = &catalog->entries[index];

		if (!strcasecmp(name, entry->name) && (!table || !strcasecmp(table, entry->table)))
			return index;
	}
	return -1;
}

bool pfg_catalog_find(const struct catalog *catalog, const char *table, const char *name,
		      struct entry *entry)
{
	if (table && catalog->former_name && !strcasecmp(table, catalog->former_name))
		table = catalog->tables[0].name;
	if (pfg_catalog_entry(catalog, find_in_tables(catalog, table, name), entry))
		return true;
	/* "perf" is libpfm4's name for the generic table. */
	return (!table || !strcasecmp(table, GENERIC_TABLE) || !strcasecmp(table, "perf")) &&
	       pfg_generic_find(catalog, name, entry);
}

/* The table's name if the event's own would find another event, else NULL. */
const char *pfg_catalog_prefix(const struct catalog *catalog, const struct entry *entry)
{
	const int first = find_in_tables(catalog, NULL, entry->name);

	return first >= 0 && first != entry->index ? entry->table : NULL;
}
