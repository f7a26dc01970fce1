// SPDX-License-Identifier: MIT
#include "measure/regions.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/procfs.h"
#include "libpfm-glue/ledger.h"
#include "measure/session.h"

static_assert(MAX_EVENTS <= PFG_LEDGER_EVENTS, "the ledger must hold every event");

/* The command opens it through /proc, so it gets no descriptor, and no file can be left behind. */
static struct pfg_ledger *open_ledger(const struct pfg_plan *plan, int *fd)
{
	struct pfg_ledger *ledger = MAP_FAILED;
	struct stat status;
	char *place;

	*fd = memfd_create("pfmon-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd >= 0 && !ftruncate(*fd, PFG_LEDGER_BYTES) && !fstat(*fd, &status) &&
	    !fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		ledger = mmap(NULL, PFG_LEDGER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (ledger == MAP_FAILED)
		die("cannot share %lu MiB of address space with the command: %s",
		    PFG_LEDGER_BYTES >> 20, strerror(errno));
	ledger->version = PFG_LEDGER_VERSION;
	ledger->nr_events = plan->count;
	memcpy(ledger->events, plan->events, plan->count * sizeof(*plan->events));
	memcpy(ledger->bundles, plan->bundles, plan->count * sizeof(*plan->bundles));

	place = format_string("%ju:/proc/%d/fd/%d", (uintmax_t)status.st_ino, getpid(), *fd);
	if (setenv(PFG_LEDGER_VARIABLE, place, true))
		die("out of memory");
	free(place);
	return ledger;
}

/* What would fail in every thread is better refused before the command has run. */
static void try_events(struct pfg_plan *plan)
{
	struct pfg_context context;
	struct pfg_error error;

	if (pfg_context_open(&context, plan, &(struct pfg_setup){}, &error) ||
	    pfg_context_load(&context, getpid(), 0, &error))
		die("%s", error.text);
	pfg_context_close(&context);
}

static struct count count_of(const struct pfg_record *record, size_t event, bool is_open)
{
	const struct pfg_tally tally = record->tallies[event];
	const uint64_t whole_ns = add_counts(tally.total_ns ? tally.total_ns : record->ns, 0);
	const struct pfg_value value = {
		.raw = add_counts(tally.raw, 0),
		.active_ns = tally.total_ns ? tally.active_ns : whole_ns,
		.total_ns = whole_ns,
		.causes = record->causes,
	};
	struct count count = count_since(&value, &(struct pfg_value){});

	count.causes |= is_open ? CAUSE_UNFINISHED : 0;
	count.causes |= record->lacks_counts ? CAUSE_UNMEASURED : 0;
	count_judge(&count);
	return count;
}

/* The command may have damaged the ledger, or still be writing it. */
static void take_record(struct results *results, const struct pfg_record *record, bool any_runs_on)
{
	const uint32_t tid = atomic_load(&record->tid);
	const bool runs_on = any_runs_on && procfs_alive((pid_t)(tid % INT32_MAX));
	const bool is_open = atomic_load(&record->is_open) || runs_on;
	const char *const name = intern_format("%.*s", PFG_REGION_NAME_MAX - 1, record->name);
	struct unit *unit;

	if (!tid || !*name)
		return;
	if (record->stray_ends)
		results_remark(results, "region %s was ended by a thread that had not begun it",
			       name);
	if (!record->calls && !is_open)
		return;
	unit = *APPEND(results->regions, results->nr_regions) = unit_new(results, UNIT_TASK);
	unit->region = name;
	unit->calls = add_counts(record->calls, 0);
	unit->region_ns = add_counts(record->ns, 0);
	unit->pid = record->pid % INT32_MAX;
	unit->tid = tid % INT32_MAX;
	unit->parent = record->parent % INT32_MAX;
	unit->command = intern_format("%.*s", (int)sizeof(record->command), record->command);
	for (size_t event = 0; event < results->nr_events; event++)
		unit->counts[event] = count_of(record, event, is_open);
}

static void take_ledger(struct results *results, const struct pfg_ledger *ledger, int fd)
{
	const bool any_runs_on = flock(fd, LOCK_EX | LOCK_NB);
	const size_t capacity = pfg_ledger_capacity(results->nr_events);
	const uint64_t wanted = atomic_load(&ledger->nr_records);
	const uint64_t failures = atomic_load(&ledger->nr_failures);

	for (size_t i = 0; i < wanted && i < capacity; i++)
		take_record(results,
			    (const void *)(ledger->records +
					   i * pfg_record_size(results->nr_events)),
			    any_runs_on);
	if (any_runs_on)
		results_remark(
			results,
			"a process that marks regions still ran when measuring ended; have the command wait for it");
	if (wanted > capacity)
		results_remark(results,
			       "there is room for %zu pairs of a region and a thread, and no more",
			       capacity);
	if (failures)
		results_remark(results, "%.*s", (int)sizeof(ledger->first_failure.text),
			       ledger->first_failure.text);
	else if (!wanted)
		results_remark(
			results,
			"the command marked no region; that takes pfg_region_begin() and pfg_region_end()");
	results->runs[0].losses[INCOMPLETE_UNITS] = add_counts(failures, wanted > capacity);
}

void regions_run(const struct options *options, struct command *command, struct results *results)
{
	struct options *const waiting = allocate(1, sizeof(*waiting));
	struct pfg_ledger *ledger;
	struct pfg_plan plan = {};
	int fd;

	plan_make(&plan, options, results);
	try_events(&plan);
	ledger = open_ledger(&plan, &fd);
	*waiting = *options;
	waiting->nr_events = 0;
	session_run(waiting, command, results);
	results->runs[0].pmu = intern(plan.pmu->table_description);
	results->marked = true;
	take_ledger(results, ledger, fd);
	munmap(ledger, PFG_LEDGER_BYTES);
	close(fd);
	pfg_plan_free(&plan);
	free(waiting);
}
