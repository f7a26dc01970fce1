// SPDX-License-Identifier: GPL-2.0
/*
 * PFM_FL_INHERIT: new threads and children add to the count.  The C library's share is unknown
 * but constant, so most tests run a job at two sizes and check the difference.
 */
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/self.h"
#include "../kselftest_harness.h"

#define ROUNDS 2000
#define WORK (ROUNDS * NOPS_LENGTH)
#define YIELDS 20

typedef void job_fn(int fd, __u64 rounds);

static int inheriting_context(void)
{
	const int fd = counting_context(PFM_FL_INHERIT);

	MUST(load_self(fd));
	return fd;
}

static __u64 count_job(job_fn *job, __u64 rounds)
{
	const int fd = inheriting_context();
	__u64 count;

	MUST(pfm_start(fd, NULL));
	job(fd, rounds);
	MUST(pfm_stop(fd));
	count = read_pmd(fd, 0, 0);
	/* A child that is still there holds the file open. */
	MUST(pfm_unload_context(fd));
	close(fd);
	return count;
}

static __u64 growth(job_fn *job)
{
	/* The first run binds the library's symbols. */
	count_job(job, 1);
	return count_job(job, 1 + ROUNDS) - count_job(job, 1);
}

static pid_t spawn(__u64 rounds)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		loop_nops(rounds, NULL);
		_exit(0);
	}
	return child;
}

static void two_children(int fd, __u64 rounds)
{
	const pid_t first = spawn(rounds), second = spawn(rounds);

	loop_nops(rounds, NULL);
	wait_for(first);
	wait_for(second);
}

TEST(children_add_up)
{
	EXPECT_COUNT(3 * WORK, growth(two_children));
}

static void grandchildren(int fd, __u64 rounds)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		two_children(fd, rounds);
		_exit(0);
	}
	wait_for(child);
}

TEST(grandchildren_add_up)
{
	EXPECT_COUNT(3 * WORK, growth(grandchildren));
}

/* The child stops itself, and dies with the test. */
static pid_t spawn_stopped(__u64 rounds_before, __u64 rounds_after)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		loop_nops(rounds_before, NULL);
		kill(getpid(), SIGSTOP);
		loop_nops(rounds_after, NULL);
		_exit(0);
	}
	MUST(or_errno(waitpid(child, NULL, WUNTRACED)));
	return child;
}

static void finish(pid_t child)
{
	kill(child, SIGCONT);
	wait_for(child);
}

static void living_child(int fd, __u64 rounds)
{
	spawn_stopped(rounds, 1);
}

TEST(a_living_child_is_included)
{
	EXPECT_COUNT(WORK, growth(living_child));
}

static void child_across_a_stop(int fd, __u64 rounds)
{
	const pid_t early = spawn_stopped(rounds, 2 * rounds);
	pid_t late;

	MUST(pfm_stop(fd));
	finish(early);
	late = spawn_stopped(4 * rounds, 8 * rounds);
	MUST(pfm_start(fd, NULL));
	finish(late);
}

TEST(stop_and_start_apply_to_children)
{
	EXPECT_COUNT((1 + 8) * WORK, growth(child_across_a_stop));
}

static void child_across_a_reload(int fd, __u64 rounds)
{
	const pid_t child = spawn_stopped(rounds, 2 * rounds);

	MUST(pfm_unload_context(fd));
	MUST(load_self(fd));
	MUST(pfm_start(fd, NULL));
	finish(child);
}

TEST(a_load_starts_a_new_family)
{
	EXPECT_COUNT(WORK, growth(child_across_a_reload));
}

static int yield_and_spin(void *rounds)
{
	struct step yield = { .number = SYS_sched_yield, .spin = *(__u64 *)rounds };

	loop_syscall(YIELDS, &yield);
	return 0;
}

/* pthread_join() would take one of several paths, depending on who finishes first. */
static void two_threads(int fd, __u64 rounds)
{
	static char stack[16384];
	const int flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID;
	pid_t alive = 1;
	struct step join = { SYS_futex, { (long)&alive, FUTEX_WAIT, 1 }, 1 };

	MUST(or_errno(clone(yield_and_spin, stack + sizeof(stack), flags, &rounds, NULL, NULL,
			    &alive)));
	yield_and_spin(&rounds);
	loop_syscall(1, &join);
	if (alive)
		fail("the thread is still running");
}

TEST(two_threads_on_one_cpu)
{
	pin_to_cpu(0);
	EXPECT_COUNT(2 * YIELDS * ROUNDS * SHORT_LENGTH, growth(two_threads));
}

