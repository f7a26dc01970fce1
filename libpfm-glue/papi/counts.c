// SPDX-License-Identifier: MIT
/*
 * Reading.  The PMDs only ever grow: a start, reset or write notes where they stand, and so costs
 * no system call where a read costs none, and leaves the sampling periods alone.
 */
#include <errno.h>
#include <string.h>

#include "component.h"
#include "libpfm-glue/verdict.h"

/* After these nothing more is counted, so the read fails.  Any other brings a warning. */
#define FINAL_CAUSES (PFG_CAUSE_COUNTERS_TAKEN | PFG_CAUSE_CPU_OFFLINE)

static bool is_lone_set(const struct eventset *set)
{
	return set->context.without_times;
}

/* Of a lone set, as RDPMC would give it. */
static uint64_t total_of(const struct eventset *set, size_t position)
{
	return set->readings[position].raw + set->plan.pmds[position].reg_value;
}

static inline bool can_rdpmc(const struct eventset *set)
{
	return (set->context.flags & PFM_FL_USER_READ) && pfg_view_is_mine(&set->context.view);
}

/* False if the kernel must be asked, as after a loss of the counters. */
static inline __attribute__((always_inline)) bool read_by_rdpmc(struct eventset *set)
{
	const struct counter *counter = set->counters, *end = counter + set->plan.count;
	long long *value = set->values;

	do {
		uint64_t total;

		if (!pfg_view_rdpmc(&set->context.view, counter->pmd, &total))
			return false;
		*value++ = total - counter->base;
	} while (++counter < end);
	return true;
}

static void tell_missed_samples(struct eventset *set)
{
	uint64_t missed;

	set->told = pfg_trouble_mark(&set->context);
	if (!pfg_samples_missed(&set->context, &missed, NULL) && missed)
		report_loss(LOSS_MISSED);
}

/* For a set that samples and has stopped: what was lost after PAPI_stop() had read it. */
void counts_tell_losses(struct eventset *set)
{
	if (set->told == pfg_trouble_mark(&set->context))
		return;
	if (!pfg_context_read(&set->context, set->readings, 1, NULL))
		report_causes(set->readings[0].causes);
	tell_missed_samples(set);
}

/* Among several sets: what has been seen since the start, reset or write. */
static struct pfg_value seen_at(const struct eventset *set, size_t position)
{
	struct pfg_value since = set->readings[position];

	pfg_value_since(&since, &set->counters[position].origin);
	return since;
}

/* Returns the least coverage. */
static double work_out_values(struct eventset *set)
{
	double least_coverage = 1;

	for (size_t i = 0; i < set->plan.count; i++) {
		const struct counter *const counter = &set->counters[i];
		struct pfg_value since;

		if (is_lone_set(set)) {
			set->values[i] = (long long)(total_of(set, i) - counter->base);
			continue;
		}
		since = seen_at(set, i);
		set->values[i] = counter->carried + (long long)since.count;
		if (since.coverage < least_coverage)
			least_coverage = since.coverage;
	}
	return least_coverage;
}

static void take_values(struct eventset *set)
{
	const double least_coverage = work_out_values(set);

	if (least_coverage < 1 && !set->multiplexed)
		report_share(least_coverage);
	else if (least_coverage == 0)
		report_loss(LOSS_NEVER_RAN);
}

/* For a context that has just been zeroed. */
static void add_to_count(struct eventset *set, size_t position, long long amount)
{
	set->counters[position].base -= amount;
	set->counters[position].carried += amount;
}

/* A multiplexed count is an estimate anyway, so it outlives a loss of the counters. */
static bool can_make_room(const struct eventset *set)
{
	return set->multiplexed && set->plan.layout != PFG_APART &&
	       !(set->info->state & PAPI_OVERFLOWING) &&
	       (!is_private(&set->options) || set->context.opener == pfg_thread_id());
}

/* For how long an event has been waiting for its first turn, or 0. */
static uint64_t time_without_turn(const struct eventset *set, size_t position)
{
	const struct pfg_value since = seen_at(set, position);

	return is_lone_set(set) || since.active_ns ? 0 : since.total_ns;
}

/*
 * From the readings on.  The new plan may have copies that the old had not; their counts so far are
 * their originals'.  An event that has had no turn yet will be scaled to cover that time too.
 */
static __attribute__((noinline)) int carry_on_beside_rival(struct eventset *set,
							   struct pfg_error *error)
{
	int old_positions[MAX_EVENTS][PAPI_EVENTS_IN_DERIVED_EVENT];
	const EventSetInfo_t *const info = set->info;
	long long so_far[MAX_POSITIONS] = { 0 };
	uint64_t unseen_ns[MAX_POSITIONS] = { 0 };
	int result;

	work_out_values(set);
	for (size_t i = 0; i < set->plan.count; i++) {
		so_far[i] = set->values[i];
		unseen_ns[i] = time_without_turn(set, i);
	}
	for (int i = 0; i < info->NumberOfEvents; i++)
		memcpy(old_positions[i], info->EventInfoArray[i].pos, sizeof(*old_positions));

	result = context_make_room(set, error);
	for (int i = 0; !result && i < (int)set->plan.count; i++) {
		const struct term_copy copy = set->copies[i];
		const int old = i < set->nr_natives ? i : old_positions[copy.event][copy.term];

		set->values[i] = so_far[old];
		add_to_count(set, i, so_far[old]);
		set->counters[i].origin.total_ns -= unseen_ns[old];
	}
	return result;
}

