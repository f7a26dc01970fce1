// SPDX-License-Identifier: MIT
#include "context.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "counters.h"
#include "create.h"
#include "program.h"
#include "values.h"

#define SUMMED (PFM_FL_INHERIT | PFM_FL_ROTATE)
#define WITH_VIEW (PFM_FL_USER_READ | PFM_FL_REARM | PFM_FL_PAUSE)

/*
 * A program may close all its descriptors, and then the numbers go to other files.  The kernel
 * refuses our calls on those, unless one is another context.  So count the contexts that have got
 * each number, modulo this size; only if that has changed need the kernel be asked.
 */
static _Atomic uint32_t openings[1024];

static _Atomic uint32_t *openings_of(int fd)
{
	return &openings[(unsigned int)fd % ARRAY_SIZE(openings)];
}

static __attribute__((noinline)) bool fd_leads_to_it(const struct pfg_context *context)
{
	struct pfm_status status;

	return !pfg_status(context->fd, &status, NULL) && status.id == context->id;
}

bool pfg_context_has_fd(const struct pfg_context *context)
{
	return atomic_load_explicit(openings_of(context->fd), memory_order_relaxed) ==
		       context->opening ||
	       fd_leads_to_it(context);
}

static __attribute__((noinline)) int fail_without_fd(const char *action, struct pfg_error *error)
{
	return pfg_fail(error, EBADF, "%s: the program has closed the context's descriptor",
			action);
}

static __attribute__((noinline)) int explain(const struct pfg_context *context, const char *action,
					     struct pfg_error *error)
{
	return errno == EBADF ? fail_without_fd(action, error) :
				pfg_explain(context->fd, action, error);
}

static uint32_t flags_for(const struct pfg_plan *plan, const struct pfg_setup *setup)
{
	const bool samples = pfg_plan_shortest_period(plan);
	uint32_t flags = setup->flags | PFM_FL_OVFL_INDEX;

	if ((!samples || setup->rings) &&
	    (plan->layout == PFG_APART || (flags & PFM_FL_INHERIT && plan->nr_sets > 1)))
		flags |= PFM_FL_ROTATE;
	if (samples && !(flags & SUMMED))
		flags |= PFM_FL_TOTALS;
	if (plan->nr_sets > 1 || flags & SUMMED)
		flags &= ~PFM_FL_USER_READ;
	return flags;
}

static int create(uint32_t flags, const struct pfg_setup *setup, struct pfg_error *error)
{
	static const char action[] = "cannot create a context";

	if (setup->rings) {
		const struct pfm_ring_arg arg = { .flags = PFM_RING_FL_SHARE | setup->ring_flags,
						  .share_fd = setup->rings->fd,
						  .max_frames = setup->max_frames,
						  .max_stack = setup->max_stack };

		return pfg_create(flags, PFM_RING_NAME, &arg, sizeof(arg), action, error);
	}
	if (setup->buffer_size) {
		const struct pfm_dfl_smpl_arg arg = { .buf_size = setup->buffer_size };

		return pfg_create(flags, PFM_DFL_SMPL_NAME, &arg, sizeof(arg), action, error);
	}
	return pfg_create(flags, NULL, NULL, 0, action, error);
}

static int map_buffer(struct pfg_context *context, size_t size, struct pfg_error *error)
{
	const void *const memory = mmap(NULL, size, PROT_READ, MAP_SHARED, context->fd, 0);

	if (memory == MAP_FAILED)
		return pfg_explain(context->fd, "cannot map the sample buffer", error);
	context->cursor.buffer = memory;
	context->cursor.buffer_size = size;
	context->cursor.offset = sizeof(*context->cursor.buffer);
	return 0;
}

static int set_up(struct pfg_context *context, const struct pfg_setup *setup,
		  struct pfg_error *error)
{
	struct pfg_plan *const plan = context->plan;
	const int fd = context->fd;
	const struct pfg_programming programming = {
		.events = plan->events,
		.slots = plan->slots,
		.count = plan->count,
		.switch_ns = setup->switch_ns,
		.rotates = context->flags & PFM_FL_ROTATE,
		.software_in_every_set = context->software_in_every_set,
	};
	int result = pfg_write_sets(fd, &programming, error);

	if (!result && context->flags & WITH_VIEW)
		result = pfg_view_open(&context->view, fd, error);
	if (!result && setup->buffer_size)
		result = map_buffer(context, setup->buffer_size, error);
	if (result)
		return result;

	for (size_t i = 0; setup->rings && i < plan->count; i++)
		plan->pmds[i].reg_smpl_eventid = setup->first_eventid + i;
	return pfg_context_arm(context, error);
}

