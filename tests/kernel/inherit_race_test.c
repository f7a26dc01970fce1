// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_INHERIT against a target that forks or exits during a call. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "lib/race_fixture.h"

#define CHILD_ROUNDS 20000
#define MOST_CHILDREN 8
#define LAST_SET 20

static int twin_context(void)
{
	const int fd = counting_context(PFM_FL_INHERIT);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	return fd;
}

static void spin_until(__u64 time)
{
	while (now(CLOCK_MONOTONIC) < time)
		;
}

TEST_F_TIMEOUT(race, load_fails_or_the_end_comes, RACE_TIMEOUT)
{
	const int fd = twin_context();
	__u64 lead = 0;

	pin_to_cpu(0);
	for (__u64 i = 0; i < with_effort(10); i++) {
		struct worker *worker = worker_create(1);
		struct pfarg_msg msg = {};
		__u64 began = now(CLOCK_MONOTONIC), step;
		int err;

		worker_release(worker, 0);
		spin_until(began + lead);
		err = load_on(fd, worker->pid);
		step = random_below(&self->seed, (now(CLOCK_MONOTONIC) - began) / 2 + 1);
		ASSERT_EQ(0, wait_for(worker->pid));
		munmap(worker, sizeof(*worker));

		/* Steer towards the moment at which the outcome changes. */
		if (err) {
			ASSERT_TRUE(err == -ESRCH || err == -EPERM)
			TH_LOG("the load gave %d", err);
			lead -= step < lead ? step : lead;
			continue;
		}
		lead += step;
		ASSERT_EQ(0, take_message(fd, &msg));
		ASSERT_EQ(PFM_MSG_END, msg.msg_type);
		ASSERT_TRUE(status_of(fd).flags & PFM_STATUS_TARGET_GONE);
		ASSERT_EQ(0, pfm_unload_context(fd));
	}
}

/* A process that forks until it is halted.  Each child waits for the pipe's end, and then spins. */
struct family {
	atomic_bool halted;
	atomic_int children;
	int pipe[2];
	pid_t parent;
};

static void __noreturn be_parent(struct family *family)
{
	char byte;

	close(family->pipe[1]);
	pin_to_cpu(1);
	while (!family->halted && family->children < MOST_CHILDREN) {
		if (!MUST(or_errno(fork()))) {
			MUST(or_errno(read(family->pipe[0], &byte, 1)));
			loop_short(CHILD_ROUNDS, NULL);
			_exit(0);
		}
		family->children++;
	}
	while (wait(NULL) > 0)
		;
	_exit(0);
}

/* Given a context, it loads that on the forking process's parent. */
static struct family *found_family(int fd)
{
	struct family *family = mmap(NULL, sizeof(*family), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	MUST(or_errno((long)family));
	MUST(or_errno(pipe(family->pipe)));
	child = MUST(or_errno(fork()));
	if (!child) {
		if (fd >= 0) {
			MUST(load_self(fd));
			child = MUST(or_errno(fork()));
		}
		if (!child)
			be_parent(family);
		close(family->pipe[1]);
		_exit(wait_for(child));
	}
	family->parent = child;
	while (!family->children)
		sched_yield();
	return family;
}

/* Lets the children spin and exit, and returns their number. */
static int end_family(struct family *family)
{
	int children;

	family->halted = true;
	close(family->pipe[0]);
	close(family->pipe[1]);
	if (wait_for(family->parent))
		fail("the family did not end cleanly");
	children = family->children;
	munmap(family, sizeof(*family));
	return children;
}

static void pause_at_random(__u64 *seed)
{
	spin_until(now(CLOCK_MONOTONIC) + random_below(seed, BIT(16 + random_below(seed, 9))));
}

TEST_F_TIMEOUT(race, a_child_has_all_the_counters_or_none, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (__u64 i = 0; i < with_effort(3); i++) {
		const int fd = twin_context();
		struct family *family = found_family(-1);

		pause_at_random(&self->seed);
		ASSERT_EQ(0, load_on(fd, family->parent));
		ASSERT_EQ(0, pfm_start(fd, NULL));
		end_family(family);
		EXPECT_COUNT(read_pmd(fd, 0, 0), read_pmd(fd, 0, 1));
		close(fd);
	}
}

TEST_F_TIMEOUT(race, a_child_has_all_the_rotating_sets_or_none, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (__u64 i = 0; i < with_effort(3); i++) {
		const int fd = counting_context(PFM_FL_INHERIT | PFM_FL_ROTATE);
		struct family *family;

		/* The empty sets between the two make the load long. */
		for (int set = 1; set <= LAST_SET; set++)
			MUST(create_set(fd, set, 0, 0));
		count_on(fd, LAST_SET, 0, INSTRUCTIONS, USER);
		family = found_family(-1);
		ASSERT_EQ(0, load_on(fd, family->parent));
		ASSERT_EQ(0, pfm_start(fd, NULL));
		end_family(family);
		/* The sets start one after another, but long before the children's loops. */
		EXPECT_EQ(read_pmd(fd, 0, 0) / (SHORT_LENGTH * CHILD_ROUNDS),
			  read_pmd(fd, LAST_SET, 0) / (SHORT_LENGTH * CHILD_ROUNDS));
		close(fd);
	}
}

TEST_F_TIMEOUT(race, a_start_reaches_every_child, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (__u64 i = 0; i < with_effort(3); i++) {
		const int fd = twin_context();
		struct family *family = found_family(fd);
		int children;

		pause_at_random(&self->seed);
		ASSERT_EQ(0, pfm_start(fd, NULL));
		children = end_family(family);
		/* The rest of their code is far shorter than one loop. */
		EXPECT_EQ(children, read_pmd(fd, 0, 0) / (SHORT_LENGTH * CHILD_ROUNDS));
		close(fd);
	}
}

TEST_F_TIMEOUT(race, a_stop_reaches_every_child, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (__u64 i = 0; i < with_effort(3); i++) {
		const int fd = twin_context();
		struct family *family = found_family(fd);
		__u64 count;

		ASSERT_EQ(0, pfm_start(fd, NULL));
		pause_at_random(&self->seed);
		ASSERT_EQ(0, pfm_stop(fd));
		count = read_pmd(fd, 0, 0);
		end_family(family);
		EXPECT_EQ(count, read_pmd(fd, 0, 0));
		close(fd);
	}
}

TEST_HARNESS_MAIN
