// SPDX-License-Identifier: GPL-2.0
/* Counting each software event, against known work and the kernel's own books.  Needs no PMU. */
#include <sys/resource.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define NAPS 7
#define DISK_PAGES 4

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

/* clang-format off */
FIXTURE(own) {};
/* clang-format on */

FIXTURE_VARIANT(own)
{
	__u32 flags;
	bool as_root;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(own, root) { 0, true };
FIXTURE_VARIANT_ADD(own, user) {};
FIXTURE_VARIANT_ADD(own, inheriting) { PFM_FL_INHERIT };
FIXTURE_VARIANT_ADD(own, rotating) { PFM_FL_ROTATE };
/* clang-format on */

/* With real-time priority, the thread leaves its CPU only when it asks to. */
FIXTURE_SETUP(own)
{
	const struct sched_param priority = { .sched_priority = 1 };

	prefault();
	pin_to_cpu(1);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &priority));
	change_setting(PARANOID, "2");
	if (!variant->as_root)
		become_ordinary_user();
}

FIXTURE_TEARDOWN(own)
{
}

/* Each event is on PMD_SOFT plus its code. */
static int all_events(__u32 flags)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | flags));

	for (int code = 0; code <= PFM_SW_MAJOR_FAULTS; code++)
		count_event(fd, software_event(0, PMD_SOFT + code, code));
	return fd;
}

static __u64 count_of(int fd, int code)
{
	return read_pmd(fd, 0, PMD_SOFT + code);
}

struct usage {
	long minor, major, switches;
};

/* Runs the loop counted, and returns what getrusage() makes of it. */
static struct usage run_with_usage(int fd, loop_fn *loop, __u64 rounds, const void *arg)
{
	struct rusage before = {}, after = {};

	MUST(or_errno(getrusage(RUSAGE_THREAD, &before)));
	MUST(run_counted(fd, loop, rounds, (void *)arg));
	MUST(or_errno(getrusage(RUSAGE_THREAD, &after)));
	return (struct usage){
		.minor = after.ru_minflt - before.ru_minflt,
		.major = after.ru_majflt - before.ru_majflt,
		.switches = after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw,
	};
}

static struct step nap_step(void)
{
	static const struct timespec nap = { .tv_nsec = 5 * MILLISECOND };

	return (struct step){ SYS_nanosleep, { (long)&nap }, 1 };
}

TEST_F(own, minor_faults)
{
	const int fd = all_events(variant->flags);

	ASSERT_EQ(0, load_self(fd));
	loop_touch(5, (void *)fresh_pages(5));
	EXPECT_EQ(100, run_with_usage(fd, loop_touch, 100, fresh_pages(100)).minor);
	loop_touch(5, (void *)fresh_pages(5));
	EXPECT_EQ(100, count_of(fd, PFM_SW_PAGE_FAULTS));
	EXPECT_EQ(100, count_of(fd, PFM_SW_MINOR_FAULTS));
	EXPECT_EQ(0, count_of(fd, PFM_SW_MAJOR_FAULTS));
	EXPECT_EQ(0, count_of(fd, PFM_SW_CONTEXT_SWITCHES));
	EXPECT_EQ(0, count_of(fd, PFM_SW_CPU_MIGRATIONS));
}

