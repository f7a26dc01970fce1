// SPDX-License-Identifier: MIT
/*
 * Whatever libpfm4 accepts for the core PMU is accepted, and means the same, unless the
 * vendor says otherwise.  Without an argument
 * this walks each x86 table; with --this-cpu, the tables that libpfm4 finds by itself.
 */
#include "../check.h"
#include "corrected.h"

#include <errno.h>
#include <perfmon/pfmlib.h>
#include <pfm-glue.h>
#include <stdarg.h>
#include <sys/mman.h>

#define USER_BIT 0x10000
#define KERNEL_BIT 0x20000
#define LEVEL_BITS (USER_BIT | KERNEL_BIT)
#define EVENT_BITS 0xff
#define UNIT_MASK_BITS 0xff00
#define THRESHOLD_BITS 0xff000000
#define ENABLE_BITS 0x500000
#define MOST_FAULTS_SHOWN 10

static int nr_accepted, nr_faults;

static void fault(const char *name, const char *what)
{
	if (nr_faults++ < MOST_FAULTS_SHOWN)
		printf("# %s: %s\n", name, what);
}

static uint64_t selector_of(const struct pfg_event *event)
{
	return event->code | ENABLE_BITS | (event->levels & PFG_USER ? USER_BIT : 0) |
	       (event->levels & PFG_KERNEL ? KERNEL_BIT : 0);
}

/* The name was understood, but cannot be counted. */
static bool has_good_cause(const char *refusal, uint64_t selector)
{
	if (strstr(refusal, "no level"))
		return !(selector & LEVEL_BITS);
	/* Intel's event code 0 names a fixed counter or the top-down metrics. */
	return strstr(refusal, "load latency needs PEBS") ||
	       (!(selector & EVENT_BITS) &&
		(strstr(refusal, "counter") || strstr(refusal, "top-down")));
}

/* libpfm4's full form spells out a threshold that is wrong, and one of these needs PEBS. */
static bool has_good_cause_if_corrected(const char *refusal)
{
	return strstr(refusal, "sets 'c' otherwise") || strstr(refusal, "STORE_SAMPLE");
}

static void compare(const char *name, const uint64_t codes[2], bool corrected)
{
	/* The library supplies a code that libpfm4 has lost, and takes u=0 to mean the kernel. */
	const uint64_t may_differ = (codes[0] & EVENT_BITS ? 0 : EVENT_BITS) |
				    (corrected ? EVENT_BITS | UNIT_MASK_BITS | THRESHOLD_BITS : 0) |
				    (codes[0] & LEVEL_BITS ? 0 : LEVEL_BITS);
	struct pfg_event event, again;
	struct pfg_error error;

	if (pfg_event_find(name, &event, &error)) {
		if (!has_good_cause(error.text, codes[0]) &&
		    !(corrected && has_good_cause_if_corrected(error.text)))
			fault(name, error.text);
		return;
	}
	if ((selector_of(&event) ^ codes[0]) & ~may_differ ||
	    (event.extra != codes[1] && !corrected))
		fault(name, "libpfm4 encodes it otherwise");
	else if (pfg_event_find(event.name, &again, NULL) || memcmp(&event, &again, sizeof(event)))
		fault(name, "the name that is printed means something else");
	else
		nr_accepted++;
}

/* full, if not NULL, gets libpfm4's full form of the name. */
static bool libpfm4_encodes(const char *name, uint64_t codes[2], char **full)
{
	pfm_pmu_encode_arg_t arg = {
		.size = sizeof(arg), .codes = codes, .count = 2, .fstr = full
	};

	codes[1] = 0;
	return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg) == PFM_SUCCESS;
}

/* Returns whether libpfm4 takes the name. */
static __attribute__((format(printf, 1, 2))) bool try_name(const char *format, ...)
{
	char name[PFG_NAME_MAX], *full = NULL;
	uint64_t codes[2];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	if (!libpfm4_encodes(name, codes, &full))
		return false;
	compare(name, codes, is_corrected(name, full));
	if (libpfm4_encodes(full, codes, NULL))
		compare(full, codes, is_corrected(full, full));
	free(full);
	return true;
}

