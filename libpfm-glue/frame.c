// SPDX-License-Identifier: MIT
#include "frame.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

/* These would kill the program if they came while blocked. */
#define FAULTS (BIT(SIGSEGV - 1) | BIT(SIGBUS - 1) | BIT(SIGSYS - 1) | BIT(SIGTRAP - 1))

__thread struct pfg_frame pfg_holder __attribute__((tls_model("initial-exec")));

/* The kernel's mask is one word.  glibc's is 16, and other contexts would count their copying. */
static uint64_t change_mask(int how, uint64_t mask)
{
	uint64_t old = 0;

	syscall(SYS_rt_sigprocmask, how, &mask, &old, sizeof(mask));
	return old;
}

uint64_t pfg_signals_block(void)
{
	return change_mask(SIG_BLOCK, ~FAULTS);
}

void pfg_signals_restore(uint64_t mask)
{
	change_mask(SIG_SETMASK, mask);
}

/* Another signal's handler may have interrupted ours, on a stack that can lie anywhere. */
static bool is_on_another_stack(const void *address)
{
	stack_t stack;

	return !sigaltstack(NULL, &stack) && stack.ss_flags & SS_ONSTACK &&
	       (uintptr_t)address - (uintptr_t)stack.ss_sp >= stack.ss_size;
}

bool pfg_frame_was_left(struct pfg_frame frame)
{
	if (!frame.address)
		return true;
	if (frame.signo && !pfg_signals_have(change_mask(SIG_BLOCK, 0), frame.signo))
		return true;
	return (uintptr_t)__builtin_frame_address(0) > (uintptr_t)frame.address &&
	       !is_on_another_stack(frame.address);
}
