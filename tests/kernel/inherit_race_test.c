// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_INHERIT against a family that forks, execs, exits or loses its CPU during a call. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "lib/crew.h"
#include "lib/sampling.h"
#include "lib/race_fixture.h"

#define CHILD_ROUNDS 20000
#define MOST_CHILDREN 8
#define LAST_SET 200
#define HEIR_ROUNDS 5000
#define LIFE_SPIN 2000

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

/* A child on CPU 1, which exits at the time that is later put into *@due. */
static pid_t fork_mortal(atomic_ullong *due)
{
	pid_t child;

	*due = 0;
	child = MUST(or_errno(fork()));
	if (!child) {
		pin_to_cpu(1);
		*due = UINT64_MAX;
		while (now(CLOCK_MONOTONIC) < *due)
			;
		_exit(0);
	}
	while (!*due)
		usleep(100);
	return child;
}

TEST_F_TIMEOUT(race, load_fails_or_the_end_comes, RACE_TIMEOUT)
{
	atomic_ullong *due = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
				  -1, 0);
	struct rounds rounds = plan_rounds(10);
	const int fd = twin_context();
	__s64 lead = 0; /* of the exit over the load */
	int last = 0;

	pin_to_cpu(0);
	while (next_round(&rounds)) {
		const pid_t child = fork_mortal(due);
		const __u64 began = now(CLOCK_MONOTONIC);
		struct pfarg_msg msg = {};
		__u64 step;
		int err;

		*due = began + (lead < 0 ? -lead : 0);
		spin_until(began + (lead < 0 ? 0 : lead));
		err = load_on(fd, child);
		ASSERT_EQ(0, wait_for(child));
		step = random_below(&self->seed, (now(CLOCK_MONOTONIC) - began) / 2 + 1);

		/* Steer towards the moment at which the outcome changes, and count crossings. */
		rounds.met += rounds.begun > 1 && !err != !last;
		last = err;
		if (err) {
			ASSERT_TRUE(err == -ESRCH || err == -EPERM)
			TH_LOG("the load gave %d", err);
			lead -= step;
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

/* The parent does nothing but fork until it has them all, so a call made now meets a fork. */
static bool is_forking(const struct family *family)
{
	return family->children < MOST_CHILDREN - 1;
}

TEST_F_TIMEOUT(race, a_child_has_all_the_counters_or_none, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (struct rounds rounds = plan_rounds(3); next_round(&rounds);) {
		const int fd = twin_context();
		struct family *family = found_family(-1);

		spin_at_random(&self->seed, 24);
		rounds.met += is_forking(family);
		ASSERT_EQ(0, load_on(fd, family->parent));
		ASSERT_EQ(0, pfm_start(fd, NULL));
		end_family(family);
		EXPECT_SAME_COUNT(read_pmd(fd, 0, 0), read_pmd(fd, 0, 1));
		close(fd);
	}
}

TEST_F_TIMEOUT(race, a_child_has_all_the_rotating_sets_or_none, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (struct rounds rounds = plan_rounds(3); next_round(&rounds);) {
		const int fd = counting_context(PFM_FL_INHERIT | PFM_FL_ROTATE);
		struct family *family;
		int before;

		/* With the empty sets between the two, the load takes as long as several forks. */
		for (int set = 1; set <= LAST_SET; set++)
			MUST(create_set(fd, set, 0, 0));
		count_on(fd, LAST_SET, 0, INSTRUCTIONS, USER);
		family = found_family(-1);
		before = family->children;
		ASSERT_EQ(0, load_on(fd, family->parent));
		/* Two more mean that a whole fork lay within the load. */
		rounds.met += family->children >= before + 2;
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
	for (struct rounds rounds = plan_rounds(3); next_round(&rounds);) {
		const int fd = twin_context();
		struct family *family = found_family(fd);
		int children;

		spin_at_random(&self->seed, 24);
		rounds.met += is_forking(family);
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
	for (struct rounds rounds = plan_rounds(3); next_round(&rounds);) {
		const int fd = twin_context();
		struct family *family = found_family(fd);
		__u64 count;

		ASSERT_EQ(0, pfm_start(fd, NULL));
		spin_at_random(&self->seed, 24);
		rounds.met += is_forking(family);
		ASSERT_EQ(0, pfm_stop(fd));
		count = read_pmd(fd, 0, 0);
		end_family(family);
		EXPECT_EQ(count, read_pmd(fd, 0, 0));
		close(fd);
	}
}

/* A child of the target, which execs and then spins once its input has ended. */
struct heir {
	atomic_bool ready, released;
	int input[2], old_image[2];
	pid_t target;
};

static void *exec_when_released(void *data)
{
	struct heir *heir = data;

	heir->ready = true;
	while (!heir->released)
		;
	exec_waiting_spinner(HEIR_ROUNDS, heir->input[0]);
}

/* If @by_thread, the exec also kills the leader and takes its id. */
static void found_heir(struct heir *heir, int fd, bool by_thread)
{
	pthread_t thread;
	pid_t child;

	*heir = (struct heir){};
	MUST(or_errno(pipe(heir->input)));
	MUST(or_errno(pipe2(heir->old_image, O_CLOEXEC | O_NONBLOCK)));
	child = MUST(or_errno(fork()));
	if (!child) {
		close(heir->input[1]);
		pin_to_cpu(1);
		MUST(load_self(fd));
		child = MUST(or_errno(fork()));
		if (child) {
			close(heir->old_image[1]);
			_exit(wait_for(child));
		}
		if (!by_thread)
			exec_when_released(heir);
		MUST(-pthread_create(&thread, NULL, exec_when_released, heir));
		for (;;)
			pause();
	}
	heir->target = child;
	close(heir->old_image[1]);
	while (!heir->ready)
		usleep(100);
}

static bool has_execed(const struct heir *heir)
{
	char byte;

	return !read(heir->old_image[0], &byte, 1);
}

static void end_heir(struct heir *heir)
{
	close(heir->input[1]);
	if (wait_for(heir->target))
		fail("the heir did not end cleanly");
	close(heir->input[0]);
	close(heir->old_image[0]);
}

/* The exec has to leave the new program with all its counters, and as the last call left them. */
TEST_F_TIMEOUT(race, calls_reach_a_descendant_that_execs, RACE_TIMEOUT)
{
	struct heir *heir = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
				 0);
	struct rounds rounds = plan_rounds(6);

	pin_to_cpu(0);
	for (__u64 i = self->seed; next_round(&rounds); i++) {
		const int fd = twin_context();
		const bool counts = i % 3 == 0;
		__u64 before[2];

		found_heir(heir, fd, i % 2);
		ASSERT_EQ(0, pfm_start(fd, NULL));
		heir->released = true;
		spin_at_random(&self->seed, 21);
		rounds.met += !has_execed(heir);
		if (i % 3 == 2) {
			ASSERT_EQ(0, pfm_unload_context(fd));
		} else {
			do {
				ASSERT_EQ(0, counts ? pfm_stop(fd) : pfm_start(fd, NULL));
				ASSERT_EQ(0, counts ? pfm_start(fd, NULL) : pfm_stop(fd));
			} while (!has_execed(heir));
		}

		for (int reg = 0; reg < 2; reg++)
			before[reg] = read_pmd(fd, 0, reg);
		end_heir(heir);
		for (int reg = 0; reg < 2; reg++) {
			const __u64 growth = read_pmd(fd, 0, reg) - before[reg];

			/* The rest of the program is far shorter than its loop. */
			EXPECT_EQ(counts, counts ? growth / (NOPS_LENGTH * HEIR_ROUNDS) : growth);
		}
		EXPECT_EQ(0, status_of(fd).privileged_execs);
		close(fd);
	}
}

static void *unplug(void *data)
{
	atomic_bool *done = data;

	plug_last_cpu(false);
	*done = true;
	return NULL;
}

/* Threads are born on the dying CPU, and perf swaps their events as they take turns there. */
TEST_F_TIMEOUT(race, a_family_loses_nothing_with_its_cpu, RACE_TIMEOUT)
{
	pin_to_cpu(0);
	for (struct rounds rounds = plan_rounds(2); next_round(&rounds);) {
		const int fd = twin_context();
		struct member *founder, *spinner;
		atomic_bool done = false;
		__u64 expected, births;
		pthread_t thread;

		plug_last_cpu(true);
		founder = crew_found(last_cpu());
		ASSERT_EQ(0, load_on(fd, founder->tid));
		spinner = crew_spawn(founder, NEW_THREAD);
		ASSERT_EQ(0, pfm_start(fd, NULL));
		crew_keep_busy(spinner, LIFE_SPIN);
		crew_breed(founder, NEW_THREAD | CLONE_VFORK, new_life(LIFE_SPIN), UINT64_MAX);

		births = crew_repeats(founder);
		MUST(-pthread_create(&thread, NULL, unplug, &done));
		for (__u64 last = 0; !done; usleep(200)) {
			const __u64 count = read_pmd(fd, 0, 0);

			ASSERT_LE(last, count);
			last = count;
		}
		MUST(-pthread_join(thread, NULL));
		rounds.met += crew_repeats(founder) != births;

		expected = TURNS_INSTRUCTIONS(crew_halt(spinner), LIFE_SPIN);
		births = crew_halt(founder);
		expected += TURNS_INSTRUCTIONS(births, 0) + births * LIFE_INSTRUCTIONS(LIFE_SPIN);
		await_threads(founder->pid, 2);
		EXPECT_COUNT(expected, read_pmd(fd, 0, 0));
		EXPECT_COUNT(expected, read_pmd(fd, 0, 1));
		EXPECT_EQ(0, status_of(fd).cpu_offlines + status_of(fd).time_without_counters);
		close(fd);
		crew_dismiss();
	}
	plug_last_cpu(true);
}

TEST_HARNESS_MAIN