static void check_reads_while_children_run(struct __test_metadata *_metadata)
{
	const int fd = inheriting_context();
	__u64 last = 0, reads = 0;

	ASSERT_EQ(0, pfm_start(fd, NULL));
	for (int i = 0; i < 4; i++)
		spawn(ROUNDS);
	do {
		const __u64 value = read_pmd(fd, 0, 0);

		ASSERT_LT(last, value);
		last = value;
		reads++;
		sched_yield();
	} while (waitpid(-1, NULL, WNOHANG) >= 0);
	last = read_pmd(fd, 0, 0);
	EXPECT_LT(4 * WORK, last);
	/* No child is counted twice, however much this loop itself has added. */
	EXPECT_GT(4 * WORK + WORK / 10 + 200 * reads, last);
}

TEST(reads_rise_while_children_run_and_exit)
{
	check_reads_while_children_run(_metadata);
}

TEST(reads_rise_while_children_share_the_cpu)
{
	pin_to_cpu(0);
	check_reads_while_children_run(_metadata);
}

TEST(descendants_count_on_after_the_target_has_ended)
{
	const int fd = counting_context(PFM_FL_INHERIT);
	struct pfarg_msg msg;
	int orphan_may_go[2];
	__u64 at_end;
	pid_t target;
	char byte;

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	ASSERT_EQ(0, pipe(orphan_may_go));
	target = MUST(or_errno(fork()));
	if (!target) {
		close(orphan_may_go[1]);
		raise(SIGSTOP);
		if (!fork() && !read(orphan_may_go[0], &byte, 1))
			loop_nops(ROUNDS, NULL);
		_exit(0);
	}
	ASSERT_EQ(target, waitpid(target, NULL, WUNTRACED));
	ASSERT_EQ(0, load_on(fd, target));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	finish(target);
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_DESCENDANTS);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(PFM_MSG_END, msg.msg_type);
	at_end = read_pmd(fd, 0, 0);
	close(orphan_may_go[1]);
	ASSERT_EQ(0, wait_for(-1));
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_DESCENDANTS);
	EXPECT_EQ(0, pfm_stop(fd));
	EXPECT_GT(COUNT_SLACK, read_pmd(fd, 0, 0) - at_end - WORK);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(descendants_are_not_flagged_while_the_target_lives)
{
	const int fd = inheriting_context();

	ASSERT_EQ(0, pfm_start(fd, NULL));
	spawn_stopped(1, 1);
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_DESCENDANTS);
}

TEST(a_pmd_write_sets_the_sum)
{
	const int fd = inheriting_context();

	ASSERT_EQ(0, pfm_start(fd, NULL));
	spawn_stopped(ROUNDS, 1);
	ASSERT_EQ(0, pfm_stop(fd));
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 5));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(5 + NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

/* perf swaps the events of a parent and a child that it takes for alike. */
TEST(idle_context_stays_with_its_thread_when_perf_events_are_inherited)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.inherit = 1,
	};
	const int fd = counting_context(0);

	pin_to_cpu(0);
	MUST(load_self(fd));
	MUST(or_errno(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)));
	sleep_ms(50);
	for (int i = 0; i < 5; i++)
		wait_for(spawn(1));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(einval_with_flags_that_contradict_it)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_INHERIT | PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_INHERIT | PFM_FL_NOTIFY_BLOCK));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_INHERIT | PFM_FL_REARM));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_INHERIT | PFM_FL_USER_READ));
}

TEST(einval_with_the_default_format)
{
	const struct pfarg_ctx ctx = { .ctx_flags = PFM_FL_INHERIT };
	const struct pfm_dfl_smpl_arg arg = { .buf_size = 4096 };

	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &arg, sizeof(arg)));
}

TEST(einval_for_an_armed_pmd_without_rings)
{
	const int fd = counting_context(PFM_FL_INHERIT);
	const struct pfarg_pmd notifying = { .reg_flags = PFM_REGFL_OVFL_NOTIFY };

	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, 0, -1000));
	EXPECT_EQ(-EINVAL, pfm_write_pmds(fd, &notifying, 1));
}

TEST(einval_for_another_set)
{
	const struct pfarg_setdesc other = { .set_id = 1 };

	EXPECT_EQ(-EINVAL, pfm_create_evtsets(counting_context(PFM_FL_INHERIT), &other, 1));
}

TEST(ebusy_for_a_new_event_while_loaded)
{
	EXPECT_EQ(-EBUSY, write_pmc(inheriting_context(), 0, 0, selector(BRANCHES, USER)));
}

TEST_HARNESS_MAIN
