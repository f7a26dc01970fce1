/* SPDX-License-Identifier: MIT */
/*
 * The roster: the contexts with which a thread measures itself.  Its signal handler looks there for
 * those that have samples, and holds the others still (hold.h).
 *
 * Any thread may close a context, and cannot reach another's roster.  So a roster leads to
 * listeners, which are reused but never freed, and an entry may be out of date.
 */
#ifndef PFG_ROSTER_H
#define PFG_ROSTER_H

#include <pfm-glue/session.h>

#include "context.h"

/* As many as the kernel loads on a thread.  More would use up the scarce initial-exec storage. */
#define PFG_ROSTER_SIZE 16

#define PFG_CACHE_LINE 64

/* It may close the context, fork, or leave by longjmp() or pthread_exit(). */
typedef void pfg_sample_handler(const struct pfg_sample *sample, void *arg);

struct pfg_listener {
	_Alignas(PFG_CACHE_LINE) struct pfg_context *_Atomic context;
	atomic_uint handlers; /* that are running, and may have seen context */
	atomic_bool taken;
	atomic_bool suspended;
	atomic_bool is_enlisted;
	bool restarts; /* after each signal; see pfg_view_needs_restart() */
	bool is_known; /* to the kernel, which pauses only for a handler that has asked before */
	int signo;
	const void *thread; /* its thread pointer */
	const void *reader; /* what the view had there, while the context is held */
	pfg_sample_handler *handle; /* NULL if the context only counts */
	void *arg;
	const volatile uint64_t *process;
	uint64_t made_in; /* a child cannot reuse it: the fork may have cut a handler short */
	struct pfg_listener *next;
};

struct pfg_roster {
	struct pfg_listener *lone; /* a shortcut, if the only entry is one that samples */
	unsigned int length;
	bool vets_starts; /* an entry may multiplex or be held; see admission.h */
	struct pfg_listener *_Atomic entries[PFG_ROSTER_SIZE];
};

/* initial-exec: the other models may allocate at the first access. */
extern __thread struct pfg_roster pfg_roster
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Gives a context that the caller has opened its listener, which is not yet enlisted. */
int pfg_roster_register(struct pfg_context *context, struct pfg_error *error);

/* From any thread.  Once it returns, no other thread is in a handler with this context. */
void pfg_roster_unregister(struct pfg_context *context);

/* Returns when each handler that another thread is in has ended. */
void pfg_roster_await_handlers(void);

/* The rest is signal-safe.  This is for the opening thread, after each load on itself. */
int pfg_roster_enlist(struct pfg_context *context, struct pfg_error *error);

/* From any thread, at an unload. */
void pfg_roster_strike(struct pfg_context *context);

/* Entry number index, or NULL if it is out of date.  It stays open until pfg_roster_leave(). */
struct pfg_context *pfg_roster_enter(unsigned int index, struct pfg_listener **entered);

static inline void pfg_roster_leave(struct pfg_listener *listener)
{
	atomic_fetch_sub(&listener->handlers, 1);
}

#endif
