// SPDX-License-Identifier: MIT
/* Sessions: one context, loaded from pfg_open() to pfg_close(). */
#include "session.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TARGET_FLAGS (PFG_ON_THREAD | PFG_ON_CPU)
#define KNOWN_FLAGS (PFG_MULTIPLEX | PFG_INHERIT | PFG_FAST_READ | TARGET_FLAGS)
#define FIRST_OPTIONS_SIZE (offsetof(struct pfg_options, arg) + sizeof(void *))
#define MAX_OPTIONS_SIZE 4096

/* A program built for a later version passes more; that is fine while the rest is zero. */
static int copy_options(struct pfg_options *to, const struct pfg_options *from,
			struct pfg_error *error)
{
	if (!from)
		return 0;
	if (from->size < FIRST_OPTIONS_SIZE || from->size > MAX_OPTIONS_SIZE)
		return pfg_fail(error, EINVAL, "pfg_options.size is %zu; set it to %s", from->size,
				"sizeof(struct pfg_options)");
	for (size_t i = sizeof(*to); i < from->size; i++) {
		if (((const char *)from)[i])
			return pfg_fail(error, E2BIG, "an option needs a later libpfm-glue");
	}
	memcpy(to, from, from->size < sizeof(*to) ? from->size : sizeof(*to));
	return 0;
}

static const char *flaw_in_options(const struct pfg_options *options)
{
	const uint32_t flags = options->flags;

	if (flags & ~KNOWN_FLAGS)
		return "pfg_options.flags has unknown bits";
	if (options->levels & ~(PFG_USER | PFG_KERNEL))
		return "pfg_options.levels must be PFG_USER, PFG_KERNEL or both";
	if ((flags & TARGET_FLAGS) == TARGET_FLAGS)
		return "PFG_ON_THREAD and PFG_ON_CPU exclude each other";
	if (options->target && !(flags & TARGET_FLAGS))
		return "pfg_options.target needs PFG_ON_THREAD or PFG_ON_CPU";
	if (flags & PFG_INHERIT && flags & PFG_ON_CPU)
		return "PFG_INHERIT follows a thread, not a CPU";
	if (flags & (TARGET_FLAGS | PFG_INHERIT) && flags & PFG_FAST_READ)
		return "PFG_FAST_READ is for the calling thread alone";
	if (flags & (TARGET_FLAGS | PFG_INHERIT) && options->on_sample)
		return "a session can sample only the calling thread";
	return NULL;
}

/* NAME or NAME@PERIOD, with no spaces */
static int parse_event(struct pfg_session *session, size_t index, char *item,
		       struct pfg_error *error)
{
	struct pfg_event *const event = &session->events[index];
	struct pfarg_pmd *const pmd = &session->pmds[index];
	const char *const name = strsep(&item, "@");
	uint64_t period;
	int result;

	if (!*name)
		return pfg_fail(error, EINVAL, "event %zu of the list has no name", index + 1);
	result = pfg_event_find(name, event, error);
	if (result)
		return result;
	if (session->options.levels && !(event->flags & PFG_EVENT_LEVELS_NAMED))
		event->levels = session->options.levels;
	if (!item)
		return 0;
	if (!pfg_parse_period(item, &period))
		return pfg_fail(error, EINVAL, "%s: '%s' is not a period such as %s", name, item,
				"50000, 1e6 or 2M, from 1 to 2^62 - 1");
	if (!session->options.on_sample)
		return pfg_fail(error, EINVAL, "%s@%s needs pfg_options.on_sample", name, item);
	pmd->reg_flags = PFM_REGFL_OVFL_NOTIFY;
	pmd->reg_value = -period;
	pmd->reg_short_reset = -period;
	pmd->reg_long_reset = -period;
	return 0;
}

