// SPDX-License-Identifier: MIT
/* Contexts with no events.  They take no counter, and tell what the counting ones cannot see. */
#include <errno.h>

#include "measure/session.h"

#define SKIP_CHILDREN (PFM_FL_SKIP_FORKS | PFM_FL_SKIP_VFORKS)

/* Any records go to the sampler's rings.  A failure leaves it closed. */
static bool watch(struct session *session, struct pfg_context *context, int target, uint32_t flags,
		  bool records, struct pfg_error *error)
{
	struct pfg_plan *const plan = &session->watchers.plan;
	const struct pfg_setup setup = { .flags = flags | PFM_FL_ROTATE,
					 .rings = records ? &session->sampler.rings : NULL,
					 .ring_flags = records ? PFM_RING_FL_RECORDS : 0 };

	if (!plan->pmu &&
	    (pfg_plan_init(plan, 0, error) || pfg_plan_assign(plan, PFG_ONE_SET, error)))
		return false;
	if (pfg_context_open(context, plan, &setup, error))
		return false;
	if (!pfg_context_load(context, target, 0, error) &&
	    (flags & PFM_FL_START_ON_EXEC || !pfg_context_start(context, error)))
		return true;
	pfg_context_close(context);
	return false;
}

static void end_recorder(struct session *session, struct pfg_context *recorder)
{
	struct pfm_status status;

	if (!recorder)
		return;
	if (!pfg_context_status(recorder, &status, NULL))
		session->results->runs[0].losses[LOST_RECORDS] += status.lost_records;
	pfg_context_close(recorder);
	free(recorder);
}

/* An earlier one on the target ends only once this one records. */
static bool begin_recorder(struct session *session, int target, uint32_t flags,
			   struct pfg_error *error)
{
	struct pfg_context *const recorder = allocate(1, sizeof(*recorder));
	struct slot *slot;

	if (!watch(session, recorder, target, flags, true, error)) {
		free(recorder);
		return false;
	}
	slot = table_get(&session->watchers.recorders, target, 0);
	end_recorder(session, slot->pointer);
	slot->pointer = recorder;
	return true;
}

void watchers_record_process(struct session *session, pid_t tid)
{
	const uint32_t flags = PFM_FL_INHERIT |
			       (session->options->attach ? PFM_FL_PROCESS : PFM_FL_START_ON_EXEC) |
			       (session->follow & (FOLLOW_FORK | FOLLOW_VFORK) ? 0 : SKIP_CHILDREN);
	struct pfg_error error;

	if (!begin_recorder(session, tid, flags, &error))
		die("%s", error.text);
}

/* A CPU's context ends when that goes offline, and does not come back with it. */
bool watchers_record_cpus(struct session *session, const bool cpus[MAX_CPUS],
			  struct pfg_error *error)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		/* With these two, it is on its way in or out. */
		if (cpus[cpu] && !begin_recorder(session, cpu, PFM_FL_SYSTEM_WIDE, error) &&
		    error->code != EINVAL && error->code != ENODEV)
			return false;
	return true;
}

/* A profile of one thread of a threaded program must not pass for the program's. */
void watchers_count_births(struct session *session, pid_t tid)
{
	struct pfg_error error;

	if (!watch(session, &session->watchers.births, tid,
		   PFM_FL_INHERIT | PFM_FL_SKIP_THREADS | SKIP_CHILDREN, false, &error))
		results_remark(session->results, "cannot tell whether thread %d starts others: %s",
			       tid, error.text);
}

void watchers_finish(struct session *session)
{
	struct watchers *const watchers = &session->watchers;
	struct pfm_status status;

	if (pfg_context_is_open(&watchers->births) &&
	    !pfg_context_status(&watchers->births, &status, NULL))
		session->results->runs[0].losses[UNMEASURED_TASKS] += status.skipped_tasks;
	pfg_context_close(&watchers->births);
	table_for_each(slot, &watchers->recorders)
		end_recorder(session, slot->pointer);
	table_free(&watchers->recorders);
	pfg_plan_free(&watchers->plan);
}
