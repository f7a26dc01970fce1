// SPDX-License-Identifier: MIT
/* A thread's first region starts a session that runs until the thread ends.  Regions only read it. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "internal.h"
#include "ledger.h"
#include "session.h"

struct region {
	char name[PFG_REGION_NAME_MAX]; /* first, so that a region is its own key */
	struct pfg_record *record; /* NULL until this process uses it */
	uint64_t depth; /* of recursion; only the outermost call is measured */
	uint64_t parents_depth; /* what was open at a fork, and may be ended in the child too */
	uint64_t began_ns;
	struct pfg_tally began[];
};

struct thread {
	struct pfg_ledger *ledger;
	pid_t id; /* no longer the caller's after a fork */
	size_t nr_events;
	void *regions; /* for tsearch() */
	struct pfg_session *session; /* NULL if it could not be opened or read */
	bool takes_turns;
	uint32_t causes;
	struct pfg_value *values;
	struct pfg_tally *now;
	struct pfg_counter counters[];
};

/* A program that has PAPI may want the counters at any time, and must then get them. */
extern int PAPI_library_init(int version) __attribute__((weak));

static __thread struct thread *own __attribute__((tls_model("initial-exec")));
static atomic_bool unwatched;
static pthread_key_t exit_key;

static void free_thread(void *argument)
{
	struct thread *const thread = argument;

	own = NULL;
	pfg_close(thread->session);
	tdestroy(thread->regions, free);
	free(thread);
}

static void create_exit_key(void)
{
	struct pfg_error error;

	errno = pthread_key_create(&exit_key, free_thread);
	if (!errno)
		return;
	pfg_fail_errno(&error, "cannot learn of the threads' ends");
	pfg_ledger_note_failure(pfg_ledger(), &error);
	unwatched = true;
}

static void *allocate(struct pfg_ledger *ledger, size_t size)
{
	void *const memory = calloc(1, size);
	struct pfg_error error;

	if (!memory) {
		pfg_fail_errno(&error, "cannot keep a region");
		pfg_ledger_note_failure(ledger, &error);
	}
	return memory;
}

static struct thread *new_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct pfg_ledger *const ledger = pfg_ledger();
	struct thread *thread;
	size_t count;

	if (ledger)
		pthread_once(&once, create_exit_key);
	if (!ledger || unwatched) {
		unwatched = true;
		return NULL;
	}
	count = ledger->nr_events;
	thread = allocate(ledger, sizeof(*thread) +
					  count * (sizeof(*thread->counters) +
						   sizeof(*thread->values) + sizeof(*thread->now)));
	if (!thread)
		return NULL;
	thread->ledger = ledger;
	thread->nr_events = count;
	thread->values = (struct pfg_value *)(thread->counters + count);
	thread->now = (struct pfg_tally *)(thread->values + count);
	pthread_setspecific(exit_key, thread);
	return thread;
}

static void give_up(struct thread *thread, const struct pfg_error *error)
{
	pfg_ledger_note_failure(thread->ledger, error);
	pfg_close(thread->session);
	thread->session = NULL;
}

static void start_counting(struct thread *thread)
{
	const struct pfg_ledger *const ledger = thread->ledger;
	struct pfg_error error;

	thread->causes = 0;
	thread->takes_turns = false;
	thread->session = pfg_open_events(ledger->events, ledger->bundles, thread->nr_events,
					  PAPI_library_init != NULL, &error);
	if (!thread->session || pfg_start(thread->session, &error)) {
		give_up(thread, &error);
		return;
	}
	for (size_t i = 0; i < thread->nr_events; i++)
		if (pfg_session_counter(thread->session, i, &thread->counters[i], NULL))
			thread->takes_turns = true;
}

static void leave_to_parent(const void *node, VISIT visit, int level)
{
	struct region *const region = *(struct region *const *)node;

	(void)level;
	if (visit != leaf && visit != postorder)
		return;
	region->parents_depth += region->depth;
	region->depth = 0;
	region->record = NULL;
}

static __attribute__((noinline)) struct thread *set_up_thread(void)
{
	struct thread *const thread = own ? own : new_thread();

	if (!thread)
		return NULL;
	own = thread;
	thread->id = pfg_thread_id();
	twalk(thread->regions, leave_to_parent);
	pfg_close(thread->session);
	start_counting(thread);
	return thread;
}