static int parse_list(struct pfg_session *session, const char *list, struct pfg_error *error)
{
	char *const copy = malloc(strlen(list) + 1);
	char *rest = copy;
	size_t count = 1, length = 0;
	bool sampled = false;
	int result = 0;

	for (; copy && *list; list++) {
		count += *list == ',';
		if (!isspace((unsigned char)*list))
			copy[length++] = *list;
	}
	session->nr_events = count;
	session->events = calloc(count, sizeof(*session->events));
	session->slots = calloc(count, sizeof(*session->slots));
	session->pmds = calloc(count, sizeof(*session->pmds));
	if (!copy || !session->events || !session->slots || !session->pmds) {
		free(copy);
		return pfg_fail(error, ENOMEM, "no memory for %zu events", count);
	}
	copy[length] = '\0';
	for (size_t i = 0; !result && i < count; i++) {
		result = parse_event(session, i, strsep(&rest, ","), error);
		sampled |= session->pmds[i].reg_flags;
	}
	free(copy);
	if (!result && session->options.on_sample && !sampled)
		return pfg_fail(error, EINVAL, "on_sample needs an event written as NAME@PERIOD");
	return result;
}

static int assign_registers(struct pfg_session *session, const struct pfg_pmu *pmu,
			    struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	const bool may_split = !(options->flags & PFG_INHERIT) && !options->on_sample;
	const bool split = may_split && options->flags & PFG_MULTIPLEX;
	const int nr_sets = pfg_assign(pmu, session->events, session->nr_events,
				       split ? PFG_ASSIGN_SPLIT : 0, session->slots, error);

	if (nr_sets == -ENOSPC && !split)
		pfg_append(error, may_split ? "; PFG_MULTIPLEX would let them take turns" :
					      "; sampled or inherited events cannot take turns");
	if (nr_sets < 0)
		return nr_sets;
	session->nr_sets = nr_sets;
	for (size_t i = 0; i < session->nr_events; i++) {
		session->pmds[i].reg_set = session->slots[i].set;
		session->pmds[i].reg_num = session->slots[i].pmd;
	}
	return 0;
}

static uint32_t context_flags(const struct pfg_session *session)
{
	const struct pfg_options *const options = &session->options;

	return PFM_FL_OVFL_INDEX | PFM_FL_CLOEXEC |
	       (options->flags & PFG_ON_CPU ? PFM_FL_SYSTEM_WIDE : 0) |
	       (options->flags & PFG_INHERIT ? PFM_FL_INHERIT : 0) |
	       (options->flags & PFG_FAST_READ && session->nr_sets == 1 ? PFM_FL_USER_READ : 0) |
	       (options->on_sample ? PFM_FL_REARM | PFM_FL_TOTALS : 0);
}

static int load_context(struct pfg_session *session, const struct pfg_pmu *pmu,
			struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	const struct pfarg_ctx ctx = { .ctx_flags = context_flags(session) };
	const struct pfarg_load load = {
		.load_pid = options->flags & TARGET_FLAGS ? options->target : gettid(),
	};
	const int fd = pfm_create_context(&ctx, NULL, NULL, 0);
	int result;

	if (fd < 0)
		return pfg_explain(-1, "cannot create a context", error);
	session->fd = fd;
	session->view.fd = fd;
	result = pfg_program(fd, pmu, session->events, session->slots, session->nr_events,
			     options->switch_ns, error);
	if (result)
		return result;
	if (pfm_write_pmds(fd, session->pmds, session->nr_events))
		return pfg_explain(fd, "cannot set the counters", error);
	if (ctx.ctx_flags & (PFM_FL_USER_READ | PFM_FL_REARM)) {
		result = pfg_view_open(&session->view, fd, error);
		if (result)
			return result;
	}
	if (pfm_load_context(fd, &load))
		return pfg_explain(fd, "cannot attach the counters", error);
	return options->on_sample ? pfg_listen(session, error) : 0;
}

