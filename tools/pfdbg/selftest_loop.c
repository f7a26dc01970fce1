// SPDX-License-Identifier: MIT
/* The known work: a loop of two instructions, of which one is a branch, or page faults. */
#include <sys/mman.h>

#include "selftest.h"

/* The loop reports its own bounds, which no compiler's choices can then upset. */
static uintptr_t loop_begin, loop_end;

__attribute__((noinline)) void run_loop(uint64_t rounds)
{
	__asm__ volatile("lea 1f(%%rip), %1\n"
			 "lea 2f(%%rip), %2\n"
			 "1: dec %0\n"
			 "jnz 1b\n"
			 "2:"
			 : "+r"(rounds), "=&r"(loop_begin), "=&r"(loop_end)
			 :
			 : "cc", "memory");
}

void run_work(const struct loop_event *event)
{
	static _Alignas(4096) volatile char page[4096];

	if (!event->is_software) {
		run_loop(event->rounds);
		return;
	}
	for (uint64_t round = 0; round < event->rounds; round++) {
		madvise((void *)page, sizeof(page), MADV_DONTNEED);
		page[0] = 1;
	}
}

/* Once the loop has run. */
bool is_in_loop(uint64_t address)
{
	return address >= loop_begin && address < loop_end;
}