static void try_modifier(const char *name, const pfm_event_attr_info_t *modifier)
{
	static const char *const truths[] = { "", "=1", "=0", "=y", "=N", "=T", "=f" };
	uint64_t codes[2];

	/* libpfm4 would OR the value into a default mask's own, and count something else. */
	if (!strcmp(modifier->name, "c") && libpfm4_encodes(name, codes, NULL) &&
	    codes[0] & THRESHOLD_BITS)
		return;
	if (modifier->type == PFM_ATTR_MOD_INTEGER)
		try_name("%s:%s=%d", name, modifier->name, 3 + (int)(random64() % 10));
	else
		try_name("%s:%s%s", name, modifier->name, truths[random64() % COUNT_OF(truths)]);
}

static pfm_event_info_t info_of(int id)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	CHECK_EQ(pfm_get_event_info(id, PFM_OS_NONE, &info), PFM_SUCCESS);
	return info;
}

static void try_event(const char *table, const char *event)
{
	char name[PFG_NAME_MAX], usable[2 * PFG_NAME_MAX];
	pfm_event_info_t meant;
	bool found;

	snprintf(name, sizeof(name), "%s::%s", table, event);
	/* For an alias, this is the event that it stands for. */
	meant = info_of(pfm_find_event(name));
	strcpy(usable, name);
	found = try_name("%s", name);
	try_name("%s", event);
	try_name("%s:0x%x", name, 1 + (int)(random64() % 0xff));
	for (int i = 0; i < meant.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

		CHECK_EQ(pfm_get_event_attr_info(meant.idx, i, PFM_OS_NONE, &attribute), 0);
		if (attribute.type != PFM_ATTR_UMASK) {
			try_modifier(usable, &attribute);
		} else if (try_name("%s:%s", name, attribute.name) && !found) {
			snprintf(usable, sizeof(usable), "%s:%s", name, attribute.name);
			found = true;
		}
	}
}

static bool is_x86_core(int pmu, pfm_pmu_info_t *table)
{
	*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
	/* The Pentium 4 and the Xeon Phi coprocessor have no such selectors. */
	return pfm_get_pmu_info(pmu, table) == PFM_SUCCESS && table->type == PFM_PMU_TYPE_CORE &&
	       strncmp(table->name, "netburst", strlen("netburst")) && strcmp(table->name, "knc");
}

static void libpfm4s_names_are_accepted(void)
{
	int pmu, nr_events = 0;
	pfm_pmu_info_t table;

	CHECK_EQ(pfm_initialize(), PFM_SUCCESS);
	pfm_for_all_pmus(pmu) {
		if (!is_x86_core(pmu, &table) || !table.is_present)
			continue;
		for (int id = table.first_event; id != -1; id = pfm_get_event_next(id), nr_events++)
			try_event(table.name, info_of(id).name);
	}
	printf("# %d events, %d names\n", nr_events, nr_accepted);
	CHECK_EQ(nr_faults, 0);
	CHECK(nr_events && nr_accepted > nr_events);
}

/* libpfm4 picks its tables once in a process, so a child lists them. */
static void run_on_each_table(void)
{
	const char **const names = mmap(NULL, PFM_PMU_MAX * sizeof(*names), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pfm_pmu_info_t table;
	pid_t child;
	int pmu;

	CHECK(names != MAP_FAILED);
	child = fork();
	if (!child) {
		CHECK_EQ(pfm_initialize(), PFM_SUCCESS);
		pfm_for_all_pmus(pmu)
			names[pmu] = is_x86_core(pmu, &table) ? table.name : NULL;
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
	pfm_for_all_pmus(pmu) {
		if (!names[pmu])
			continue;
		setenv("LIBPFM_FORCE_PMU", names[pmu], 1);
		run_test("libpfm4s_names_are_accepted", names[pmu], libpfm4s_names_are_accepted);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--this-cpu"))
		RUN(libpfm4s_names_are_accepted);
	else
		run_on_each_table();
	return finish_tests();
}