TEST_F(own, major_faults)
{
	const int fd = all_events(variant->flags),
		  file = MUST(or_errno(open("/bin/cat", O_RDONLY)));
	void *pages = mmap(NULL, DISK_PAGES * PAGE, PROT_READ, MAP_SHARED, file, 0);

	ASSERT_EQ(0, madvise(pages, DISK_PAGES * PAGE, MADV_RANDOM));
	ASSERT_EQ(0, posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(DISK_PAGES, run_with_usage(fd, loop_touch, DISK_PAGES, pages).major);
	EXPECT_EQ(DISK_PAGES, count_of(fd, PFM_SW_MAJOR_FAULTS));
	EXPECT_EQ(DISK_PAGES, count_of(fd, PFM_SW_PAGE_FAULTS));
	EXPECT_EQ(0, count_of(fd, PFM_SW_MINOR_FAULTS));
}

/* They happen in the kernel, where perf would give an ordinary user 0. */
TEST_F(own, context_switches)
{
	const int fd = all_events(variant->flags);
	const struct step nap = nap_step();

	ASSERT_EQ(0, load_self(fd));
	sleep_ms(1);
	EXPECT_EQ(NAPS, run_with_usage(fd, loop_syscall, NAPS, &nap).switches);
	sleep_ms(1);
	EXPECT_EQ(NAPS, count_of(fd, PFM_SW_CONTEXT_SWITCHES));
	EXPECT_EQ(0, count_of(fd, PFM_SW_CPU_MIGRATIONS));
}

TEST_F(own, migrations)
{
	const int fd = all_events(variant->flags);
	struct step steps[6];

	for (int i = 0; i < 6; i += 2)
		migration_steps(steps + i, 1);
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(6, run_with_usage(fd, loop_script, 6, steps).switches);
	pin_to_cpu(0);
	EXPECT_EQ(6, count_of(fd, PFM_SW_CPU_MIGRATIONS));
	EXPECT_EQ(6, count_of(fd, PFM_SW_CONTEXT_SWITCHES));
}

/* Nearly half of the work is in system calls, and the naps are longer than all of it. */
TEST_F(own, clocks_count_the_time_on_a_cpu_at_any_level)
{
	const int fd = all_events(variant->flags);
	struct step call = { .number = SYS_getpid, .spin = 50 };
	__u64 began, spent;

	ASSERT_EQ(0, load_self(fd));
	loop_syscall(2000, &call);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	began = now(CLOCK_THREAD_CPUTIME_ID);
	while (now(CLOCK_THREAD_CPUTIME_ID) - began < 20 * MILLISECOND)
		loop_syscall(200, &call);
	sleep_ms(40);
	spent = now(CLOCK_THREAD_CPUTIME_ID) - began;
	ASSERT_EQ(0, pfm_stop(fd));
	loop_syscall(2000, &call);
	EXPECT_BETWEEN(spent * 95 / 100, count_of(fd, PFM_SW_TASK_CLOCK), spent * 105 / 100);
	EXPECT_BETWEEN(spent * 95 / 100, count_of(fd, PFM_SW_CPU_CLOCK), spent * 105 / 100);
	EXPECT_BETWEEN(spent * 95 / 100, set_info(fd, 0).set_act_duration, spent * 105 / 100);
}

TEST_F(own, counts_go_on_from_the_value_written_and_across_loads)
{
	const int fd = software_context(variant->flags, PFM_SW_PAGE_FAULTS);

	ASSERT_EQ(0, write_pmd(fd, 0, PMD_SOFT, BIT(48) - 1));
	for (int i = 1; i <= 3; i++) {
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, touch_counted(fd, 10));
		/* Long enough for a stopped context to let go of its events. */
		sleep_ms(i == 2 ? 25 : 0);
		ASSERT_EQ(0, touch_counted(fd, 10));
		ASSERT_EQ(0, pfm_unload_context(fd));
		EXPECT_EQ(BIT(48) - 1 + 20 * i, read_pmd(fd, 0, PMD_SOFT));
	}
}

TEST_F(own, the_kernels_faults_need_the_permission)
{
	struct pfarg_event event = software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS);

	event.levels = BOTH_LEVELS;
	EXPECT_EQ(variant->as_root ? 0 : -EACCES,
		  write_event(MUST(create_context(PFM_FL_STRICT | variant->flags)), event));
}

