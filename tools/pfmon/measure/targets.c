// SPDX-License-Identifier: MIT
/* The context on each measured family, thread or CPU, from its creation until its results are taken. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "measure/session.h"

/* Causes name threads, so they may all differ. */
#define MAX_CAUSES 5
/* Kept free for /proc, sampled programs and the results. */
#define SPARE_DESCRIPTORS 16
/* Throttling has a count of its own, and a CPU does no work while it is offline. */
#define NO_FAILURE                                                                            \
	(PFG_CAUSE_NOT_STARTED | PFG_CAUSE_MASKED | PFG_CAUSE_YIELDED | PFG_CAUSE_THROTTLED | \
	 PFG_CAUSE_CPU_OFFLINE)

struct target *targets_find(const struct session *session, pid_t id)
{
	const struct slot *const slot = table_find(&session->by_id, id, 0);

	return slot ? slot->pointer : NULL;
}

static struct target *find_tag(const struct session *session, uint64_t tag)
{
	const struct slot *const slot = table_find(&session->by_tag, tag, 0);

	return slot ? slot->pointer : NULL;
}

static int compare_tags(const void *a, const void *b)
{
	return ORDER((*(struct target *const *)a)->tag, (*(struct target *const *)b)->tag);
}

struct target **targets_in_order(const struct session *session)
{
	struct target **const targets = allocate(session->by_tag.count + 1,
						 sizeof(struct target *));
	size_t count = 0;

	table_for_each(slot, &session->by_tag)
		targets[count++] = slot->pointer;
	sort(targets, count, sizeof(struct target *), compare_tags);
	return targets;
}

void targets_mark_short(const struct session *session, struct account *account)
{
	for (size_t i = 0; account && i < session->plan.count; i++)
		account_add_count(account, i, &(struct count){ .causes = CAUSE_UNMEASURED });
}

void targets_note_failure(struct session *session, const char *cause)
{
	if (session->results->runs[0].losses[INCOMPLETE_UNITS]++ < MAX_CAUSES)
		results_remark(session->results, "%s", cause);
	targets_mark_short(session, session->total);
}

static void note_failure_of(struct session *session, const struct target *target, const char *cause)
{
	targets_note_failure(session, cause);
	targets_mark_short(session, target->account);
}

static uint32_t context_flags(const struct session *session)
{
	if (session->inheriting)
		return family_flags(session);
	if (session->options->system_wide)
		return PFM_FL_SYSTEM_WIDE |
		       (options_time_the_sets(session->options) ? 0 : PFM_FL_ROTATE);
	return session->options->block ? PFM_FL_NOTIFY_BLOCK : 0;
}

static bool open_context(struct session *session, struct target *target, struct pfg_error *error)
{
	const struct options *const options = session->options;
	const struct pfg_setup setup = {
		.flags = context_flags(session),
		.switch_ns = options->switch_ns,
		.rings = options->sampling ? &session->sampler.rings : NULL,
		.ring_flags = family_records_itself(session) ? PFM_RING_FL_RECORDS : 0,
		.max_frames = session->sampler.max_frames,
		.max_stack = session->sampler.max_stack,
		.first_eventid = FIRST_EVENTID(target->tag),
	};
	const int result = pfg_context_open(&target->context, &session->plan, &setup, error);

	if (result == -EOVERFLOW)
		snprintf(
			error->text, sizeof(error->text),
			"call chains of %u frames exceed kernel.perf_event_max_stack; raise it, or give --call-chains=DEPTH",
			session->sampler.max_frames);
	return !result;
}

/*
 * With whole first periods, traced threads that are shorter than one would have no samples.  So
 * each but the first gets a part of one.  Multiples of the golden ratio spread those evenly.
 */
static bool spread_first_periods(const struct session *session, struct target *target,
				 struct pfg_error *error)
{
	const uint64_t fraction = (target->tag - FIRST_TAG) * 0x9e3779b97f4a7c15;

	for (size_t i = 0; i < session->plan.count; i++) {
		const long double period = pfg_plan_period(&session->plan, i);
		const uint64_t head_start = (uint64_t)(period * (fraction >> 32) / 0x1p32L);
		struct pfarg_pmd pmd = session->plan.pmds[i];

		pmd.reg_value += head_start;
		if (head_start && pfm_write_pmds(target->context.fd, &pmd, 1)) {
			pfg_explain(target->context.fd, "cannot set the first period", error);
			return false;
		}
		/* Reads include it, as if it had been counted and taken already. */
		target->values[i].raw = head_start;
	}
	return true;
}