int pfg_context_open(struct pfg_context *context, struct pfg_plan *plan,
		     const struct pfg_setup *setup, struct pfg_error *error)
{
	const volatile uint64_t *const process = pfg_process_word(error);
	const uint32_t flags = flags_for(plan, setup);
	struct pfm_status status;
	int fd, result;

	*context = (struct pfg_context){ 0 };
	if (!process)
		return -errno;
	fd = create(flags, setup, error);
	if (fd < 0)
		return fd;
	result = pfg_status(fd, &status, error);
	if (result) {
		close(fd);
		return result;
	}

	*context = (struct pfg_context){
		.view.fd = fd,
		.plan = plan,
		.fd = fd,
		.flags = flags,
		.id = status.id,
		.opening = atomic_fetch_add(openings_of(fd), 1) + 1,
		.process = process,
		.opened_in = *process,
		.opener = pfg_thread_id(),
		.software_in_every_set = plan->layout == PFG_PACKED && plan->nr_sets > 1 &&
					 !(flags & PFM_FL_ROTATE),
		.without_times = setup->without_times && plan->nr_sets == 1 &&
				 !(flags & PFM_FL_ROTATE),
	};
	result = set_up(context, setup, error);
	if (result)
		pfg_context_close(context);
	return result;
}

void pfg_context_close(struct pfg_context *context)
{
	if (!pfg_context_is_open(context))
		return;
	if (fd_leads_to_it(context)) {
		/* Closing is not enough: a child's copy of the descriptor would keep it loaded. */
		pfg_context_unload(context);
		close(context->fd);
	}
	pfg_view_close(&context->view);
	/* The kernel keeps both mappings from a child. */
	if (context->cursor.buffer && !pfg_context_is_parents(context))
		munmap((void *)context->cursor.buffer, context->cursor.buffer_size);
	*context = (struct pfg_context){ 0 };
}

/*
 * The plan has a software event's PMD in set 0 only.  samples.c relies on the order in which its
 * copies are written.  Returns 0, or -1 with errno.
 */
static __attribute__((noinline)) int arm_software_copies(const struct pfg_context *context)
{
	const struct pfg_plan *const plan = context->plan;

	for (size_t i = 0; i < plan->count; i++) {
		struct pfarg_pmd copy = plan->pmds[i];

		if (!(BIT(copy.reg_num) & SOFTWARE_PMDS))
			continue;
		for (copy.reg_set = 1; copy.reg_set < plan->nr_sets; copy.reg_set++) {
			if (pfm_write_pmds(context->fd, &copy, 1))
				return -1;
		}
	}
	return 0;
}

/* Always all of them and in order, so that an event's bit in the vector is its index. */
int pfg_context_arm(struct pfg_context *context, struct pfg_error *error)
{
	static const char action[] = "cannot set the counters";
	const struct pfg_plan *const plan = context->plan;

	if (!pfg_context_has_fd(context))
		return fail_without_fd(action, error);
	if (pfm_write_pmds(context->fd, plan->pmds, plan->count) ||
	    (context->software_in_every_set && arm_software_copies(context)))
		return explain(context, action, error);
	return 0;
}

int pfg_context_load(struct pfg_context *context, int target, unsigned int first_set,
		     struct pfg_error *error)
{
	const struct pfarg_load load = { .load_pid = target, .load_set = first_set };
	const bool on_cpu = context->flags & PFM_FL_SYSTEM_WIDE;
	struct pfg_error action;
	int code;

	if (!pfg_context_has_fd(context))
		return fail_without_fd("cannot load the context", error);
	if (!pfm_load_context(context->fd, &load)) {
		context->on_opener = !on_cpu && target == context->opener &&
				     target == pfg_thread_id();
		return 0;
	}
	code = errno;
	pfg_describe(&action, code, "cannot measure %s %d", on_cpu ? "CPU" : "thread", target);
	errno = code;
	return explain(context, action.text, error);
}

static inline void set_started(struct pfg_context *context, bool is_started)
{
	atomic_store_explicit(&context->is_started, is_started, memory_order_relaxed);
}

void pfg_context_unload(struct pfg_context *context)
{
	set_started(context, false);
	if (!pfg_context_is_parents(context) && pfg_context_has_fd(context))
		pfm_unload_context(context->fd);
}

int pfg_context_probe(struct pfg_context *context, unsigned int first_set, struct pfg_error *error)
{
	static const char action[] = "cannot start";
	const unsigned int nr_sets = context->plan->nr_sets;

	if (!pfg_context_takes_turns(context))
		return 0;
	if (!pfg_context_has_fd(context))
		return fail_without_fd(action, error);
	for (unsigned int i = 1; i <= nr_sets; i++) {
		const struct pfarg_start start = { .start_set = (first_set + i) % nr_sets };

		if (pfm_start(context->fd, &start))
			return explain(context, action, error);
	}
	return pfg_context_stop(context, error);
}

static __attribute__((noinline)) int fail_in_child(struct pfg_error *error)
{
	return pfg_fail(error, EPERM, "the session belongs to the parent process; open a new one");
}

static bool target_has_gone(const struct pfg_context *context)
{
	const int code = errno;
	struct pfm_status status;
	const bool gone = code == EINVAL && !pfg_status(context->fd, &status, NULL) &&
			  status.flags & PFM_STATUS_TARGET_GONE;

	errno = code;
	return gone;
}

static __attribute__((noinline)) int explain_start(struct pfg_context *context,
						   struct pfg_error *error)
{
	set_started(context, false);
	if (context->flags & PFM_FL_SYSTEM_WIDE && target_has_gone(context))
		return pfg_fail(error, EINVAL, "cannot start: the CPU has been offline");
	return explain(context, "cannot start", error);
}