TEST(faults_count_by_level_and_switches_at_any)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	struct step steps[4] = { nap_step() };

	prefault();
	for (int levels = 1; levels <= BOTH_LEVELS; levels++) {
		struct pfarg_event faults = software_event(0, PMD_SOFT + levels,
							   PFM_SW_PAGE_FAULTS);
		struct pfarg_event switches = software_event(0, PMD_SOFT + 4 + levels,
							     PFM_SW_CONTEXT_SWITCHES);

		faults.levels = levels;
		switches.levels = levels;
		count_event(fd, faults);
		count_event(fd, switches);
		/* The kernel reads an empty path from there. */
		steps[levels] = (struct step){ SYS_chdir, { (long)fresh_pages(1) }, 1 };
	}
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_script, 4, steps));
	ASSERT_EQ(0, touch_counted(fd, 20));
	EXPECT_EQ(20, read_pmd(fd, 0, PMD_SOFT + PFM_LEVEL_USER));
	EXPECT_EQ(3, read_pmd(fd, 0, PMD_SOFT + PFM_LEVEL_KERNEL));
	EXPECT_EQ(23, read_pmd(fd, 0, PMD_SOFT + BOTH_LEVELS));
	EXPECT_LE(1, read_pmd(fd, 0, PMD_SOFT + 5));
	EXPECT_EQ(read_pmd(fd, 0, PMD_SOFT + 5), read_pmd(fd, 0, PMD_SOFT + 6));
	EXPECT_EQ(read_pmd(fd, 0, PMD_SOFT + 5), read_pmd(fd, 0, PMD_SOFT + 7));
}

TEST(the_view_sends_a_reader_to_the_kernel_while_it_counts)
{
	const int fd = software_context(PFM_FL_USER_READ, PFM_SW_PAGE_FAULTS);
	const struct pfm_view *view = map_view(fd);
	__u64 value;

	prefault();
	monitor(fd, gettid());
	loop_touch(10, (void *)fresh_pages(10));
	EXPECT_FALSE(view_read(view, PMD_SOFT, &value));
	EXPECT_EQ(10, read_pmd(fd, 0, PMD_SOFT));
	ASSERT_EQ(0, pfm_stop(fd));
	ASSERT_TRUE(view_read(view, PMD_SOFT, &value));
	EXPECT_EQ(10, value);
}

TEST(another_thread_is_counted_alone_and_its_family_with_inherit)
{
	struct member *first = crew_found(1), *thread, *child;
	const int gated = all_events(0), family = all_events(PFM_FL_INHERIT);

	pin_to_cpu(0);
	monitor(gated, first->tid);
	monitor(family, first->tid);
	thread = crew_spawn(first, NEW_THREAD);
	child = crew_spawn(first, NEW_FORK);
	crew_touch(first, 10);
	crew_touch(thread, 200);
	crew_touch(child, 3000);
	crew_pin(thread, 0);
	crew_exit(thread);
	EXPECT_EQ(10, count_of(gated, PFM_SW_PAGE_FAULTS));
	EXPECT_EQ(0, count_of(gated, PFM_SW_CPU_MIGRATIONS));
	EXPECT_EQ(3210 + FORK_FAULTS, count_of(family, PFM_SW_PAGE_FAULTS));
	EXPECT_EQ(1, count_of(family, PFM_SW_CPU_MIGRATIONS));
	crew_dismiss();
}

TEST(a_cpu_counts_what_runs_there_and_its_clock_the_idle_time_too)
{
	const int fds[] = { all_events(PFM_FL_SYSTEM_WIDE),
			    all_events(PFM_FL_SYSTEM_WIDE | PFM_FL_ROTATE) };
	struct member *member;

	pin_to_cpu(0);
	member = crew_found(1);
	await_quiet();
	for (int i = 0; i < 2; i++) {
		__u64 outer = now(CLOCK_MONOTONIC), inner;

		monitor(fds[i], 1);
		inner = now(CLOCK_MONOTONIC);
		crew_touch(member, 40);
		loop_touch(7, (void *)fresh_pages(7));
		sleep_ms(10);
		inner = now(CLOCK_MONOTONIC) - inner;
		ASSERT_EQ(0, pfm_stop(fds[i]));
		outer = now(CLOCK_MONOTONIC) - outer;
		EXPECT_EQ(40, count_of(fds[i], PFM_SW_PAGE_FAULTS));
		EXPECT_LE(2, count_of(fds[i], PFM_SW_CONTEXT_SWITCHES));
		EXPECT_BETWEEN(inner * 99 / 100, count_of(fds[i], PFM_SW_CPU_CLOCK),
			       outer * 101 / 100);
	}
	crew_dismiss();
}

TEST_HARNESS_MAIN