static bool load(struct session *session, struct target *target, struct pfg_error *error)
{
	struct pfg_context *const context = &target->context;
	/* Threads too short for a second set would otherwise all count the first. */
	const unsigned int first_set = (target->tag - FIRST_TAG) % session->plan.nr_sets;

	memset(target->values, 0, session->plan.count * sizeof(*target->values));
	if (options_stop_the_program(session->options) &&
	    !spread_first_periods(session, target, error))
		return false;
	if (pfg_context_load(context, target->id, first_set, error))
		return false;
	return !session->started || context->flags & PFM_FL_START_ON_EXEC ||
	       !pfg_context_start(context, error);
}

static bool leaves_spare_descriptors(int fd, struct pfg_error *error)
{
	const long limit = sysconf(_SC_OPEN_MAX);

	if (fd < limit - SPARE_DESCRIPTORS)
		return true;
	snprintf(error->text, sizeof(error->text),
		 "each thread needs an open file, and the limit is %ld; raise ulimit -Hn", limit);
	return false;
}

static bool try_resume(struct session *session, struct target *target, struct pfg_error *error)
{
	const struct options *const options = session->options;
	struct pfg_context *const context = &target->context;

	if (!open_context(session, target, error))
		return false;
	if (!leaves_spare_descriptors(context->fd, error) || !load(session, target, error)) {
		pfg_context_close(context);
		return false;
	}
	fcntl(context->fd, F_SETFL, O_NONBLOCK);
	session_poll(session, context->fd, EPOLLIN | EPOLLRDBAND, target->tag);
	if (options->verbose)
		say("measuring %s %d", options->system_wide ? "CPU" : "thread", target->id);
	return true;
}

/* Whoever may watch a program, but not trace it, still gets what frame pointers show. */
bool target_resume(struct session *session, struct target *target, struct pfg_error *error)
{
	const uint32_t max_stack = session->sampler.max_stack;
	struct pfg_error refusal;

	if (try_resume(session, target, error))
		return true;
	if (error->code != EPERM || !max_stack || session->next_tag != FIRST_TAG)
		return false;
	refusal = *error;
	sampler_set_max_stack(&session->sampler, 0);
	if (!try_resume(session, target, error)) {
		/* The stacks were not the cause: a thread that has exited gives EPERM too. */
		sampler_set_max_stack(&session->sampler, max_stack);
		return false;
	}
	results_remark(session->results, "callers come from frame pointers alone: %s",
		       refusal.text);
	return true;
}

static void free_target(struct target *target)
{
	free(target->values);
	free(target);
}

struct target *target_begin(struct session *session, pid_t id, struct pfg_error *error)
{
	const enum unit_kind kind = session->options->system_wide ? UNIT_CPU : UNIT_TASK;
	struct target *const target = allocate(1, sizeof(*target));

	target->values = allocate(session->plan.count, sizeof(*target->values));
	target->tag = session->next_tag;
	target->id = id;
	if (!target_resume(session, target, error)) {
		free_target(target);
		return NULL;
	}
	session->next_tag++;
	target->account = session->total;
	if (!session->total && !session->inheriting)
		target->account = account_open(session, kind, id);
	table_get(&session->by_tag, target->tag, 0)->pointer = target;
	table_get(&session->by_id, id, 0)->pointer = target;
	return target;
}

void target_rename(struct session *session, struct target *target, pid_t id)
{
	table_remove(&session->by_id, target->id, 0);
	target->id = id;
	table_get(&session->by_id, id, 0)->pointer = target;
}

uint32_t target_flags(const struct target *target)
{
	struct pfm_status status;

	return pfg_status(target->context.fd, &status, NULL) ? 0 : status.flags;
}

void targets_start(struct session *session)
{
	struct pfg_error error;

	session->started = true;
	sockets_start(&session->sockets);
	table_for_each(slot, &session->by_tag) {
		struct pfg_context *const context = &((struct target *)slot->pointer)->context;

		/* EINVAL: its thread has ended already. */
		if (pfg_context_is_open(context) && pfg_context_start(context, &error) &&
		    error.code != EINVAL)
			note_failure_of(session, slot->pointer, error.text);
	}
}