static struct thread *this_thread(void)
{
	return own && own->id == pfg_thread_id() ? own : set_up_thread();
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static __attribute__((noinline)) struct region *add_region(struct thread *thread, const char *name)
{
	struct region *region;
	struct pfg_error error;

	if (!*name || strlen(name) >= PFG_REGION_NAME_MAX) {
		pfg_describe(&error, EINVAL, "a region's name must have 1 to %d bytes, unlike '%s'",
			     PFG_REGION_NAME_MAX - 1, name);
		pfg_ledger_note_failure(thread->ledger, &error);
		return NULL;
	}
	region = allocate(thread->ledger,
			  sizeof(*region) + thread->nr_events * sizeof(*region->began));
	if (!region)
		return NULL;
	stpcpy(region->name, name);
	if (tsearch(region, &thread->regions, compare_names))
		return region;
	pfg_fail_errno(&error, "cannot keep a region");
	pfg_ledger_note_failure(thread->ledger, &error);
	free(region);
	return NULL;
}

static struct region *find_region(struct thread *thread, const char *name)
{
	struct region *const *const found = tfind(name, &thread->regions, compare_names);

	return found ? *found : add_region(thread, name);
}

static struct pfg_record *record_of(const struct thread *thread, struct region *region)
{
	if (!region->record)
		region->record = pfg_ledger_add(thread->ledger, region->name);
	return region->record;
}

static __attribute__((noinline)) void read_session(struct thread *thread, struct pfg_tally *tallies)
{
	struct pfg_error error;

	/* With EBUSY the values themselves say that the counters were taken. */
	if (pfg_read(thread->session, thread->values, thread->nr_events, &error) &&
	    error.code != EBUSY) {
		give_up(thread, &error);
		return;
	}
	for (size_t i = 0; i < thread->nr_events; i++) {
		const struct pfg_value *const value = &thread->values[i];

		tallies[i] = (struct pfg_tally){ value->raw, value->active_ns, value->total_ns };
		thread->causes |= value->causes;
	}
}

static void take_reading(struct thread *thread, struct pfg_tally *tallies)
{
	int failed = thread->takes_turns;

	if (!thread->session)
		return;
	for (size_t i = 0; !failed && i < thread->nr_events; i++)
		failed = pfg_peek(&thread->counters[i], &tallies[i].raw);
	if (failed)
		read_session(thread, tallies);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void begin(struct thread *thread, const char *name)
{
	struct region *const region = find_region(thread, name);

	if (!region || region->depth++ || !record_of(thread, region))
		return;
	atomic_store_explicit(&region->record->is_open, true, memory_order_relaxed);
	region->began_ns = now_ns();
	take_reading(thread, region->began);
}

static void add_call(const struct thread *thread, const struct region *region, uint64_t ended_ns)
{
	struct pfg_record *const record = region->record;

	for (size_t i = 0; thread->session && i < thread->nr_events; i++) {
		const struct pfg_tally *const now = &thread->now[i], *began = &region->began[i];

		record->tallies[i].raw += now->raw - began->raw;
		if (!thread->takes_turns)
			continue;
		record->tallies[i].active_ns += now->active_ns - began->active_ns;
		record->tallies[i].total_ns += now->total_ns - began->total_ns;
	}
	record->causes |= thread->causes;
	record->lacks_counts |= !thread->session;
	record->ns += ended_ns - region->began_ns;
	atomic_store_explicit(&record->is_open, false, memory_order_release);
}

/* The counters are read first, so that the search for the name is not the region's work. */
static void end(struct thread *thread, const char *name)
{
	struct region *region;
	uint64_t ended_ns;

	take_reading(thread, thread->now);
	ended_ns = now_ns();
	region = find_region(thread, name);
	if (!region)
		return;
	if (!region->depth && region->parents_depth) {
		region->parents_depth--;
	} else if (!region->depth) {
		if (record_of(thread, region))
			region->record->stray_ends++;
	} else if (region->record) {
		region->record->calls++;
		if (!--region->depth)
			add_call(thread, region, ended_ns);
	} else {
		region->depth--;
	}
}

static inline void mark(void (*action)(struct thread *, const char *), const char *name)
{
	struct thread *thread;
	int saved_errno;

	if (atomic_load_explicit(&unwatched, memory_order_relaxed))
		return;
	saved_errno = errno;
	thread = this_thread();
	if (thread)
		action(thread, name ? name : "");
	errno = saved_errno;
}

void pfg_region_begin(const char *name)
{
	mark(begin, name);
}

void pfg_region_end(const char *name)
{
	mark(end, name);
}

static void mark_from_fortran(void (*action)(const char *), const char *name, size_t length)
{
	/* One byte more than a name may have, so that a longer one is refused and not cut. */
	char text[PFG_REGION_NAME_MAX + 1];

	if (atomic_load_explicit(&unwatched, memory_order_relaxed))
		return;
	while (length && name[length - 1] == ' ')
		length--;
	*(char *)mempcpy(text, name, length < sizeof(text) ? length : sizeof(text) - 1) = '\0';
	action(text);
}

void pfg_region_begin_(const char *name, size_t length)
{
	mark_from_fortran(pfg_region_begin, name, length);
}

void pfg_region_end_(const char *name, size_t length)
{
	mark_from_fortran(pfg_region_end, name, length);
}