static int give_up(struct eventset *set, const struct pfg_error *error)
{
	const int code = report_error(error);

	set->has_rival |= error->code == EBUSY;
	context_abandon(set);
	return error->code == EBUSY || error->code == EBADF || error->code == ENXIO ? PAPI_ECLOST :
										      code;
}

/* For a running set whose turns leave no room for one that is starting.  False if it cannot. */
bool counts_make_way(struct eventset *set)
{
	struct pfg_error error;
	int result;

	if (!can_make_room(set) || pfg_in_handler())
		return false;
	result = pfg_context_read(&set->context, set->readings, set->plan.count, &error);
	if (result && result != -EBUSY)
		return false;
	report_causes(set->readings[0].causes);
	if (carry_on_beside_rival(set, &error))
		give_up(set, &error);
	return true;
}

static int read_from_kernel(struct eventset *set)
{
	struct pfg_error error;
	int result = pfg_context_read(&set->context, set->readings, set->plan.count, &error);
	const uint32_t causes = set->readings[0].causes;

	if (result == -EBUSY && can_make_room(set)) {
		report_causes(causes);
		take_values(set);
		/* A new plan takes locks and memory, so it waits for a call from outside. */
		if (pfg_in_handler())
			return PAPI_OK;
		return carry_on_beside_rival(set, &error) ? give_up(set, &error) : PAPI_OK;
	}
	if (!result && (causes & FINAL_CAUSES)) {
		error.code = ENXIO;
		stpcpy(stpcpy(error.text, "cannot read the counters: "),
		       pfg_cause_text(causes & FINAL_CAUSES));
		result = -ENXIO;
	}
	if (result)
		return give_up(set, &error);

	take_values(set);
	report_causes(causes);
	if (set->purpose != COUNTING && set->told != pfg_trouble_mark(&set->context))
		tell_missed_samples(set);
	return PAPI_OK;
}

/* Out of line, so that the usual read needs no stack frame. */
static __attribute__((noinline)) int read_otherwise(struct eventset *set, long long **values)
{
	struct pfg_context *const context = &set->context;
	int result;

	if (!pfg_context_is_open(context))
		return give_up(set, &(struct pfg_error){ EBADF, "its thread has left PAPI" });
	if (pfg_context_is_parents(context)) {
		memset(set->values, 0, set->plan.count * sizeof(*set->values));
		if (!perfmon_is_ending)
			report_loss(LOSS_FORKED);
		return PAPI_OK;
	}
	pfg_listener_mend(context);
	if (set->purpose != COUNTING) {
		/* The signal may be blocked. */
		if (pfg_buffer_is_due(context) && pfg_view_is_mine(&context->view))
			pfg_listener_drain(context);
		if (can_rdpmc(set) && set->told == pfg_trouble_mark(context) && read_by_rdpmc(set))
			return PAPI_OK;
	}
	result = read_from_kernel(set);
	*values = set->values;
	return result;
}

int counts_read(hwd_context_t *thread, hwd_control_state_t *state, long long **values, int flags)
{
	struct eventset *set = state;

	(void)thread;
	(void)flags;
	*values = set->values;
	if (set->only_counts_itself && pfg_view_is_mine(&set->context.view) && read_by_rdpmc(set))
		return PAPI_OK;
	return read_otherwise(set, values);
}

static __attribute__((noinline)) int zero_by_kernel(struct eventset *set, struct pfg_error *error)
{
	const int result = pfg_context_read(&set->context, set->readings, set->plan.count, error);

	for (size_t i = 0; (!result || result == -EBUSY) && i < set->plan.count; i++) {
		set->counters[i].base = total_of(set, i);
		set->counters[i].origin = set->readings[i];
		set->counters[i].origin.causes = 0;
		set->counters[i].carried = 0;
	}
	return result;
}

int counts_zero(struct eventset *set, struct pfg_error *error)
{
	struct counter *counter = set->counters, *end = counter + set->plan.count;

	if (!can_rdpmc(set))
		return zero_by_kernel(set, error);
	do {
		if (!pfg_view_rdpmc(&set->context.view, counter->pmd, &counter->base))
			return zero_by_kernel(set, error);
	} while (++counter < end);
	return 0;
}

int counts_reset(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;
	struct pfg_error error;
	int result;

	if (!pfg_context_is_open(&set->context) || pfg_context_is_parents(&set->context))
		return PAPI_OK;
	if (uses_software_overflow(set->info)) {
		result = _papi_hwi_read(thread, set->info, set->info->sw_stop);
		if (result)
			return result;
		polling_carry_deadlines(set->info);
	}
	result = counts_zero(set, &error);
	if (result == -EBUSY && can_make_room(set)) {
		/* In a handler the gap goes on, and the next read tells of it. */
		result = pfg_in_handler() ? 0 : context_make_room(set, &error);
	}
	return result ? give_up(set, &error) : PAPI_OK;
}

/* The values come in the user's order of events, which need not be that of the positions. */
int counts_write(hwd_context_t *thread, hwd_control_state_t *state, long long *values)
{
	struct eventset *set = state;
	const EventSetInfo_t *info = set->info;
	bool is_written[MAX_EVENTS] = { false };
	int result;

	for (int i = 0; i < info->NumberOfEvents; i++)
		if (info->EventInfoArray[i].derived != NOT_DERIVED)
			return report_refusal(PAPI_ENOSUPP, "a derived event cannot be written");
	result = counts_reset(thread, state);

	/* Two presets can be one native event, and then the later has its way. */
	for (int i = info->NumberOfEvents - 1; !result && i >= 0; i--) {
		const int position = position_of(info, i);

		if (!is_written[position])
			add_to_count(set, position, values[i]);
		is_written[position] = true;
	}
	return result;
}