int pfg_context_start(struct pfg_context *context, struct pfg_error *error)
{
	if (pfg_context_is_parents(context))
		return fail_in_child(error);
	if (!pfg_context_has_fd(context))
		return fail_without_fd("cannot start", error);
	if (pfg_context_is_stranded(context)) {
		context->causes |= PFG_CAUSE_HANDLER_SKIPPED;
		pfg_context_restart(context);
	}
	/* Beforehand, since a handler can run at once, and stop the context. */
	set_started(context, true);
	return pfm_start(context->fd, NULL) ? explain_start(context, error) : 0;
}

static __attribute__((noinline)) int explain_stop(const struct pfg_context *context,
						  struct pfg_error *error)
{
	/* The target's end has stopped the counters already. */
	return target_has_gone(context) ? 0 : explain(context, "cannot stop", error);
}

static inline void set_stopping(struct pfg_context *context, bool is_stopping)
{
	atomic_store_explicit(&context->is_stopping, is_stopping, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
}

int pfg_context_stop(struct pfg_context *context, struct pfg_error *error)
{
	int result;

	/* A handler that comes in between must hold the context, but not start it again. */
	set_stopping(context, true);
	set_started(context, false);
	if (pfg_context_is_parents(context))
		return fail_in_child(error);
	if (!pfg_context_has_fd(context))
		return fail_without_fd("cannot stop", error);
	result = pfm_stop(context->fd);
	set_stopping(context, false);
	return result ? explain_stop(context, error) : 0;
}

/* Returns 0 if the thread has gone. */
static uint64_t openers_cpu_ns(const struct pfg_context *context)
{
	/* What pthread_getcpuclockid() makes of a thread id */
	const clockid_t clock = (clockid_t)(~(unsigned int)context->opener << 3 | 6);
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void pfg_context_note_loss(struct pfg_context *context, uint32_t cause)
{
	context->causes |= cause;
	pfg_view_spoil(&context->view, pfg_context_has_lost_counters(context) ? EBUSY : ENXIO);
}

static __attribute__((noinline)) uint64_t length_of_gaps(const struct pfg_context *context)
{
	const uint64_t began = context->gap_began, now = began ? openers_cpu_ns(context) : 0;

	return context->gap_ns + (now > began ? now - began : 0);
}

void pfg_context_begin_gap(struct pfg_context *context)
{
	context->gap_began = openers_cpu_ns(context);
}

void pfg_context_end_gap(struct pfg_context *context)
{
	context->gap_ns = length_of_gaps(context);
	context->gap_began = 0;
}

static __attribute__((noinline)) int restart_with_buffer(struct pfg_context *context)
{
	const size_t offset = context->cursor.offset;

	/* Beforehand, since the next signal can come as soon as the kernel returns. */
	context->cursor.offset = sizeof(*context->cursor.buffer);
	if (!pfm_restart(context->fd))
		return 0;
	if (context->cursor.buffer->hdr_cur_offs >= offset)
		context->cursor.offset = offset;
	return -1;
}

/* It ends in a tail call, since the way back from the kernel is counted. */
int pfg_context_restart(struct pfg_context *context)
{
	if (!pfg_context_has_fd(context)) {
		errno = EBADF;
		return -1;
	}
	return context->cursor.buffer ? restart_with_buffer(context) : pfm_restart(context->fd);
}

int pfg_context_status(const struct pfg_context *context, struct pfm_status *status,
		       struct pfg_error *error)
{
	const int result = pfg_status(context->fd, status, error);

	if (result == -EACCES || result == -EPERM || (!result && status->id == context->id))
		return result;
	return fail_without_fd("cannot get the status", error);
}

int pfg_context_read(const struct pfg_context *context, struct pfg_value *values, size_t count,
		     struct pfg_error *error)
{
	static const char action[] = "cannot read the counters";
	const struct pfg_reading reading = {
		.fd = context->fd,
		.written = context->plan->pmds,
		.count = count,
		.nr_sets = context->plan->nr_sets,
		.causes = context->causes |
			  (pfg_context_is_stranded(context) ? PFG_CAUSE_HANDLER_SKIPPED : 0),
		.unseen_ns = pfg_context_has_lost_counters(context) ? length_of_gaps(context) : 0,
		.software_in_every_set = context->software_in_every_set,
		.without_times = context->without_times,
		/* A thread that only counts itself can lose its counters, and then the read fails. */
		.without_status = context->without_times && context->on_opener &&
				  !(context->flags & (SUMMED | PFM_FL_TOTALS)),
	};
	int result;

	if (!pfg_context_has_fd(context))
		return fail_without_fd(action, error);
	result = pfg_take_reading(&reading, values, error);
	if (!result && reading.causes & PFG_CAUSE_COUNTERS_TAKEN)
		return pfg_fail(error, EBUSY, "%s: %s", action,
				pfg_cause_text(PFG_CAUSE_COUNTERS_TAKEN));
	return result == -EBADF ? fail_without_fd(action, error) : result;
}
