// SPDX-License-Identifier: MIT
#include "listener.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

#ifdef __x86_64__
#define REG_IP REG_RIP
#else
#define REG_IP REG_EIP
#endif

static struct sigaction replaced[NSIG];

static void request_pause(const struct pfg_context *context, unsigned long flags)
{
	if (pfg_context_has_fd(context))
		ioctl(context->fd, PFM_IOC_PAUSE, flags);
}

/* server is something on the handler's stack, or outside a handler the context itself. */
static inline bool begin_service(struct pfg_context *context, const void *server)
{
	const void *nobody = NULL;

	return atomic_compare_exchange_strong(&context->being_served, &nobody, server);
}

/* Returns the context if it needs a restart.  The handler may have closed it, or forked. */
static inline struct pfg_context *end_calls(const struct pfg_listener *listener)
{
	struct pfg_context *const context = listener->context;

	if (!context)
		return NULL;
	atomic_store_explicit(&context->being_served, NULL, memory_order_release);
	if (pfg_context_is_parents(context))
		return NULL;
	return context->view.page->paused || listener->restarts ? context : NULL;
}

static void end_service(struct pfg_listener *listener)
{
	struct pfg_context *const context = end_calls(listener);

	if (context)
		pfg_context_restart(context);
	pfg_roster_leave(listener);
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

static inline void ensure_pause(const struct pfg_context *context)
{
	if (!context->view.page->paused && context->flags & PFM_FL_PAUSE)
		request_pause(context, 0);
}

/* One signal's work on a thread that has several contexts. */
struct round {
	struct pfg_hold hold;
	unsigned int nr_served;
	struct pfg_listener *served[PFG_ROSTER_SIZE];
};

/* One signal can stand for several contexts', since those that are not real-time do not queue. */
static bool is_due(const struct pfg_listener *listener, const struct pfg_context *context,
		   int signo, const siginfo_t *info)
{
	if (listener->signo != signo)
		return false;
	if (context->view.page->paused || (info->si_code > 0 && info->si_fd == context->fd))
		return true;
	return context->cursor.buffer ? pfg_buffer_is_due(context) :
					!listener->suspended && pfg_samples_wait(context);
}

/* Brings every context to a standstill, before the first call. */
static void begin_round(struct round *round, int signo, const siginfo_t *info)
{
	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		if (is_due(listener, context, signo, info) && begin_service(context, round)) {
			ensure_pause(context);
			round->served[round->nr_served++] = listener;
			continue;
		}
		pfg_hold_add(&round->hold, i, listener, context);
		pfg_roster_leave(listener);
	}
}

static void end_round(void *arg)
{
	struct round *const round = arg;
	const uint64_t mask = pfg_signals_block();

	for (unsigned int i = 0; i < round->nr_served; i++)
		end_service(round->served[i]);
	round->nr_served = 0;
	pfg_hold_end(&round->hold);
	pfg_signals_restore(mask);
}

static void make_calls_of_round(const struct round *round, bool from_buffers, void *ucontext)
{
	for (unsigned int i = 0; i < round->nr_served; i++) {
		struct pfg_context *const context = round->served[i]->context;

		if (context && !!context->cursor.buffer == from_buffers)
			make_calls(round->served[i], context, ucontext);
	}
}

/*
 * With periods shorter than the way out of a round, each round brings the next.  The kernel's grace
 * after a handler does not end that, since the contexts take turns in having it.  So after some
 * rounds in which the program has not moved, their signals are left unanswered.  The kernel then
 * signals only from the program's own code for a while, and the samples wait for that.
 */
#define FUTILE_ROUNDS 3

static __thread struct {
	uint64_t registers; /* a digest of the program's, at the last round */
	unsigned int rounds;
} stall __attribute__((tls_model("initial-exec")));

static uint64_t digest_registers(const ucontext_t *program)
{
	uint64_t digest = 0;

	for (int i = 0; i <= REG_IP; i++)
		digest = 31 * digest + program->uc_mcontext.gregs[i];
	return digest;
}

/* Whether the newest overflow fell in user code, but not where the program stands. */
static bool overflowed_elsewhere(const struct pfg_context *context, const ucontext_t *program)
{
	const volatile struct pfm_view *const page = context->view.page;
	const int64_t ip = page->msgs[(page->msg_head - 1) % PFM_VIEW_MSGS].msg_ovfl_ip;

	return ip > 0 && (uintptr_t)ip != (uintptr_t)program->uc_mcontext.gregs[REG_IP];
}

static void note_progress(const struct round *round, const ucontext_t *program)
{
	const uint64_t registers = digest_registers(program);
	bool is_futile = registers == stall.registers;

	for (unsigned int i = 0; is_futile && i < round->nr_served; i++) {
		const struct pfg_context *const context = round->served[i]->context;

		is_futile = context && (context->cursor.buffer || !pfg_samples_wait(context) ||
					overflowed_elsewhere(context, program));
	}
	stall.registers = registers;
	stall.rounds = is_futile ? stall.rounds + 1 : 0;
}

/* A context that has paused must be served, and proves that the program has run. */
static bool is_stalled(const siginfo_t *info, const ucontext_t *program)
{
	bool stalled = info->si_code > 0 && digest_registers(program) == stall.registers &&
		       ++stall.rounds <= FUTILE_ROUNDS + 2 * PFG_ROSTER_SIZE;

	for (unsigned int i = 0; stalled && i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		const struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		stalled = !listener->handle || !context->view.page->paused;
		pfg_roster_leave(listener);
	}
	if (!stalled)
		stall.rounds = 0;
	return stalled;
}

