// SPDX-License-Identifier: GPL-2.0
/* A pause, or perf's rotation of sets, against an unload, a close and the target's end. */
#include <pthread.h>
#include <stdatomic.h>

#include "lib/family.h"
#include "lib/pausing.h"
#include "lib/sampling.h"
#include "lib/race_fixture.h"

#define PERIOD 2000

enum ending {
	UNLOAD,
	CLOSE,
	EXIT,
	NR_ENDINGS
};

static atomic_bool exit_in_handler, halted;
static atomic_uint handlers;

static int note_handler(int signo, siginfo_t *info, void *ucontext)
{
	handlers++;
	if (exit_in_handler)
		syscall(SYS_exit, 0);
	return pausing.fd;
}

static void *monitor_self(void *unused)
{
	pin_to_cpu(1);
	MUST(or_errno(fcntl(pausing.fd, F_SETOWN, gettid())));
	monitor(pausing.fd, gettid());
	while (!halted)
		loop_nops(10, NULL);
	return NULL;
}

TEST_F_TIMEOUT(race, a_pause_ends_with_its_session, RACE_TIMEOUT)
{
	struct rounds rounds = plan_rounds(NR_ENDINGS * 12);

	pin_to_cpu(0);
	for (__u64 i = 0; next_round(&rounds); i++) {
		const int fd = notifying_context(PFM_FL_PAUSE | PFM_FL_REARM | PFM_FL_TOTALS,
						 PERIOD);
		const struct pfm_view *view = pause_in_handler(fd, note_handler);
		const enum ending ending = i % NR_ENDINGS;
		unsigned int before;
		bool paused;
		pthread_t thread;

		count_on(fd, 0, 1, INSTRUCTIONS, USER);
		handlers = 0;
		halted = false;
		exit_in_handler = false;
		MUST(-pthread_create(&thread, NULL, monitor_self, NULL));
		while (!handlers)
			usleep(100);
		spin_at_random(&self->seed, 23);

		/* Left to chance, few endings fall into a pause. */
		do {
			before = handlers;
			paused = __atomic_load_n(&view->paused, __ATOMIC_RELAXED);
		} while (i % 2 && !paused);
		if (ending == UNLOAD)
			MUST(pfm_unload_context(fd));
		else if (ending == CLOSE)
			close(fd);
		/* An exit is always in a handler, so it would prove nothing. */
		rounds.met += ending != EXIT && (paused || handlers != before);
		exit_in_handler = ending == EXIT;
		halted = ending != EXIT;
		MUST(-pthread_join(thread, NULL));

		EXPECT_EQ(0, view->paused);
		if (ending != CLOSE) {
			EXPECT_SAME_COUNT(read_pmd(fd, 0, 1), read_pmd(fd, 0, 0) + PERIOD);
			EXPECT_SAMPLES(read_pmd(fd, 0, 1) / PERIOD, view->msg_head + view->missed);
			close(fd);
		}
		munmap((void *)view, PAGE);
	}
}

static __u64 sum_of_sets(int fd, int reg)
{
	return read_pmd(fd, 0, reg) + read_pmd(fd, 1, reg);
}

/* Two sets that cannot count at once. */
static int rotating_context(__u32 flags)
{
	const int fd = MUST(create_context(PFM_FL_ROTATE | flags));

	MUST(create_set(fd, 1, 0, 0));
	for (int set = 0; set < 2; set++)
		for (int reg = 0; reg < pmu()->nr_general; reg++)
			count_on(fd, set, reg, BRANCHES, USER);
	return fd;
}

TEST_F_TIMEOUT(race, rotation_ends_with_its_session, RACE_TIMEOUT)
{
	struct rounds rounds = plan_rounds(NR_ENDINGS * 8);

	pin_to_cpu(0);
	for (__u64 i = 0; next_round(&rounds); i++) {
		const int fd = rotating_context(i % 2 ? PFM_FL_INHERIT : 0);
		const enum ending ending = i % NR_ENDINGS;
		struct worker *worker;
		__u64 sum = 0;
		__u32 before;

		if (i % 2) {
			found_workers(fd, &worker, 1, 1);
		} else {
			worker = worker_create(1);
			ASSERT_EQ(0, load_on(fd, worker->pid));
		}
		ASSERT_EQ(0, pfm_start(fd, NULL));
		worker_release(worker, FOREVER);
		worker_await_progress(worker);
		spin_at_random(&self->seed, 23);

		before = worker_progress(worker);
		if (ending == CLOSE) {
			ASSERT_EQ(0, close(fd));
		} else {
			if (ending == EXIT)
				kill(worker->pid, SIGKILL);
			ASSERT_EQ(0, pfm_unload_context(fd));
			sum = sum_of_sets(fd, 0);
		}
		rounds.met += worker_progress(worker) != before;
		kill(worker->pid, SIGKILL);
		ASSERT_EQ(128 + SIGKILL, wait_for(worker->pid));

		if (ending != CLOSE) {
			if (pmu_is_exact())
				EXPECT_GE(JOB_BRANCHES(worker_progress(worker)), sum);
			EXPECT_SAME_COUNT(sum, sum_of_sets(fd, 1));
			EXPECT_EQ(0, status_of(fd).privileged_execs);
			close(fd);
		}
		munmap(worker, sizeof(*worker));
	}
}

TEST_HARNESS_MAIN
