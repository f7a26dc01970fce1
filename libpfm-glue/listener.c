// SPDX-License-Identifier: MIT
/*
 * A thread has one loaded context that samples, so a thread-local pointer finds it.  Any thread may
 * close it, so that pointer leads to a listener, which is reused but never freed.
 */
#include "listener.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

#define CACHE_LINE 64

struct pfg_listener {
	_Alignas(CACHE_LINE) struct pfg_context *_Atomic context;
	atomic_uint handlers; /* that are running, and may have seen context */
	atomic_bool taken;
	atomic_bool suspended;
	bool restarts; /* after each signal; see pfg_view_needs_restart() */
	bool is_known; /* to the kernel, which pauses only for a handler that has asked before */
	int signo;
	const void *thread; /* its thread pointer */
	pfg_sample_handler *handle;
	void *arg;
	uint64_t made_in; /* a child cannot reuse it: the fork may have cut a handler short */
	struct pfg_listener *next;
};

static struct pfg_listener *_Atomic listeners;
static struct sigaction replaced[NSIG];

/* initial-exec: the other models may allocate at the first access. */
static __thread struct pfg_listener *thread_listener __attribute__((tls_model("initial-exec")));

static void request_pause(const struct pfg_context *context, unsigned long flags)
{
	if (pfg_context_has_fd(context))
		ioctl(context->fd, PFM_IOC_PAUSE, flags);
}

/* The handler may have closed the context, or be a forked child by now. */
static void end_service(void *arg)
{
	struct pfg_listener *const listener = arg;
	struct pfg_context *const context = listener->context;

	if (context) {
		atomic_store_explicit(&context->being_served, false, memory_order_release);
		if (!pfg_context_is_parents(context) &&
		    (context->view.page->paused || listener->restarts))
			pfg_context_restart(context);
	}
	atomic_fetch_sub(&listener->handlers, 1);
}

/* A restart empties the buffer, so what is in it cannot wait. */
static inline bool may_call(const struct pfg_listener *listener, const struct pfg_context *context)
{
	return listener->context && (!listener->suspended || context->cursor.buffer);
}

static inline void make_calls(struct pfg_listener *listener, struct pfg_context *context,
			      void *ucontext)
{
	struct pfg_sample sample;

	while (may_call(listener, context) && pfg_next_sample(context, &sample)) {
		sample.ucontext = ucontext;
		listener->handle(&sample, listener->arg);
	}
}

static void handle_signal(int signo, siginfo_t *info, void *ucontext)
{
	struct pfg_listener *const listener = thread_listener;
	struct _pthread_cleanup_buffer cleanup;
	struct pfg_context *context;
	int saved_errno;

	(void)signo;
	(void)info;
	if (!listener)
		return;
	atomic_fetch_add(&listener->handlers, 1);
	context = listener->context;

	/* A late signal may find that the listener has gone to another thread's context. */
	if (!context || listener->thread != __builtin_thread_pointer() ||
	    pfg_context_is_parents(context) || atomic_exchange(&context->being_served, true)) {
		atomic_fetch_sub(&listener->handlers, 1);
		return;
	}
	saved_errno = errno;
	if (!context->view.page->paused && context->flags & PFM_FL_PAUSE)
		request_pause(context, 0);
	_pthread_cleanup_push(&cleanup, end_service, listener);
	make_calls(listener, context, ucontext);
	_pthread_cleanup_pop(&cleanup, false);
	end_service(listener);
	errno = saved_errno;
}

void pfg_listener_drain(struct pfg_context *context)
{
	bool empties;

	if (pfg_context_is_parents(context) || atomic_exchange(&context->being_served, true))
		return;
	empties = pfg_buffer_is_due(context) && pfg_view_is_mine(&context->view);
	if (empties)
		request_pause(context, PFM_PAUSE_NO_HANDLER);
	make_calls(context->listener, context, NULL);
	if (empties && context->view.page->paused)
		pfg_context_restart(context);
	atomic_store(&context->being_served, false);
}

/* Valgrind runs the handler long after the kernel has delivered its signal. */
void pfg_listener_prepare(struct pfg_setup *setup)
{
	if (pfg_under_valgrind())
		setup->buffer_size = 0;
	else
		setup->flags |= PFM_FL_PAUSE;
	if (!setup->buffer_size)
		setup->flags |= PFM_FL_REARM;
}

