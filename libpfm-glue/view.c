// SPDX-License-Identifier: MIT
/* The view page, and the signal that announces its messages. */
#include "internal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frame.h"
#include "verdict.h"

/* More events than valgrind needs to get from the end of a handler back to the program */
#define VALGRIND_SHORTEST_PERIOD 100000

int pfg_view_open(struct pfg_view *view, int fd, struct pfg_error *error)
{
	const volatile uint64_t *const process = pfg_process_word(error);
	void *page;

	*view = (struct pfg_view){ .fd = fd };
	if (!process)
		return -errno;
	page = mmap(NULL, sizeof(*view->page), PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET);
	if (page == MAP_FAILED)
		return pfg_explain(fd, "cannot map the context's view", error);
	view->page = page;
	view->process = process;
	view->opened_in = *process;
	view->next_message = view->page->msg_head;
	view->reader = pfg_under_valgrind() ? NULL : __builtin_thread_pointer();
	return 0;
}

static bool is_mapped(const struct pfg_view *view)
{
	return view->page && *view->process == view->opened_in;
}

void pfg_view_close(struct pfg_view *view)
{
	void *const page = is_mapped(view) ? (void *)view->page : NULL;

	/* In this order, a signal handler sees either an open view or a closed one. */
	view->reader = NULL;
	view->page = NULL;
	view->fd = -1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (page)
		munmap(page, sizeof(*view->page));
}

bool pfg_view_needs_restart(const struct pfg_view *view, uint64_t shortest_period)
{
	return view->page && pfg_under_valgrind() && shortest_period >= VALGRIND_SHORTEST_PERIOD;
}

/* For a CPU or other threads, for which nothing is mapped.  They can miss events with no error. */
static int check_whole(int fd, uint16_t set)
{
	struct pfarg_setinfo times = { .set_id = set };
	struct pfm_status status;
	const int result = pfg_status(fd, &status, NULL);

	if (result)
		return result;
	if (pfg_causes(&status) &
	    (PFG_CAUSE_CPU_OFFLINE | PFG_CAUSE_PRIVILEGED_EXEC | PFG_CAUSE_YIELDED))
		return -ENXIO;
	if (status.ctx_flags & PFM_FL_ROTATE && pfm_getinfo_evtsets(fd, &times, 1))
		return -errno;
	return times.set_act_duration < times.set_enabled_duration ? -ENXIO : 0;
}

/* As a view's reader these are no thread, so the inline read comes to pfg_view_read_syscall(). */
static const char counters_taken, events_missed;

void pfg_view_spoil(struct pfg_view *view, int code)
{
	view->reader = code == EBUSY ? &counters_taken : &events_missed;
}

/* What the kernel cannot know, since it took the context for a stopped one. */
static int check_reader(const struct pfg_view *view)
{
	const void *const reader = view->reader;

	if (reader == &counters_taken)
		return -EBUSY;
	if (reader == &events_missed || (reader == &pfg_holder && pfg_frame_was_left(pfg_holder)))
		return -ENXIO;
	return 0;
}

int pfg_view_read_syscall(const struct pfg_view *view, unsigned int pmd, uint64_t *value)
{
	struct pfarg_pmd reading = { .reg_num = pmd & UINT16_MAX, .reg_set = pmd >> 16 };
	int result;

	if (reading.reg_num >= PFM_MAX_PMDS)
		return -EINVAL;
	if (pfm_read_pmds(view->fd, &reading, 1))
		return -errno;
	*value = reading.reg_value;
	result = check_reader(view);
	return result || view->page ? result : check_whole(view->fd, reading.reg_set);
}

bool pfg_view_next(struct pfg_view *view, struct pfarg_msg *message)
{
	const volatile struct pfm_view *const page = view->page;

	if (!is_mapped(view))
		return false;
	while (view->next_message != page->msg_head) {
		const uint64_t number = view->next_message;
		uint64_t unread;

		*message = page->msgs[number % PFM_VIEW_MSGS];
		unread = page->msg_head - number;
		if (unread <= PFM_VIEW_MSGS) {
			view->next_message++;
			return true;
		}
		view->overwritten += unread - PFM_VIEW_MSGS;
		view->next_message += unread - PFM_VIEW_MSGS;
	}
	return false;
}

int pfg_signal_me(int fd, int signo, struct pfg_error *error)
{
	const struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };
	const int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, signo) ||
	    fcntl(fd, F_SETFL, flags | O_ASYNC))
		return pfg_fail_errno(error, "cannot direct the overflow signal");
	return 0;
}
