// SPDX-License-Identifier: MIT
/* Sessions: one context, loaded from pfg_open() to pfg_close(). */
#include "session.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "admission.h"
#include "internal.h"
#include "list.h"
#include "listener.h"

#define TARGET_FLAGS (PFG_ON_THREAD | PFG_ON_CPU)
#define KNOWN_FLAGS (PFG_MULTIPLEX | PFG_INHERIT | PFG_FAST_READ | TARGET_FLAGS)
#define FIRST_OPTIONS_SIZE (offsetof(struct pfg_options, arg) + sizeof(void *))
#define MAX_OPTIONS_SIZE 4096
#define FIRST_DEFAULT_SIGNAL (SIGRTMIN + 6)
#define MAX_ROTATING_SETS 256

struct pfg_session {
	struct pfg_context context;
	struct pfg_plan plan;
	struct pfg_options options;
	uint64_t *periods; /* for each event; 0 if it only counts */
	bool takes_turns;
	bool is_observer;
};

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
	struct pfg_event *const event = &session->plan.events[index];
	const char *const name = strsep(&item, "@");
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
	if (!pfg_parse_period(item, &session->periods[index]))
		return pfg_fail(error, EINVAL, "%s: '%s' is not a period such as %s", name, item,
				"50000, 1e6 or 2M, from 1 to 2^62 - 1");
	if (!session->options.on_sample)
		return pfg_fail(error, EINVAL, "%s@%s needs pfg_options.on_sample", name, item);
	return 0;
}

static void remove_spaces(char *text)
{
	char *end = text;

	for (; *text; text++) {
		if (!isspace((unsigned char)*text))
			*end++ = *text;
	}
	*end = '\0';
}

static int make_room(struct pfg_session *session, size_t count, struct pfg_error *error)
{
	const int result = pfg_plan_init(&session->plan, count, error);

	if (result)
		return result;
	session->periods = calloc(count + 1, sizeof(*session->periods));
	return session->periods ? 0 : pfg_fail(error, ENOMEM, "no memory for %zu events", count);
}

static int parse_list(struct pfg_session *session, const char *text, struct pfg_error *error)
{
	struct pfg_list list = { .next = text };
	size_t count = 0, group = 0;
	bool sampled = false;
	int result;

	while ((result = pfg_list_next(&list, error)) > 0)
		count++;
	if (!result)
		result = make_room(session, count, error);
	if (result)
		return result;

	list = (struct pfg_list){ .next = text };
	for (size_t i = 0; pfg_list_next(&list, NULL) > 0; i++) {
		remove_spaces(list.item);
		result = parse_event(session, i, list.item, error);
		if (result)
			return result;
		group = list.joins_previous ? group : i;
		pfg_plan_join(&session->plan, group, i);
		sampled |= session->periods[i] != 0;
	}
	if (session->options.on_sample && !sampled)
		return pfg_fail(error, EINVAL, "on_sample needs an event written as NAME@PERIOD");
	return 0;
}

static int plan_events(struct pfg_session *session, enum pfg_layout layout, struct pfg_error *error)
{
	const int result = pfg_plan_assign(&session->plan, layout, error);

	if (result == -ENOSPC && layout == PFG_ONE_SET &&
	    pfg_plan_assign(&session->plan, PFG_PACKED, NULL) == 0)
		pfg_append(error, session->options.on_sample ?
					  "; sampled events cannot take turns" :
					  "; PFG_MULTIPLEX would let them take turns");
	for (size_t i = 0; !result && i < session->plan.count; i++)
		pfg_plan_arm(&session->plan, i,
			     &(struct pfg_period){ .events = session->periods[i], .notify = true });
	return result;
}

/* Another copy of the library in this process may have taken the first.  Returns the signal. */
static int catch_signal(int wanted, struct pfg_error *error)
{
	int signo = wanted ? wanted : FIRST_DEFAULT_SIGNAL;
	int result;

	while ((result = pfg_listener_install(signo, false, error)) == -EBUSY && !wanted &&
	       signo < SIGRTMAX)
		signo++;
	return result ? result : signo;
}

