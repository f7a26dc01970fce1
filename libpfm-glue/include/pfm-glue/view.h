/* SPDX-License-Identifier: MIT */
/* Counts and overflow messages without a system call, from a context's view page. */
#ifndef PFM_GLUE_VIEW_H
#define PFM_GLUE_VIEW_H

#include <pfm-glue/calls.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The caller holds it; pfg_view_open() fills it.  Zeroed, it is a closed view. */
struct pfg_view {
	const volatile struct pfm_view *page;
	const void *reader; /* thread pointer of the one thread that may use RDPMC, if any may */
	const volatile uint64_t *process; /* a word that fork changes */
	uint64_t opened_in; /* its value when the view was opened */
	uint64_t next_message;
	uint64_t overwritten; /* messages that pfg_view_next() came too late for */
	int fd;
	uint32_t reserved[3];
};

/*
 * Maps the page of a context that was created with PFM_FL_USER_READ or PFM_FL_REARM.  The thread
 * that the context monitors must be the caller.  A forked child does not inherit the mapping.
 */
int pfg_view_open(struct pfg_view *view, int fd, struct pfg_error *error);

/* Unmaps the page, and leaves the descriptor open.  Safe in a forked child. */
void pfg_view_close(struct pfg_view *view);

/* Has the descriptor's overflows raise signo in the calling thread, with si_fd set. */
int pfg_signal_me(int fd, int signo, struct pfg_error *error);

/*
 * Takes the oldest unread message of a PFM_FL_REARM context; false if there is none.  For the
 * monitored thread's signal handler, or that thread with the signal blocked.  Signal-safe.
 */
bool pfg_view_next(struct pfg_view *view, struct pfarg_msg *message);

/*
 * Whether the handler should end with pfm_restart(), given the context's shortest period.  Valgrind
 * keeps all signals blocked, so the kernel reports no further overflow until it is told to.  With a
 * short period the next would come before valgrind had returned to the program, every time.
 */
bool pfg_view_needs_restart(const struct pfg_view *view, uint64_t shortest_period);

/* The slow half of pfg_view_read().  For a set other than 0, add its number << 16 to pmd. */
int pfg_view_read_syscall(const struct pfg_view *view, unsigned int pmd, uint64_t *value);

/* False in another thread, in a forked child, under valgrind, and for a closed view. */
static inline bool pfg_view_is_mine(const struct pfg_view *view)
{
	const void *thread;

#ifdef __x86_64__
	__asm__ volatile("mov %%fs:0, %0" : "=r"(thread));
#else
	__asm__ volatile("mov %%gs:0, %0" : "=r"(thread));
#endif
	return view->reader == thread && *view->process == view->opened_in;
}

/*
 * Reads PMD number pmd, below PFM_VIEW_PMDS, once pfg_view_is_mine() has said yes.  False means
 * that the kernel must be asked.
 */
static inline bool pfg_view_rdpmc(const struct pfg_view *view, unsigned int pmd, uint64_t *value)
{
	const volatile struct pfm_view *const page = view->page;
	uint32_t seq, index, low, high, shift;
	uint64_t sum;

	/* Only an interrupt of this thread changes the page, so volatile is order enough. */
	do {
		seq = page->seq;
		index = page->pmds[pmd].index;
		sum = page->pmds[pmd].offset;
		if (__builtin_expect((int32_t)index > 0, 1)) {
			__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
			shift = -page->pmc_width & 63;
			sum += (uint64_t)((int64_t)(((uint64_t)high << 32 | low) << shift) >>
					  shift);
		} else if (index != PFM_VIEW_STOPPED) {
			return false;
		}
	} while (__builtin_expect(page->seq != seq, 0));
	*value = sum;
	return true;
}

/* Reads a PMD of set 0 from any thread, by RDPMC where that is right.  Signal-safe. */
static inline int pfg_view_read(const struct pfg_view *view, unsigned int pmd, uint64_t *value)
{
	if (pmd < PFM_VIEW_PMDS && pfg_view_is_mine(view) && pfg_view_rdpmc(view, pmd, value))
		return 0;
	return pfg_view_read_syscall(view, pmd, value);
}

#ifdef __cplusplus
}
#endif

#endif
