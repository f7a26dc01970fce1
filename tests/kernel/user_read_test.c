// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_USER_READ: reading through the view and RDPMC. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "lib/self.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define RDPMC_SETTING "/sys/bus/event_source/devices/cpu/rdpmc"
#define ROUNDS 1000
#define PERIOD 10000
#define DISTURBANCES 12
#define SPIN 500
/* More than the reading loop needs with a retry or two, and less than any period here. */
#define MAX_OVERHEAD 900

static const struct pfm_view *view;
static int disturbances;
static pid_t reader;
static sigjmp_buf recovery;

static int viewed_context(__u32 flags)
{
	const int fd = counting_context(PFM_FL_USER_READ | flags);

	view = map_view(fd);
	MUST(load_self(fd));
	return fd;
}

static __u64 read_view(int reg)
{
	__u64 value;

	if (!view_read(view, reg, &value))
		fail("the view says to ask the kernel for PMD%d", reg);
	return value;
}

static void recover(int signo, siginfo_t *info, void *ucontext)
{
	siglongjmp(recovery, 1);
}

static bool rdpmc_faults(void)
{
	handle_signal(SIGSEGV, recover);
	if (sigsetjmp(recovery, 1))
		return true;
	rdpmc(0);
	return false;
}

static void read_into(__u64 rounds, void *value)
{
	loop_nops(rounds, NULL);
	*(__u64 *)value = read_view(0);
}

TEST(a_stopped_value_is_in_the_view)
{
	const int fd = viewed_context(0);

	ASSERT_EQ(0, write_pmd(fd, 0, 0, BIT(50)));
	EXPECT_EQ(BIT(50), read_view(0));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(PFM_VIEW_STOPPED, view->pmds[0].index);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_view(0) - BIT(50));
}

