// SPDX-License-Identifier: MIT
/*
 * Turns overflow signals into calls of on_sample.
 *
 * A thread has one loaded context, so a thread-local pointer finds the session.  Any thread may
 * close it, so that pointer leads to a listener, which is reused but never freed.
 */
#include "session.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define CACHE_LINE 64
#define DEFAULT_SIGNAL (SIGRTMIN + 6)

struct listener {
	_Alignas(CACHE_LINE) struct pfg_session *_Atomic session;
	atomic_uint handlers; /* that are running, and may have seen session */
	atomic_bool taken;
	uint64_t made_in; /* a child cannot reuse it: the fork may have cut a handler short */
	struct listener *next;
};

static struct listener *_Atomic listeners;

/* initial-exec: the other models may allocate at the first access. */
static __thread struct listener *thread_listener __attribute__((tls_model("initial-exec")));

static void deliver(const struct pfg_session *session, const struct pfarg_msg *message,
		    void *ucontext)
{
	/* One set has fewer than 64 events. */
	for (uint64_t left = message->msg_ovfl_pmds[0]; left; left &= left - 1) {
		const unsigned int event = __builtin_ctzll(left);
		const struct pfg_sample sample = {
			.ip = message->msg_ovfl_ip,
			.period = -session->pmds[event].reg_value,
			.event = event,
			.tid = message->msg_ovfl_tid,
			.cpu = message->msg_ovfl_cpu,
			.ucontext = ucontext,
		};

		session->options.on_sample(&sample, session->options.arg);
	}
}

static void handle_overflow(int signo, siginfo_t *info, void *ucontext)
{
	struct listener *const listener = thread_listener;
	const int saved_errno = errno;
	struct pfg_session *session;
	struct pfarg_msg message;

	(void)signo;
	(void)info;
	if (!listener)
		return;
	atomic_fetch_add(&listener->handlers, 1);
	session = atomic_load(&listener->session);
	/* A late signal may find that the listener has gone to another thread's session. */
	if (session && pthread_equal(session->opener, pthread_self())) {
		while (pfg_view_next(&session->view, &message))
			deliver(session, &message, ucontext);
		if (session->restarts)
			pfm_restart(session->fd);
	}
	atomic_fetch_sub(&listener->handlers, 1);
	errno = saved_errno;
}

static int install_handler(int signo, struct pfg_error *error)
{
	const struct sigaction ours = { .sa_sigaction = handle_overflow,
					.sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction old;

	if (sigaction(signo, NULL, &old))
		return pfg_fail(error, EINVAL, "%d is not a signal", signo);
	if (old.sa_sigaction == handle_overflow)
		return 0;
	if (old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN)
		return pfg_fail(error, EBUSY, "signal %d has a handler already; %s", signo,
				"choose another in pfg_options.signal");
	if (sigaction(signo, &ours, NULL))
		return pfg_fail(error, EINVAL, "signal %d cannot be caught", signo);
	return 0;
}

static struct listener *take_listener(uint64_t process)
{
	struct listener *listener;

	for (listener = atomic_load(&listeners); listener; listener = listener->next) {
		if (listener->made_in == process && !atomic_load(&listener->taken) &&
		    !atomic_exchange(&listener->taken, true))
			return listener;
	}
	listener = aligned_alloc(CACHE_LINE, sizeof(*listener));
	if (!listener)
		return NULL;
	*listener = (struct listener){ .taken = true, .made_in = process };
	while (!atomic_compare_exchange_weak(&listeners, &listener->next, listener))
		;
	return listener;
}

static uint64_t shortest_period(const struct pfg_session *session)
{
	uint64_t shortest = UINT64_MAX;

	for (size_t i = 0; i < session->nr_events; i++) {
		const uint64_t period = -session->pmds[i].reg_value;

		if (period && period < shortest)
			shortest = period;
	}
	return shortest;
}

/* The session's context must be loaded on this thread already, which proves that no other is. */
int pfg_listen(struct pfg_session *session, struct pfg_error *error)
{
	const int signo = session->options.signal ? session->options.signal : DEFAULT_SIGNAL;
	const int result = install_handler(signo, error);

	if (result)
		return result;
	session->restarts = pfg_view_needs_restart(&session->view, shortest_period(session));
	session->listener = take_listener(session->opened_in);
	if (!session->listener)
		return pfg_fail_errno(error, "cannot set up sampling");
	atomic_store(&session->listener->session, session);
	thread_listener = session->listener;
	return pfg_signal_me(session->fd, signo, error);
}

void pfg_stop_listening(struct pfg_session *session)
{
	static const struct timespec pause = { .tv_nsec = 50000 };
	struct listener *const listener = session->listener;

	if (!listener)
		return;
	atomic_store(&listener->session, NULL);
	if (pfg_in_forked_child(session))
		return;
	while (atomic_load(&listener->handlers))
		nanosleep(&pause, NULL);
	atomic_store(&listener->taken, false);
}
