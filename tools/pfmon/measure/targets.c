// SPDX-License-Identifier: MIT
/* A context on each measured thread or CPU, from its creation until its results are merged. */
#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/procfs.h"
#include "measure/session.h"
#include "report/report.h"

/* Causes name threads, so they may all differ. */
#define MAX_CAUSES 5
/* Kept free for /proc, sampled programs and the results. */
#define SPARE_DESCRIPTORS 16

static void open_stream(struct session *session, struct stream *stream, const struct unit *unit)
{
	const struct options *const options = session->options;
	FILE *const file = output_open(&stream->output, options_stream_name(options), unit,
				       options->append);

	if (options->with_header)
		text_header(file, session->results, options);
}

static bool streams_split(const struct session *session)
{
	return !session->total && output_splits(options_stream_name(session->options));
}

void targets_init(struct session *session)
{
	const struct options *const options = session->options;
	const bool several = options->system_wide || options->follow || options->filter_exec ||
			     (options->attach &&
			      procfs_status(options->attach, "Tgid") == options->attach);

	session->next_tag = FIRST_TAG;
	if (options->aggregate || !several)
		session->total = results_add_unit(session->results, UNIT_TOTAL);
}

struct target *targets_find(const struct session *session, pid_t id)
{
	const struct slot *const slot = table_find(&session->by_id, id, 0);

	return slot ? slot->pointer : NULL;
}

void targets_note_failure(struct session *session, const char *cause)
{
	if (session->results->runs[0].losses[INCOMPLETE_UNITS]++ < MAX_CAUSES)
		results_remark(session->results, "%s", cause);
}

static struct unit *unit_for(struct session *session, pid_t id)
{
	struct unit *unit;

	if (session->total)
		return session->total;
	unit = results_add_unit(session->results,
				session->options->system_wide ? UNIT_CPU : UNIT_TASK);
	if (unit->kind == UNIT_CPU) {
		unit->cpu = id;
	} else {
		unit->tid = id;
		unit->pid = procfs_status(id, "Tgid");
		unit->parent = procfs_status(id, "PPid");
		unit->command = procfs_command(id, true);
	}
	return unit;
}

static bool load(struct session *session, int fd, pid_t id, struct pfg_error *error)
{
	const struct options *const options = session->options;
	/* Threads too short for a second set would otherwise all count the first. */
	const struct pfarg_load place = {
		.load_pid = id, .load_set = (session->next_tag - FIRST_TAG) % options->nr_sets
	};
	char action[48];

	snprintf(action, sizeof(action), "cannot measure %s %d",
		 options->system_wide ? "CPU" : "thread", id);
	if (!pfm_load_context(fd, &place) && (!session->started || !pfm_start(fd, NULL)))
		return true;
	pfg_explain(fd, action, error);
	return false;
}