static int set_up(struct pfg_session *session, const char *events,
		  const struct pfg_options *options, struct pfg_error *error)
{
	int result = copy_options(&session->options, options, error);
	const struct pfg_pmu *pmu;
	const char *flaw;

	if (result)
		return result;
	flaw = flaw_in_options(&session->options);
	if (flaw)
		return pfg_fail(error, EINVAL, "%s", flaw);
	result = parse_list(session, events ? events : "", error);
	if (result)
		return result;
	pmu = pfg_pmu(error);
	if (!pmu)
		return -errno;
	result = assign_registers(session, pmu, error);
	return result ? result : load_context(session, pmu, error);
}

struct pfg_session *pfg_open(const char *events, const struct pfg_options *options,
			     struct pfg_error *error)
{
	const volatile uint64_t *const process = pfg_process_word(error);
	struct pfg_session *session;
	int result;

	if (!process)
		return NULL;
	session = malloc(sizeof(*session));
	if (!session) {
		pfg_fail_errno(error, "cannot open a session");
		return NULL;
	}
	*session = (struct pfg_session){
		.fd = -1,
		.process = process,
		.opened_in = *process,
		.opener = pthread_self(),
	};
	result = set_up(session, events, options, error);
	if (!result)
		return session;
	pfg_close(session);
	errno = -result;
	return NULL;
}

void pfg_close(struct pfg_session *session)
{
	if (!session)
		return;
	/* Closing is not enough: a child's copy of the descriptor would keep the target taken. */
	if (session->fd >= 0 && !pfg_in_forked_child(session))
		pfm_unload_context(session->fd);
	pfg_stop_listening(session);
	pfg_view_close(&session->view);
	if (session->fd >= 0)
		close(session->fd);
	free(session->pmds);
	free(session->slots);
	free(session->events);
	free(session);
}

static int fail_in_child(struct pfg_error *error)
{
	return pfg_fail(error, EPERM, "the session belongs to the parent process; open a new one");
}

int pfg_start(struct pfg_session *session, struct pfg_error *error)
{
	if (pfg_in_forked_child(session))
		return fail_in_child(error);
	return pfm_start(session->fd, NULL) ? pfg_explain(session->fd, "cannot start", error) : 0;
}

static bool target_has_gone(const struct pfg_session *session)
{
	struct pfm_status status;

	return !pfg_status(session->fd, &status, NULL) && status.flags & PFM_STATUS_TARGET_GONE;
}

int pfg_stop(struct pfg_session *session, struct pfg_error *error)
{
	if (pfg_in_forked_child(session))
		return fail_in_child(error);
	/* The target's exit has stopped the counters already. */
	if (!pfm_stop(session->fd) || (errno == EINVAL && target_has_gone(session)))
		return 0;
	return pfg_explain(session->fd, "cannot stop", error);
}

int pfg_read(const struct pfg_session *session, struct pfg_value *values, size_t count,
	     struct pfg_error *error)
{
	if (count > session->nr_events)
		return pfg_fail(error, EINVAL, "%zu values were asked of a session that has %zu",
				count, session->nr_events);
	return pfg_read_sets(session->fd, session->pmds, count, session->nr_sets, values, error);
}

const struct pfg_event *pfg_session_event(const struct pfg_session *session, size_t index)
{
	return index < session->nr_events ? &session->events[index] : NULL;
}

int pfg_session_fd(const struct pfg_session *session)
{
	return session->fd;
}

int pfg_missed_samples(const struct pfg_session *session, uint64_t *missed, struct pfg_error *error)
{
	struct pfm_status status;
	const int result = pfg_status(session->fd, &status, error);

	if (!result)
		*missed = status.missed_overflows + session->view.overwritten;
	return result;
}

int pfg_session_counter(const struct pfg_session *session, size_t index,
			struct pfg_counter *counter, struct pfg_error *error)
{
	if (index >= session->nr_events)
		return pfg_fail(error, EINVAL, "the session has no event number %zu", index);
	if (session->nr_sets > 1)
		return pfg_fail(error, EINVAL, "the events take turns; pfg_read() scales them");
	*counter = (struct pfg_counter){
		.view = &session->view,
		.start = session->pmds[index].reg_value,
		.pmd = session->pmds[index].reg_num,
	};
	return 0;
}