static int listen_for_samples(struct pfg_session *session, struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	const int signo = catch_signal(options->signal, error);
	int result;

	if (signo < 0)
		return signo;
	result = pfg_listener_open(&session->context, signo, options->on_sample, options->arg,
				   error);
	if (!result)
		result = pfg_roster_enlist(&session->context, error);
	if (!result)
		pfg_listener_resume(&session->context);
	return result;
}

/* So that the callbacks of the thread's other sessions stay out of its counts. */
static int join_roster(struct pfg_session *session, struct pfg_error *error)
{
	const int result = pfg_roster_register(&session->context, error);

	return result ? result : pfg_roster_enlist(&session->context, error);
}

static int target_of(const struct pfg_options *options)
{
	return options->flags & TARGET_FLAGS ? options->target : pfg_thread_id();
}

static inline int admit(const struct pfg_session *session, struct pfg_error *error)
{
	if (!pfg_admission_is_due() || session->is_observer ||
	    session->context.opener != pfg_thread_id())
		return 0;
	return pfg_admit(&session->context, NULL, error);
}

static int attach(struct pfg_session *session, struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	struct pfg_setup setup = {
		.flags = (options->flags & PFG_ON_CPU ? PFM_FL_SYSTEM_WIDE : 0) |
			 (options->flags & PFG_INHERIT ? PFM_FL_INHERIT : 0) |
			 (options->flags & PFG_FAST_READ ? PFM_FL_USER_READ : 0),
		.switch_ns = options->switch_ns,
	};
	int result;

	if (options->on_sample)
		pfg_listener_prepare(&setup);
	result = pfg_context_open(&session->context, &session->plan, &setup, error);
	if (!result)
		result = admit(session, error);
	return result ? result : pfg_context_load(&session->context, target_of(options), 0, error);
}

/* Whether every set can have its counters.  Trying them counts, so the context is then closed. */
static bool turns_are_possible(struct pfg_session *session)
{
	const bool busy = pfg_context_probe(&session->context, 0, NULL) == -EBUSY;

	pfg_context_close(&session->context);
	return !busy;
}

/* Each event counts whenever there is a counter that no other user insists on. */
static int attach_apart(struct pfg_session *session, struct pfg_error *error)
{
	const int result = plan_events(session, PFG_APART, error);

	return result ? result : attach(session, error);
}

/* Full sets in turns are cheapest to read, but need all the counters and a single thread. */
static int attach_multiplexed(struct pfg_session *session, struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	int result = plan_events(session, PFG_PACKED, error);

	if (result)
		return result;
	session->takes_turns = session->plan.nr_sets > 1;
	if (session->is_observer && session->plan.count <= MAX_ROTATING_SETS &&
	    !(session->takes_turns && options->switch_ns))
		return attach_apart(session, error);
	if (!session->takes_turns || !(options->flags & PFG_INHERIT)) {
		result = attach(session, error);
		if (result != -EBUSY && (result || !session->takes_turns))
			return result;
		if (!result && turns_are_possible(session))
			return attach(session, error);
		pfg_context_close(&session->context);
	}
	session->takes_turns = true;
	return attach_apart(session, error);
}

static int attach_together(struct pfg_session *session, struct pfg_error *error)
{
	const int result = plan_events(session, PFG_ONE_SET, error);

	if (result)
		return result;
	return session->is_observer ? attach_apart(session, error) : attach(session, error);
}

static int attach_and_enlist(struct pfg_session *session, struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	const int result = options->flags & PFG_MULTIPLEX && !options->on_sample ?
				   attach_multiplexed(session, error) :
				   attach_together(session, error);

	if (result || session->is_observer || options->flags & PFG_INHERIT)
		return result;
	return options->on_sample ? listen_for_samples(session, error) :
				    join_roster(session, error);
}

static int set_up(struct pfg_session *session, const char *events, const struct pfg_options *given,
		  struct pfg_error *error)
{
	const struct pfg_options *const options = &session->options;
	int result = copy_options(&session->options, given, error);
	const char *flaw;

	if (result)
		return result;
	flaw = flaw_in_options(options);
	if (flaw)
		return pfg_fail(error, EINVAL, "%s", flaw);
	session->is_observer = pfg_is_observer(options->flags & PFG_ON_CPU, target_of(options));
	result = parse_list(session, events ? events : "", error);
	return result ? result : attach_and_enlist(session, error);
}