static bool is_function(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

int pfg_listener_install(int signo, bool replace, struct pfg_error *error)
{
	const struct sigaction ours = { .sa_sigaction = handle_signal,
					.sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction old;

	if (sigaction(signo, NULL, &old))
		return pfg_fail(error, EINVAL, "%d is not a signal", signo);
	if (old.sa_sigaction == handle_signal)
		return 0;
	if (is_function(&old) && !replace)
		return pfg_fail(error, EBUSY, "signal %d has a handler already; %s", signo,
				"choose another in pfg_options.signal");
	if (sigaction(signo, &ours, NULL))
		return pfg_fail(error, EINVAL, "signal %d cannot be caught", signo);
	replaced[signo] = old;
	return 0;
}

/* Ours stays if there was none: a signal may still be pending, and would kill the program. */
void pfg_listener_uninstall(int signo)
{
	struct sigaction now;

	if (is_function(&replaced[signo]) && !sigaction(signo, NULL, &now) &&
	    now.sa_sigaction == handle_signal)
		sigaction(signo, &replaced[signo], NULL);
}

static struct pfg_listener *take_listener(uint64_t process)
{
	struct pfg_listener *listener;

	for (listener = atomic_load(&listeners); listener; listener = listener->next) {
		/* One that was closed from its own handler is free only once that has returned. */
		if (listener->made_in == process && !listener->taken && !listener->handlers &&
		    !atomic_exchange(&listener->taken, true))
			return listener;
	}
	listener = aligned_alloc(CACHE_LINE, sizeof(*listener));
	if (!listener)
		return NULL;
	*listener = (struct pfg_listener){ .taken = true, .made_in = process };
	while (!atomic_compare_exchange_weak(&listeners, &listener->next, listener))
		;
	return listener;
}

int pfg_listener_open(struct pfg_context *context, int signo, pfg_sample_handler *handle, void *arg,
		      struct pfg_error *error)
{
	struct pfg_listener *const listener = take_listener(context->opened_in);

	if (!listener)
		return pfg_fail_errno(error, "cannot set up sampling");
	listener->suspended = true;
	listener->is_known = !(context->flags & PFM_FL_PAUSE);
	listener->signo = signo;
	listener->thread = __builtin_thread_pointer();
	listener->handle = handle;
	listener->arg = arg;
	listener->context = context;
	context->listener = listener;
	return pfg_signal_me(context->fd, signo, error);
}

static void await_handler(const struct pfg_listener *listener)
{
	static const struct timespec nap = { .tv_nsec = 50000 };

	while (listener->handlers && listener->thread != __builtin_thread_pointer())
		nanosleep(&nap, NULL);
}

void pfg_listener_await_all(void)
{
	const volatile uint64_t *const process = pfg_process_word(NULL);

	for (const struct pfg_listener *listener = listeners; listener; listener = listener->next) {
		if (listener->made_in == *process)
			await_handler(listener);
	}
}

void pfg_listener_close(struct pfg_context *context)
{
	struct pfg_listener *const listener = context->listener;

	if (!listener)
		return;
	listener->context = NULL;
	if (!pfg_context_is_parents(context)) {
		await_handler(listener);
		listener->taken = false;
	}
	context->listener = NULL;
}

/* Otherwise the way into the first call would be counted, and could be sampled. */
static __attribute__((noinline)) void make_known(struct pfg_context *context)
{
	context->listener->is_known = true;
	request_pause(context, 0);
	pfg_context_restart(context);
}

void pfg_listener_resume(struct pfg_context *context)
{
	struct pfg_listener *const listener = context->listener;

	thread_listener = listener;
	if (!listener->is_known)
		make_known(context);
	listener->restarts = !(context->flags & PFM_FL_PAUSE) &&
			     pfg_view_needs_restart(&context->view,
						    pfg_plan_shortest_period(context->plan));
	if (listener->restarts)
		pfg_context_restart(context);
	listener->suspended = false;
}

void pfg_listener_suspend(struct pfg_context *context)
{
	context->listener->suspended = true;
}

/* A blocked real-time signal would queue up, to a limit that all of the user's programs share. */
static __attribute__((noinline)) void raise_unless_pending(const struct pfg_context *context)
{
	const int signo = context->listener->signo;
	sigset_t pending;

	if (context->opener != pfg_thread_id() || sigpending(&pending) ||
	    !sigismember(&pending, signo))
		tgkill(getpid(), context->opener, signo);
}

void pfg_listener_prompt(struct pfg_context *context)
{
	if (pfg_samples_wait(context) && !context->being_served)
		raise_unless_pending(context);
}