static __attribute__((noinline)) void serve_several(int signo, const siginfo_t *info,
						    void *ucontext)
{
	struct _pthread_cleanup_buffer cleanup;
	const int saved_errno = errno;
	struct round round;
	uint64_t mask;

	if (stall.rounds >= FUTILE_ROUNDS && is_stalled(info, ucontext))
		return;
	mask = pfg_hold_begin(&round.hold, signo);
	round.nr_served = 0;
	begin_round(&round, signo, info);
	note_progress(&round, ucontext);
	_pthread_cleanup_push(&cleanup, end_round, &round);
	/* Buffers first: the round's end empties them, even if another call leaves by longjmp(). */
	make_calls_of_round(&round, true, ucontext);
	pfg_signals_restore(mask);
	make_calls_of_round(&round, false, ucontext);
	end_round(&round);
	_pthread_cleanup_pop(&cleanup, false);
	errno = saved_errno;
}

/*
 * One signal's work on a thread that has one context.  Blocking signals would cost too much here, so
 * another signal's handler can jump out at any instruction.
 */
struct service {
	struct _pthread_cleanup_buffer cleanup;
	struct pfg_listener *listener;
	void *ucontext;
	unsigned int outer_handlers;
	int saved_errno;
};

/* A late signal may find that the listener has gone to another thread's context. */
static inline bool is_ours(const struct pfg_listener *listener, const struct pfg_context *context)
{
	return context && listener->thread == __builtin_thread_pointer() &&
	       !pfg_context_is_parents(context);
}

static void abandon_service(void *arg)
{
	const struct service *const service = arg;
	struct pfg_listener *const listener = service->listener;
	struct pfg_context *context;

	if (listener->handlers <= service->outer_handlers)
		return;
	context = listener->context;
	if (context && context->being_served == service) {
		if (context->cursor.buffer)
			make_calls(listener, context, NULL);
		end_service(listener);
	} else if (is_ours(listener, context) && !context->being_served &&
		   !context->cursor.buffer) {
		end_service(listener);
	} else {
		pfg_roster_leave(listener);
	}
}

/* Returns as end_calls().  Not inlined: what follows the restart is counted, an epilogue too. */
static __attribute__((noinline)) struct pfg_context *serve_alone(struct service *service,
								 struct pfg_listener *listener)
{
	struct pfg_context *const context = listener->context;

	if (!is_ours(listener, context) || !begin_service(context, service))
		return NULL;
	service->saved_errno = errno;
	ensure_pause(context);
	make_calls(listener, context, service->ucontext);
	errno = service->saved_errno;
	return end_calls(listener);
}

static void handle_signal(int signo, siginfo_t *info, void *ucontext)
{
	struct pfg_listener *const listener = pfg_roster.lone;
	struct pfg_context *paused;
	struct service service;

	if (__builtin_expect(!listener, 0)) {
		serve_several(signo, info, ucontext);
		return;
	}
	service.listener = listener;
	service.ucontext = ucontext;
	service.outer_handlers = listener->handlers;
	_pthread_cleanup_push(&service.cleanup, abandon_service, &service);
	atomic_fetch_add(&listener->handlers, 1);
	paused = serve_alone(&service, listener);
	if (paused && __builtin_expect(pfg_context_restart(paused), 0))
		errno = service.saved_errno;
	pfg_roster_leave(listener);
	_pthread_cleanup_pop(&service.cleanup, false);
}

static void drain(struct pfg_context *context)
{
	bool empties;

	if (pfg_context_is_parents(context) || !begin_service(context, context))
		return;
	empties = pfg_buffer_is_due(context) && pfg_view_is_mine(&context->view);
	if (empties)
		request_pause(context, PFM_PAUSE_NO_HANDLER);
	make_calls(context->listener, context, NULL);
	if (empties && context->view.page->paused)
		pfg_context_restart(context);
	atomic_store(&context->being_served, NULL);
}

void pfg_listener_drain(struct pfg_context *context)
{
	struct pfg_hold hold;
	uint64_t mask;

	if (pfg_roster.lone == context->listener || !pfg_samples_wait(context)) {
		drain(context);
		return;
	}
	mask = pfg_hold_begin(&hold, 0);
	pfg_hold_add_all(&hold, context);
	drain(context);
	pfg_hold_end(&hold);
	pfg_signals_restore(mask);
}

void pfg_listener_mend_slowly(struct pfg_context *context)
{
	const void *const server = context->being_served;

	if (pfg_context_is_held(context))
		pfg_hold_mend();
	if (!server || server == context || context->opener != pfg_thread_id() ||
	    pfg_context_is_parents(context) ||
	    !pfg_frame_was_left((struct pfg_frame){ server, context->listener->signo }))
		return;
	pfg_context_note_loss(context, PFG_CAUSE_HANDLER_SKIPPED);
	context->being_served = NULL;
	pfg_context_restart(context);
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

	if (!is_function(&replaced[signo]) || sigaction(signo, NULL, &now) ||
	    now.sa_sigaction != handle_signal)
		return;
	/* This discards those that are pending in any thread, which the program does not expect. */
	sigaction(signo, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
	sigaction(signo, &replaced[signo], NULL);
}

int pfg_listener_open(struct pfg_context *context, int signo, pfg_sample_handler *handle, void *arg,
		      struct pfg_error *error)
{
	const int result = pfg_roster_register(context, error);

	if (result)
		return result;
	context->listener->is_known = !(context->flags & PFM_FL_PAUSE);
	context->listener->signo = signo;
	context->listener->handle = handle;
	context->listener->arg = arg;
	return pfg_signal_me(context->fd, signo, error);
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