static struct pfg_session *new_session(struct pfg_error *error)
{
	struct pfg_session *const session = calloc(1, sizeof(*session));

	if (!session)
		pfg_fail_errno(error, "cannot open a session");
	return session;
}

static struct pfg_session *unless_failed(struct pfg_session *session, int result)
{
	if (!result)
		return session;
	pfg_close(session);
	errno = -result;
	return NULL;
}

struct pfg_session *pfg_open(const char *events, const struct pfg_options *options,
			     struct pfg_error *error)
{
	struct pfg_session *const session = new_session(error);

	return session ? unless_failed(session, set_up(session, events, options, error)) : NULL;
}

struct pfg_session *pfg_open_events(const struct pfg_event *events, const uint16_t *bundles,
				    size_t count, bool yields, struct pfg_error *error)
{
	struct pfg_session *const session = new_session(error);
	int result;

	if (!session)
		return NULL;
	session->options.flags = PFG_FAST_READ;
	result = make_room(session, count, error);
	for (size_t i = 0; !result && i < count; i++) {
		session->plan.events[i] = events[i];
		session->plan.bundles[i] = bundles[i] < i ? bundles[i] : i;
	}
	if (!result && (yields || attach_together(session, NULL))) {
		pfg_context_close(&session->context);
		session->takes_turns = true;
		result = attach_apart(session, error);
	}
	return unless_failed(session, result ? result : join_roster(session, error));
}

void pfg_close(struct pfg_session *session)
{
	if (!session)
		return;
	pfg_roster_unregister(&session->context);
	pfg_context_close(&session->context);
	pfg_plan_free(&session->plan);
	free(session->periods);
	free(session);
}

int pfg_start(struct pfg_session *session, struct pfg_error *error)
{
	int result;

	if (pfg_context_has_lost_counters(&session->context))
		return pfg_fail(error, EBUSY, "cannot start: %s",
				pfg_cause_text(PFG_CAUSE_COUNTERS_TAKEN));
	result = admit(session, error);
	return result ? result : pfg_context_start(&session->context, error);
}

int pfg_stop(struct pfg_session *session, struct pfg_error *error)
{
	const int result = pfg_context_stop(&session->context, error);

	if (pfg_context_has_lost_counters(&session->context))
		pfg_context_end_gap(&session->context);
	if (session->options.on_sample)
		pfg_listener_prompt(&session->context);
	return result;
}

int pfg_read(const struct pfg_session *session, struct pfg_value *values, size_t count,
	     struct pfg_error *error)
{
	if (count > session->plan.count)
		return pfg_fail(error, EINVAL, "%zu values were asked of a session that has %zu",
				count, session->plan.count);
	pfg_listener_mend((struct pfg_context *)&session->context);
	return pfg_context_read(&session->context, values, count, error);
}

const struct pfg_event *pfg_session_event(const struct pfg_session *session, size_t index)
{
	return index < session->plan.count ? &session->plan.events[index] : NULL;
}

int pfg_session_fd(const struct pfg_session *session)
{
	return session->context.fd;
}

int pfg_missed_samples(const struct pfg_session *session, uint64_t *missed, struct pfg_error *error)
{
	const int result = pfg_samples_missed(&session->context, missed, error);

	/* If the signal is ignored, or has another handler, these will wait for ever. */
	if (!result)
		*missed += pfg_samples_in_view(&session->context);
	return result;
}

int pfg_session_counter(const struct pfg_session *session, size_t index,
			struct pfg_counter *counter, struct pfg_error *error)
{
	const struct pfg_plan *const plan = &session->plan;

	if (index >= plan->count)
		return pfg_fail(error, EINVAL, "the session has no event number %zu", index);
	if (session->takes_turns)
		return pfg_fail(error, EINVAL, "the events take turns; pfg_read() scales them");
	*counter = (struct pfg_counter){
		.view = &session->context.view,
		.start = plan->pmds[index].reg_value,
		.pmd = plan->pmds[index].reg_num | (uint32_t)plan->pmds[index].reg_set << 16,
	};
	return 0;
}