static void read_target(struct session *session, struct target *target)
{
	struct pfg_value now[MAX_EVENTS];
	struct pfg_error error;

	if (!pfg_context_is_open(&target->context))
		return;
	/* With EBUSY the values themselves say that the counters were taken. */
	if (pfg_context_read(&target->context, now, session->plan.count, &error) &&
	    error.code != EBUSY) {
		note_failure_of(session, target, error.text);
		return;
	}
	for (size_t i = 0; i < session->plan.count; i++) {
		const struct count more = count_since(&now[i], &target->values[i]);

		if (target->account)
			account_add_count(target->account, i, &more);
		target->values[i] = now[i];
	}
}

void targets_read(struct session *session)
{
	table_for_each(slot, &session->by_tag)
		read_target(session, slot->pointer);
	if (session->family && !session->total)
		tasks_ask(session);
}

static void add_losses(struct session *session, const struct target *target)
{
	uint64_t *const losses = session->results->runs[0].losses;
	struct pfm_status status;
	struct pfg_error error;

	if (pfg_status(target->context.fd, &status, &error)) {
		note_failure_of(session, target, error.text);
		return;
	}
	losses[LOST_SAMPLES] += status.lost_samples;
	losses[MISSED_PERIODS] += status.missed_overflows;
	losses[THROTTLES] += status.throttles;
	losses[LOST_RECORDS] += status.lost_records;
	losses[UNMEASURED_TASKS] += status.skipped_tasks;
	losses[INCOMPLETE_UNITS] += !!(target->values[0].causes & ~NO_FAILURE);
}

static void close_context(struct session *session, struct target *target)
{
	if (!pfg_context_is_open(&target->context))
		return;
	read_target(session, target);
	add_losses(session, target);
	pfg_context_close(&target->context);
}

void target_suspend(struct session *session, struct target *target)
{
	if (!pfg_context_is_open(&target->context))
		return;
	pfg_context_unload(&target->context);
	session_drain(session);
	close_context(session, target);
}

static void release(struct session *session, struct target *target)
{
	table_remove(&session->by_tag, target->tag, 0);
	table_remove(&session->by_id, target->id, 0);
	if (target->account != session->total)
		account_close(session, target->account, session_elapsed_ns(session));
	free_target(target);
}

void target_finish(struct session *session, struct target *target)
{
	target_suspend(session, target);
	release(session, target);
}

void targets_finish(struct session *session)
{
	struct target **const targets = targets_in_order(session);

	/* All stop before any is read, so that they cover the same time. */
	for (struct target **target = targets; *target; target++)
		if (pfg_context_is_open(&(*target)->context))
			pfg_context_unload(&(*target)->context);
	session_drain(session);
	if (session->family && !session->total)
		tasks_finish(session);
	session->family = NULL;
	for (struct target **target = targets; *target; target++) {
		close_context(session, *target);
		release(session, *target);
	}
	free(targets);
	table_free(&session->by_tag);
	table_free(&session->by_id);
}

void target_handle_message(struct session *session, uint64_t tag)
{
	struct target *const target = find_tag(session, tag);
	struct pfarg_msg message;

	if (!target || !pfg_context_is_open(&target->context) ||
	    read(target->context.fd, &message, sizeof(message)) != sizeof(message))
		return;
	/* The tracer learns of exits by itself. */
	if (message.msg_type == PFM_MSG_END && !session->tracing) {
		target_finish(session, target);
	} else if (message.msg_type != PFM_MSG_END && session->options->sampling) {
		session_drain(session);
		pfg_context_restart(&target->context);
	}
}

void targets_take_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	struct session *const session = context;
	const struct target *const target = find_tag(session, SAMPLE_TAG(sample));

	if (!target || SAMPLE_EVENT(sample) >= session->plan.count)
		session->results->runs[0].losses[LOST_SAMPLES]++;
	else if (target->account)
		account_add_sample(session, target->account, sample, stack);
	else
		account_add_sample(session, tasks_account_of(session, sample), sample, stack);
}
