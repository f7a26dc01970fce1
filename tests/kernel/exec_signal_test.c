// SPDX-License-Identifier: GPL-2.0
/*
 * Signals that become pending during an execve().  The context's own are discarded.  Any other
 * stays, and so kills the new program, which has no handler.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
/* Copying these keeps the caller in execve() for long. */
#define LONG_ARGUMENTS 12
#define ARGUMENT_SIZE 100000

struct plan {
	int signo; /* for F_SETSIG */
	bool context_signals; /* it is on the second thread, and overflows there */
	bool socket_signals;
	bool process_signals;
};

struct cast {
	struct plan plan;
	int fd, sockets[2];
	char *untouched;
	bool *raised;
};

static bool has_been_read(void *page)
{
	unsigned char resident;

	MUST(or_errno(mincore(page, PAGE, &resident)));
	return resident & 1;
}

/* With the higher priority on the same CPU, this runs while the main thread stands in execve(). */
static void *raise_during_exec(void *data)
{
	const struct sched_param priority = { .sched_priority = 1 };
	const struct cast *cast = data;

	MUST(or_errno(sched_setscheduler(0, SCHED_FIFO, &priority)));
	block_signal(cast->plan.signo ?: SIGIO, true);
	if (cast->plan.context_signals)
		MUST(load_self(cast->fd));
	MUST(or_errno(write(cast->sockets[0], "", 1)));

	while (!has_been_read(cast->untouched))
		usleep(200);
	if (cast->plan.context_signals)
		overflow_once(cast->fd, PERIOD);
	if (cast->plan.socket_signals)
		MUST(or_errno(write(cast->sockets[1], "", 1)));
	if (cast->plan.process_signals)
		MUST(or_errno(kill(getpid(), cast->plan.signo ?: SIGIO)));
	*cast->raised = true;
	pause();
	return NULL;
}

static void __noreturn exec_slowly(struct cast *cast)
{
	char *arguments[LONG_ARGUMENTS + 3] = { "true" };
	static char text[ARGUMENT_SIZE];
	pthread_t thread;
	char ready;

	pin_to_cpu(0);
	cast->fd = notifying_context(0, PERIOD);
	MUST(or_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, cast->sockets)));
	handle_signal(cast->plan.signo ?: SIGIO, tallying_handler);
	request_signal(cast->fd, cast->plan.signo);
	if (!cast->plan.context_signals)
		MUST(load_self(cast->fd));

	/* The kernel copies the last argument first. */
	cast->untouched = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	arguments[LONG_ARGUMENTS + 1] = cast->untouched;
	for (int i = 1; i <= LONG_ARGUMENTS; i++)
		arguments[i] = memset(text, 'x', sizeof(text) - 1);

	MUST(-pthread_create(&thread, NULL, raise_during_exec, cast));
	MUST(or_errno(read(cast->sockets[1], &ready, 1)));
	request_signal(cast->sockets[0], cast->plan.signo);
	execv("/bin/true", arguments);
	fail("cannot exec: %m");
}

/* The signal that killed the new program, or 0. */
static int killed_by(struct plan plan)
{
	struct cast cast = { .plan = plan };
	pid_t child;
	int status;

	cast.raised = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = MUST(or_errno(fork()));
	if (!child)
		exec_slowly(&cast);
	status = wait_for(child);
	if (!*cast.raised)
		fail("the exec came before the signals, and gave %d", status);
	return status ? status - 128 : 0;
}

#define KILLED_BY(...) killed_by((struct plan){ __VA_ARGS__ })

TEST(the_contexts_signal_is_discarded)
{
	EXPECT_EQ(0, KILLED_BY(OVERFLOW_SIGNAL, .context_signals = true));
	EXPECT_EQ(0, KILLED_BY(SIGIO, .context_signals = true));
	EXPECT_EQ(0, KILLED_BY(0, .context_signals = true));
}

TEST(a_sockets_signal_of_the_same_number_stays)
{
	EXPECT_EQ(OVERFLOW_SIGNAL, KILLED_BY(OVERFLOW_SIGNAL, .socket_signals = true));
	EXPECT_EQ(SIGIO, KILLED_BY(SIGIO, .socket_signals = true));
	EXPECT_EQ(SIGIO, KILLED_BY(0, .socket_signals = true));
}

TEST(it_stays_behind_one_of_the_contexts)
{
	EXPECT_EQ(OVERFLOW_SIGNAL,
		  KILLED_BY(OVERFLOW_SIGNAL, .context_signals = true, .socket_signals = true));
}

TEST(so_does_one_from_kill)
{
	EXPECT_EQ(OVERFLOW_SIGNAL,
		  KILLED_BY(OVERFLOW_SIGNAL, .context_signals = true, .process_signals = true));
}

TEST_HARNESS_MAIN
