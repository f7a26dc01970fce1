// SPDX-License-Identifier: MIT
/* A context on each measured thread or CPU, from its creation until its results are taken. */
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
#define NO_FAILURE \
	(PFG_CAUSE_NOT_STARTED | PFG_CAUSE_MASKED | PFG_CAUSE_THROTTLED | PFG_CAUSE_CPU_OFFLINE)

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

static bool open_context(struct session *session, struct target *target, struct pfg_error *error)
{
	const struct options *const options = session->options;
	/* Only a launch begins an inheriting context while counting is on. */
	const bool at_exec = session->inheriting && session->started;
	const struct pfg_setup setup = {
		.flags = (options->system_wide ? PFM_FL_SYSTEM_WIDE : 0) |
			 (options->block ? PFM_FL_NOTIFY_BLOCK : 0) |
			 (session->inheriting ? PFM_FL_INHERIT : 0) |
			 (at_exec ? PFM_FL_START_ON_EXEC : 0),
		.switch_ns = options->switch_ns,
		.rings = options->sampling ? &session->sampler.rings : NULL,
		.max_frames = options->max_frames,
		.first_eventid = FIRST_EVENTID(target->tag),
	};
	const int result = pfg_context_open(&target->context, &session->plan, &setup, error);

	if (result == -EOVERFLOW)
		snprintf(
			error->text, sizeof(error->text),
			"call chains of %u frames exceed kernel.perf_event_max_stack; raise it, or give --call-chains=DEPTH",
			options->max_frames);
	return !result;
}

static bool load(struct session *session, struct target *target, struct pfg_error *error)
{
	struct pfg_context *const context = &target->context;
	/* Threads too short for a second set would otherwise all count the first. */
	const unsigned int first_set = (target->tag - FIRST_TAG) % session->plan.nr_sets;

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

bool target_resume(struct session *session, struct target *target, struct pfg_error *error)
{
	const struct options *const options = session->options;
	struct pfg_context *const context = &target->context;

	if (!open_context(session, target, error))
		return false;
	if (!leaves_spare_descriptors(context->fd, error) || !load(session, target, error)) {
		pfg_context_close(context);
		return false;
	}
	memset(target->values, 0, session->plan.count * sizeof(*target->values));
	/* An inheriting context outlives its first thread, so its messages mean nothing here. */
	if (!session->inheriting) {
		fcntl(context->fd, F_SETFL, O_NONBLOCK);
		session_poll(session, context->fd, EPOLLIN, target->tag);
	}
	if (options->verbose)
		say("measuring %s %d", options->system_wide ? "CPU" : "thread", target->id);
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
	target->account = session->total ? session->total : account_open(session, kind, id);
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

		account_add_count(target->account, i, &more);
		target->values[i] = now[i];
	}
}

void targets_read(struct session *session)
{
	table_for_each(slot, &session->by_tag)
		read_target(session, slot->pointer);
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
	if (session->options->sampling)
		sampler_drain(&session->sampler);
	close_context(session, target);
}

static void release(struct session *session, struct target *target)
{
	table_remove(&session->by_tag, target->tag, 0);
	table_remove(&session->by_id, target->id, 0);
	if (target->account != session->total)
		account_close(session, target->account);
	free_target(target);
}

void target_finish(struct session *session, struct target *target)
{
	target_suspend(session, target);
	release(session, target);
}

void targets_discard(struct session *session)
{
	struct target **const targets = targets_in_order(session);

	for (struct target **target = targets; *target; target++) {
		pfg_context_close(&(*target)->context);
		release(session, *target);
	}
	free(targets);
}

void targets_finish(struct session *session)
{
	struct target **const targets = targets_in_order(session);

	/* All stop before any is read, so that they cover the same time. */
	for (struct target **target = targets; *target; target++)
		if (pfg_context_is_open(&(*target)->context))
			pfg_context_unload(&(*target)->context);
	if (session->options->sampling)
		sampler_drain(&session->sampler);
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
		sampler_drain(&session->sampler);
		pfg_context_restart(&target->context);
	}
}

void targets_take_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	struct session *const session = context;
	const struct target *const target = find_tag(session, SAMPLE_TAG(sample));

	if (target && SAMPLE_EVENT(sample) < session->plan.count)
		account_add_sample(session, target->account, sample, stack);
	else
		session->results->runs[0].losses[LOST_SAMPLES]++;
}
