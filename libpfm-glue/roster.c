// SPDX-License-Identifier: MIT
#include "roster.h"

#include <sys/mman.h>
#include <time.h>

#include "internal.h"

#define LISTENERS_PER_PAGE (4096 / sizeof(struct pfg_listener))

__thread struct pfg_roster pfg_roster __attribute__((tls_model("initial-exec")));

static struct pfg_listener *_Atomic listeners;

/*
 * Returns the first of a new page of them, taken.  On the heap, something that is never freed would
 * split a thread's arena, and slow all of its later allocations.
 */
static struct pfg_listener *add_listeners(const struct pfg_context *context)
{
	struct pfg_listener *const page = mmap(NULL, LISTENERS_PER_PAGE * sizeof(*page),
					       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
					       -1, 0);
	struct pfg_listener *last;

	if (page == MAP_FAILED)
		return NULL;
	for (size_t i = 0; i < LISTENERS_PER_PAGE; i++) {
		page[i].process = context->process;
		page[i].made_in = context->opened_in;
		page[i].next = &page[i + 1];
	}
	page->taken = true;
	last = &page[LISTENERS_PER_PAGE - 1];
	last->next = NULL;
	while (!atomic_compare_exchange_weak(&listeners, &last->next, page))
		;
	return page;
}

static struct pfg_listener *take_listener(const struct pfg_context *context)
{
	struct pfg_listener *listener;

	for (listener = atomic_load(&listeners); listener; listener = listener->next) {
		/* One that was closed from its own handler is free only once that has returned. */
		if (listener->made_in == context->opened_in && !listener->taken &&
		    !listener->handlers && !atomic_exchange(&listener->taken, true))
			return listener;
	}
	return add_listeners(context);
}

int pfg_roster_register(struct pfg_context *context, struct pfg_error *error)
{
	struct pfg_listener *const listener = take_listener(context);

	if (!listener)
		return pfg_fail_errno(error, "cannot keep track of the context");
	/* It may have been this thread's shortcut, for a context that another thread closed. */
	if (pfg_roster.lone == listener)
		pfg_roster.lone = NULL;
	listener->suspended = true;
	listener->handle = NULL;
	listener->signo = 0;
	listener->thread = __builtin_thread_pointer();
	listener->context = context;
	context->listener = listener;
	return 0;
}

static bool is_current(const struct pfg_listener *listener)
{
	return listener && listener->is_enlisted &&
	       listener->thread == __builtin_thread_pointer() &&
	       *listener->process == listener->made_in;
}

static struct pfg_listener *find_lone(void)
{
	struct pfg_listener *lone = NULL;

	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		struct pfg_listener *const listener = pfg_roster.entries[i];

		if (!is_current(listener))
			continue;
		if (lone || !listener->handle)
			return NULL;
		lone = listener;
	}
	return lone;
}

/* It looks twice, since a handler may have enlisted another in between. */
static void update_shortcut(void)
{
	struct pfg_listener *const lone = find_lone();

	pfg_roster.lone = lone;
	if (lone && find_lone() != lone)
		pfg_roster.lone = NULL;
}

static void await_handler(const struct pfg_listener *listener)
{
	static const struct timespec nap = { .tv_nsec = 50000 };

	while (listener->handlers && listener->thread != __builtin_thread_pointer())
		nanosleep(&nap, NULL);
}

void pfg_roster_await_handlers(void)
{
	for (const struct pfg_listener *listener = listeners; listener; listener = listener->next) {
		if (listener->made_in == *listener->process)
			await_handler(listener);
	}
}

void pfg_roster_unregister(struct pfg_context *context)
{
	struct pfg_listener *const listener = context->listener;

	if (!listener)
		return;
	listener->is_enlisted = false;
	listener->context = NULL;
	if (!pfg_context_is_parents(context)) {
		await_handler(listener);
		listener->taken = false;
	}
	context->listener = NULL;
	update_shortcut();
}

/* Its old entry if it has one, so that it never has two.  Returns false if the roster is full. */
static bool take_entry(struct pfg_listener *listener)
{
	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		if (pfg_roster.entries[i] == listener)
			return true;
	}
	for (unsigned int i = 0; i < PFG_ROSTER_SIZE; i++) {
		struct pfg_listener *old = pfg_roster.entries[i];

		if (is_current(old) ||
		    !atomic_compare_exchange_strong(&pfg_roster.entries[i], &old, listener))
			continue;
		if (i >= pfg_roster.length)
			pfg_roster.length = i + 1;
		return true;
	}
	return false;
}

int pfg_roster_enlist(struct pfg_context *context, struct pfg_error *error)
{
	struct pfg_listener *const listener = context->listener;

	pfg_roster.lone = NULL;
	/* A handler has unloaded it, and so has not released it. */
	if (pfg_context_is_held(context))
		context->view.reader = listener->reader;
	if (context->plan->nr_sets > 1)
		pfg_roster.vets_starts = true;
	listener->is_enlisted = true;
	if (!take_entry(listener)) {
		listener->is_enlisted = false;
		return pfg_fail(error, EEXIST,
				"a thread can measure itself with at most %d contexts",
				PFG_ROSTER_SIZE);
	}
	if (listener->handle)
		update_shortcut();
	return 0;
}

void pfg_roster_strike(struct pfg_context *context)
{
	if (context->listener)
		context->listener->is_enlisted = false;
}

struct pfg_context *pfg_roster_enter(unsigned int index, struct pfg_listener **entered)
{
	struct pfg_listener *const listener = pfg_roster.entries[index];
	struct pfg_context *context;

	if (!listener || listener->thread != __builtin_thread_pointer())
		return NULL;
	atomic_fetch_add(&listener->handlers, 1);
	context = listener->context;
	if (context && is_current(listener)) {
		*entered = listener;
		return context;
	}
	pfg_roster_leave(listener);
	return NULL;
}
