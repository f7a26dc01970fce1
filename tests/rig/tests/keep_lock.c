// SPDX-License-Identifier: MIT
/*
 * Makes lockdep report: LKDTM's SPINLOCKUP returns to user space with a spinlock held.
 *
 * Preemption then stays off, so that a page fault kills the process and its exit can spin for
 * ever.  Only a call of the scheduler repairs that, and it has to come before either.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

static void __attribute__((noinline)) write_and_yield(const char *path)
{
	static const char fault[] = "SPINLOCKUP";
	const int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, fault, sizeof(fault) - 1) < 0 || sched_yield())
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: keep_lock LKDTM-FILE");
	/* A rehearsal takes the page faults. */
	write_and_yield("/dev/null");
	write_and_yield(argv[1]);
	return 0;
}
