// SPDX-License-Identifier: MIT
#include "measure/ledger.h"

#include "base/procfs.h"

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

void ledger_take(struct results *results, const struct pfg_ledger *ledger, bool any_runs_on)
{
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
