/* SPDX-License-Identifier: MIT */
/* How the program's code may leave a signal handler of ours.  All of it is signal-safe. */
#ifndef PFG_FRAME_H
#define PFG_FRAME_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A handler that has begun, and has not been seen to end. */
struct pfg_frame {
	const void *address; /* of something on its stack; NULL if there is no such handler */
	int signo; /* which is blocked while it runs, or 0 */
};

/* The innermost handler that holds this thread's contexts still (hold.h). */
extern __thread struct pfg_frame pfg_holder
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/*
 * Whether the caller is outside that handler, of its own thread.  An exception and setcontext() run
 * no cleanup; but the first takes the stack above the frame, and the second unblocks the signal.
 */
bool pfg_frame_was_left(struct pfg_frame frame);

/* So little below the frame that the caller is surely inside.  It saves a system call. */
static inline bool pfg_frame_is_near(const void *address)
{
	char here;

	return (uintptr_t)address - (uintptr_t)&here < 16384;
}

/* No handler can jump out of what lies between these two.  The first returns the old mask. */
uint64_t pfg_signals_block(void);
void pfg_signals_restore(uint64_t mask);

static inline bool pfg_signals_have(uint64_t mask, int signo)
{
	return mask >> (signo - 1) & 1;
}

/*
 * glibc runs such a function if longjmp() or pthread_exit() leaves the frame that holds the buffer.
 * The macros of POSIX cover only the second.  A jump that interrupts the function runs it again.
 */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
			   void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

#endif