static void give_stream(struct session *session, struct target *target)
{
	target->stream = streams_split(session) ? &target->own_stream : &session->stream;
	if (options_stream(session->options) && !target->stream->output.file)
		open_stream(session, target->stream, streams_split(session) ? target->unit : NULL);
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

bool target_begin(struct session *session, pid_t id, struct pfg_error *error)
{
	const uint32_t flags = (session->options->system_wide ? PFM_FL_SYSTEM_WIDE : 0) |
			       (session->inheriting ? PFM_FL_INHERIT : 0);
	const int fd = plan_context(&session->plan, flags, session->sampler.fd, session->next_tag,
				    error);
	struct target *target;

	if (fd < 0)
		return false;
	if (!leaves_spare_descriptors(fd, error) || !load(session, fd, id, error)) {
		close(fd);
		return false;
	}
	target = allocate(1, sizeof(*target));
	target->counts = allocate(session->plan.count, sizeof(struct count));
	target->printed = allocate(session->plan.count, sizeof(struct count));
	target->tag = session->next_tag++;
	target->id = id;
	target->fd = fd;
	target->unit = unit_for(session, id);
	give_stream(session, target);
	table_get(&session->by_tag, target->tag, 0)->pointer = target;
	table_get(&session->by_id, id, 0)->pointer = target;
	fcntl(fd, F_SETFL, O_NONBLOCK);
	session_poll(session, fd, EPOLLIN, target->tag);
	if (session->options->verbose)
		say("measuring %s %d", session->options->system_wide ? "CPU" : "thread", id);
	return true;
}

void target_rename(struct session *session, struct target *target, pid_t id)
{
	table_remove(&session->by_id, target->id, 0);
	target->id = id;
	table_get(&session->by_id, id, 0)->pointer = target;
}

void targets_start(struct session *session)
{
	struct pfg_error error;

	session->started = true;
	table_for_each(slot, &session->by_tag) {
		const struct target *const target = slot->pointer;

		/* EINVAL: its thread has ended already. */
		if (pfm_start(target->fd, NULL) && errno != EINVAL) {
			pfg_explain(target->fd, "cannot start counting", &error);
			targets_note_failure(session, error.text);
		}
	}
}

static bool read_target(struct session *session, struct target *target, struct pfg_error *error)
{
	struct count now[MAX_EVENTS];

	if (!plan_read(&session->plan, target->fd, now, error))
		return false;
	for (size_t i = 0; i < session->plan.count; i++) {
		const struct count more = count_since(&now[i], &target->counts[i]);

		count_add(&target->unit->counts[i], &more);
		count_add(&target->counts[i], &more);
	}
	return true;
}

void targets_read(struct session *session)
{
	struct pfg_error error;

	/* Reads go on failing, so the last one reports the cause. */
	table_for_each(slot, &session->by_tag)
		read_target(session, slot->pointer, &error);
}

static void add_losses(struct session *session, const struct target *target)
{
	uint64_t *const losses = session->results->runs[0].losses;
	struct pfm_status status;
	struct pfg_error error;

	if (pfg_status(target->fd, &status, &error)) {
		targets_note_failure(session, error.text);
		return;
	}
	losses[LOST_SAMPLES] += status.lost_samples;
	losses[MISSED_PERIODS] += status.missed_overflows;
	losses[THROTTLES] += status.throttles;
	if (session->options->system_wide && status.flags & PFM_STATUS_TARGET_GONE)
		targets_note_failure(session, "a CPU went offline");
}

static void merge(struct session *session, struct target *target)
{
	struct pfg_error error;

	if (!read_target(session, target, &error))
		targets_note_failure(session, error.text);
	add_losses(session, target);
}

static void release(struct target *target)
{
	output_close(&target->own_stream.output);
	close(target->fd);
	free(target->counts);
	free(target->printed);
	free(target);
}

void target_finish(struct session *session, struct target *target)
{
	pfm_unload_context(target->fd);
	if (session->options->sampling)
		sampler_drain(&session->sampler);
	merge(session, target);
	table_remove(&session->by_tag, target->tag, 0);
	table_remove(&session->by_id, target->id, 0);
	if (session->options->interval_ns && !session->options->sampling && !session->total)
		interval_print_target(session, target);
	release(target);
}

void targets_finish(struct session *session)
{
	/* All stop before any is read, so that they cover the same time. */
	table_for_each(slot, &session->by_tag)
		pfm_unload_context(((struct target *)slot->pointer)->fd);
	if (session->options->sampling)
		sampler_drain(&session->sampler);
	table_for_each(slot, &session->by_tag)
		merge(session, slot->pointer);
	if (session->options->interval_ns && !session->options->sampling)
		interval_print(session);
	table_for_each(slot, &session->by_tag)
		release(slot->pointer);
	output_close(&session->stream.output);
	table_free(&session->by_tag);
	table_free(&session->by_id);
}

/* The tracer learns of exits by itself, and an inheriting context outlives its first thread. */
static void handle_end(struct session *session, struct target *target)
{
	if (session->tracing)
		return;
	if (procfs_alive(target->id))
		targets_note_failure(
			session,
			"measuring ended at an exec, by another thread or of a privileged program");
	if (!session->inheriting)
		target_finish(session, target);
}

void target_check_exec(struct session *session, struct target *target)
{
	struct pfm_status status;

	if (pfg_status(target->fd, &status, NULL) || !(status.flags & PFM_STATUS_TARGET_GONE))
		return;
	targets_note_failure(session, "measuring ended at an exec of a privileged program");
	target_finish(session, target);
}

void target_handle_message(struct session *session, uint64_t tag)
{
	const struct slot *const slot = table_find(&session->by_tag, tag, 0);
	struct target *const target = slot ? slot->pointer : NULL;
	struct pfarg_msg message;

	if (!target || read(target->fd, &message, sizeof(message)) != sizeof(message))
		return;
	if (message.msg_type == PFM_MSG_END) {
		handle_end(session, target);
	} else if (session->options->sampling) {
		sampler_drain(&session->sampler);
		pfm_restart(target->fd);
	}
}

void targets_take_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	struct session *const session = context;
	const struct options *const options = session->options;
	const struct slot *const slot = table_find(&session->by_tag, SAMPLE_TAG(sample), 0);
	struct target *const target = slot ? slot->pointer : NULL;
	const uint32_t event = SAMPLE_EVENT(sample);

	if (!target || event >= session->plan.count) {
		session->results->runs[0].losses[LOST_SAMPLES]++;
		return;
	}
	table_get(&target->unit->profile, stack, event)->number++;
	if (options->interval_ns)
		table_get(&session->recent, stack, event)->number++;
	if (options->module == MODULE_HISTOGRAM)
		return;
	if (options->resolve)
		code_resolve(&session->sampler.timeline.code);
	text_sample(target->stream->output.file, session->results, options,
		    target->stream->nr_samples++, sample, stack);
}