TEST(a_masked_value_is_in_the_view)
{
	const int fd = viewed_context(0);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	ASSERT_EQ(0, arm_pmd(fd, 0, 1, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	loop_nops(ROUNDS, NULL);
	EXPECT_COUNT(PERIOD, read_view(0));
	EXPECT_COUNT(0, read_view(1));
}

TEST(a_running_value_is_exact)
{
	const int fd = viewed_context(0);
	__u64 least[2] = { ~0ULL, ~0ULL }, value;

	/* The least of a few, because a read that is preempted runs twice. */
	for (int i = 0; i < 6; i++) {
		ASSERT_EQ(0, write_pmd(fd, 0, 0, BIT(50)));
		ASSERT_EQ(0, run_counted(fd, read_into, 1 + i % 2 * ROUNDS, &value));
		EXPECT_GT(MAX_OVERHEAD, read_pmd(fd, 0, 0) - value);
		if (least[i % 2] > value)
			least[i % 2] = value;
	}
	EXPECT_COUNT(ROUNDS * NOPS_LENGTH, least[1] - least[0]);
}

TEST(every_counter_agrees_with_the_system_call)
{
	const int fd = viewed_context(0);
	__u64 control = 0;

	for (int reg = 1; reg < pmu()->nr_general; reg++)
		count_on(fd, 0, reg, reg % 2 ? BRANCHES : INSTRUCTIONS, USER);
	for (int reg = PMD_FIXED; reg < PMD_FIXED + pmu()->nr_fixed; reg++) {
		control |= fixed_control(reg, USER);
		ASSERT_EQ(0, write_pmc(fd, 0, PMC_FIXED, control));
		ASSERT_EQ(0, write_pmd(fd, 0, reg, BIT(reg + 20)));
	}
	ASSERT_EQ(0, pfm_start(fd, NULL));
	loop_nops(ROUNDS, NULL);
	for (int i = 0; i < pmu()->nr_general + pmu()->nr_fixed; i++) {
		const int reg = i < pmu()->nr_general ? i : PMD_FIXED + i - pmu()->nr_general;
		const __u64 before = read_view(reg), middle = read_pmd(fd, 0, reg);

		EXPECT_LE(before, middle);
		EXPECT_LE(middle, read_view(reg));
	}
}

/* Reads in a loop while another thread does its worst. */
static void check_smooth(struct __test_metadata *_metadata, int fd, void *(*disturb)(void *))
{
	pthread_t thread;
	__u64 last;

	reader = gettid();
	ASSERT_EQ(0, pthread_create(&thread, NULL, disturb, NULL));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	last = read_view(0);
	do {
		__u64 value;

		loop_short(SPIN, NULL);
		value = read_view(0);
		ASSERT_GT(MAX_OVERHEAD, value - last - SPIN * SHORT_LENGTH)
		TH_LOG("from %llu to %llu", last, value);
		last = value;
	} while (__atomic_load_n(&disturbances, __ATOMIC_RELAXED) < DISTURBANCES);
	ASSERT_EQ(0, pfm_stop(fd));
	EXPECT_GT(MAX_OVERHEAD, read_pmd(fd, 0, 0) - last);
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

static bool pause_and_go_on(void)
{
	usleep(200);
	return __atomic_add_fetch(&disturbances, 1, __ATOMIC_RELAXED) < DISTURBANCES;
}

static void *migrate_reader(void *unused)
{
	while (pause_and_go_on()) {
		cpu_set_t cpus = {};

		CPU_SET(disturbances % 2, &cpus);
		MUST(or_errno(sched_setaffinity(reader, sizeof(cpus), &cpus)));
	}
	return NULL;
}

/* A pinned event for the CPU is placed first, which moves ours to another counter. */
static void *compete_for_counters(void *unused)
{
	while (pause_and_go_on()) {
		const int rival = MUST(perf_open_instructions(-1, 0));

		usleep(200);
		close(rival);
	}
	return NULL;
}

TEST(smooth_under_migration)
{
	check_smooth(_metadata, viewed_context(0), migrate_reader);
}

TEST(smooth_beside_perf)
{
	pin_to_cpu(0);
	check_smooth(_metadata, viewed_context(0), compete_for_counters);
}

TEST(smooth_under_sampling)
{
	const int fd = viewed_context(PFM_FL_REARM | PFM_FL_TOTALS);

	ASSERT_EQ(0, arm_pmd(fd, 0, 0, 10007, PFM_REGFL_OVFL_NOTIFY));
	check_smooth(_metadata, fd, migrate_reader);
	EXPECT_SAMPLES((read_pmd(fd, 0, 0) + 10007) / 10007, view->msg_head);
}

TEST(lost_counters_send_the_reader_to_the_kernel)
{
	struct pfarg_pmd pmd = {};
	__u64 value;
	int fd;

	pin_to_cpu(0);
	fd = viewed_context(0);
	count_on(fd, 0, 0, BRANCHES, USER);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	perf_take_counters(0);
	EXPECT_FALSE(view_read(view, 0, &value));
	EXPECT_EQ(-EBUSY, pfm_read_pmds(fd, &pmd, 1));
	ASSERT_EQ(0, pfm_stop(fd));
	EXPECT_FALSE(view_read(view, 0, &value));
}

TEST(an_unused_pmd_sends_the_reader_to_the_kernel)
{
	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	EXPECT_EQ(PFM_VIEW_SYSCALL, view->pmds[1].index);
}

TEST(several_sets_send_the_reader_to_the_kernel)
{
	const struct pfarg_setdesc other = { .set_id = 1 };
	const int fd = counting_context(PFM_FL_USER_READ);

	ASSERT_EQ(0, pfm_create_evtsets(fd, &other, 1));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	EXPECT_EQ(PFM_VIEW_SYSCALL, map_view(fd)->pmds[0].index);
}

TEST(another_target_sends_the_reader_to_the_kernel)
{
	const int fd = counting_context(PFM_FL_USER_READ);

	ASSERT_EQ(0, load_on(fd, getppid()));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	EXPECT_EQ(PFM_VIEW_SYSCALL, map_view(fd)->pmds[0].index);
}

TEST(the_rdpmc_setting_is_obeyed)
{
	change_setting(RDPMC_SETTING, "0");
	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	EXPECT_EQ(PFM_VIEW_SYSCALL, view->pmds[0].index);
	EXPECT_TRUE(rdpmc_faults());
}

/* As with perf's own page, a running thread learns of it only then. */
TEST(a_new_rdpmc_setting_is_obeyed_from_the_next_switch)
{
	pin_to_cpu(0);
	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	change_setting(RDPMC_SETTING, "0");
	pin_to_cpu(1);
	EXPECT_EQ(PFM_VIEW_SYSCALL, view->pmds[0].index);
}

TEST(rdpmc_is_allowed_only_while_the_view_is_mapped)
{
	const int fd = counting_context(PFM_FL_USER_READ);

	change_setting(RDPMC_SETTING, "1");
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	EXPECT_TRUE(rdpmc_faults());
	view = map_view(fd);
	EXPECT_FALSE(rdpmc_faults());
	ASSERT_EQ(0, munmap((void *)view, getpagesize()));
	EXPECT_TRUE(rdpmc_faults());
}

/* It would add its own counter to its parent's offset. */
TEST(a_child_does_not_inherit_the_view)
{
	pid_t child;

	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	child = MUST(or_errno(fork()));
	if (!child)
		_exit(!msync((void *)view, getpagesize(), MS_ASYNC));
	EXPECT_EQ(0, wait_for(child));
	EXPECT_FALSE(rdpmc_faults());
}

static void let_a_child_use_every_counter(void)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		const int fd = MUST(create_context(0));

		for (int reg = 0; reg < pmu()->nr_general; reg++)
			count_on(fd, 0, reg, BRANCHES, USER);
		_exit(load_self(fd) || run_counted(fd, loop_nops, ROUNDS, NULL));
	}
	if (wait_for(child))
		fail("the child could not count");
}

static void check_no_leftovers(struct __test_metadata *_metadata)
{
	for (int counter = 0; counter < pmu()->nr_general; counter++)
		if (counter != view->pmds[0].index - 1)
			EXPECT_EQ(0, rdpmc(counter));
}

TEST(no_leftovers_of_a_task_that_ran_in_between)
{
	pin_to_cpu(0);
	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	let_a_child_use_every_counter();
	check_no_leftovers(_metadata);
}

TEST(no_leftovers_of_a_task_that_ran_before)
{
	pin_to_cpu(0);
	let_a_child_use_every_counter();
	ASSERT_EQ(0, pfm_start(viewed_context(0), NULL));
	check_no_leftovers(_metadata);
}

TEST(the_view_is_one_read_only_page)
{
	const int fd = viewed_context(0);
	const int page = getpagesize();

	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_WRITE, MAP_SHARED, fd, PFM_VIEW_OFFSET));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET));
	EXPECT_EQ(-EACCES, or_errno(mprotect((void *)view, page, PROT_READ | PROT_WRITE)));
}

TEST(einval_for_a_cpu)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_USER_READ | PFM_FL_SYSTEM_WIDE));
}

TEST(rdpmc_shows_no_other_tasks_counts)
{
	struct worker *worker = worker_create(0);
	const int theirs = MUST(create_context(0)), ours = MUST(create_context(PFM_FL_USER_READ));

	view = map_view(ours);
	pin_to_cpu(0);
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(theirs, 0, reg, BRANCHES, USER);
	count_on(ours, 0, 0, BRANCHES, USER);
	monitor(theirs, worker->pid);
	monitor(ours, gettid());
	worker_run(worker, 1000);
	for (int counter = 0; counter < pmu()->nr_general; counter++) {
		if (counter != view->pmds[0].index - 1)
			EXPECT_EQ(0, rdpmc(counter));
	}
}

TEST_HARNESS_MAIN
