// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary user's worst, with perf's throttle at its defaults.  A bystander on the same CPU
 * must get its share, the target must die when killed, and every event must be accounted for.
 */
#include <sys/prctl.h>

#include "lib/accounts.h"
#include "lib/events.h"
#include "lib/racing.h"
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define BYSTANDER_ROUNDS 30000
/* Eight of the longest period.  On a busy CPU, the worker's turn can end within one. */
#define LEAST_PROGRESS JOB_PROGRESS(800)
/* Half of the CPU would be fair, but for the time slices at either end. */
#define WORST_SHARE 4
#define QUEUE_LENGTH 8
#define MAX_SETS 4096
/* Seconds.  In the soak a flood is unthrottled, and has a small part of a slow CPU. */
#define FLOOD_TIMEOUT (machine_is_shared() ? 600 : TEST_TIMEOUT_DEFAULT)

/* PMD0 floods, and reads as a total.  PMD1 counts user instructions, and never interrupts. */
FIXTURE(flood)
{
	__u64 began;
	int kmsg;
};

FIXTURE_VARIANT(flood)
{
	__u64 period;
	bool traced;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(flood, 1) { .period = 1 };
FIXTURE_VARIANT_ADD(flood, 2) { .period = 2 };
FIXTURE_VARIANT_ADD(flood, 100) { .period = 100 };
FIXTURE_VARIANT_ADD(flood, traced) { .period = 2, .traced = true };
/* clang-format on */

static void become_flooder(const char *cpu_time_percent)
{
	/* Other tests want every interrupt. */
	if (!machine_is_shared())
		set_throttle("100000", cpu_time_percent);
	change_setting(PARANOID, "1");
	become_ordinary_user();
	pin_to_cpu(0);
}

FIXTURE_SETUP(flood)
{
	self->kmsg = kmsg_open();
	self->began = now(CLOCK_MONOTONIC);
	change_setting(SYSFS "debug", variant->traced ? "3" : "0");
	become_flooder("25");
}

FIXTURE_TEARDOWN(flood)
{
	const __u64 lines = kmsg_count(self->kmsg, "perfmon: overflow: tid");
	const __u64 elapsed = now(CLOCK_MONOTONIC) - self->began;
	const __u64 interval = read_number(SYSCTL "printk_ratelimit") * SECOND;

	if (interval)
		EXPECT_GE((elapsed / interval + 2) * read_number(SYSCTL "printk_ratelimit_burst"),
			  lines);
}

static void expect_a_share_of_the_cpu(struct __test_metadata *_metadata)
{
	const __u64 work = NOPS_LENGTH * BYSTANDER_ROUNDS;
	__u64 spent = -cpu_instructions();

	loop_nops(BYSTANDER_ROUNDS, NULL);
	spent += cpu_instructions();
	if (pmu_is_emulated() && !machine_is_shared()) {
		TH_LOG("the bystander has %llu%% of the CPU", 100 * work / spent);
		EXPECT_GT(WORST_SHARE * work, spent);
	}
}

static void expect_death(struct __test_metadata *_metadata, pid_t target)
{
	ASSERT_EQ(0, kill(target, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, wait_for(target));
}

/* Returns the instructions that the worker has run. */
static __u64 flood_worker(struct __test_metadata *_metadata, int fd, struct worker **worker)
{
	*worker = worker_create(0);
	monitor(fd, (*worker)->pid);
	worker_release(*worker, FOREVER);
	do
		worker_await_progress(*worker);
	while (worker_progress(*worker) < LEAST_PROGRESS);
	expect_a_share_of_the_cpu(_metadata);
	return JOB_INSTRUCTIONS(worker_halt(*worker));
}

static void kill_in_mid_flood(struct __test_metadata *_metadata, struct worker *worker)
{
	worker_release(worker, FOREVER);
	worker_await_progress(worker);
	expect_death(_metadata, worker->pid);
}

static int program(int fd, enum level level, __u64 period, __u32 flags)
{
	count_on(fd, 0, 0, INSTRUCTIONS, level);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, period, flags));
	return fd;
}

static int flooded_rings(enum level level, __u64 period)
{
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_frames = 16 };

	return program(MUST(create_ring(PFM_FL_TOTALS, &arg)), level, period, 0);
}

/* Each period that PMD0 counted was reported or is owned up to.  Returns its count. */
static __u64 expect_every_period(struct __test_metadata *_metadata, int fd, __u64 period)
{
	const struct pfm_status status = status_of(fd);
	const __u64 counted = read_pmd(fd, 0, 0) + period;

	EXPECT_LT(0, status.overflows);
	EXPECT_EQ(counted / period, status.overflows + status.missed_overflows);
	return counted;
}

static void expect_whole_or_marked_short(struct __test_metadata *_metadata, int fd, __u64 truth,
					 __u64 counted)
{
	if (!status_of(fd).throttles || counted > truth)
		EXPECT_COUNT(truth, counted);
}

static void expect_every_sample(struct __test_metadata *_metadata, int fd)
{
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_status status = status_of(fd);

	EXPECT_EQ(status.overflows, ring_drain(hdr, 0) + status.lost_samples);
	EXPECT_EQ(status.lost_samples, hdr->rings[0].lost);
}

TEST_F_TIMEOUT(flood, into_rings_that_nobody_reads, FLOOD_TIMEOUT)
{
	const int fd = flooded_rings(USER, variant->period);
	struct worker *worker;
	const __u64 truth = flood_worker(_metadata, fd, &worker);

	EXPECT_COUNT(truth, read_pmd(fd, 0, 1));
	expect_whole_or_marked_short(_metadata, fd, truth, read_pmd(fd, 0, 0) + variant->period);
	kill_in_mid_flood(_metadata, worker);
	expect_every_period(_metadata, fd, variant->period);
	expect_every_sample(_metadata, fd);
}

/* Here the interrupts themselves overflow the counter. */
TEST_F_TIMEOUT(flood, of_kernel_events, FLOOD_TIMEOUT)
{
	const int fd = flooded_rings(USER_AND_KERNEL, variant->period);
	struct worker *worker;
	const __u64 truth = flood_worker(_metadata, fd, &worker);

	EXPECT_COUNT(truth, read_pmd(fd, 0, 1));
	kill_in_mid_flood(_metadata, worker);
	expect_every_period(_metadata, fd, variant->period);
	expect_every_sample(_metadata, fd);
}

TEST_F_TIMEOUT(flood, of_kernel_events_in_a_context_that_follows, FLOOD_TIMEOUT)
{
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_frames = 16 };
	const int fd = program(MUST(create_ring(PFM_FL_INHERIT, &arg)), USER_AND_KERNEL,
			       variant->period, 0);
	struct worker *worker;
	const __u64 truth = flood_worker(_metadata, fd, &worker);

	expect_whole_or_marked_short(_metadata, fd, truth, read_pmd(fd, 0, 1));
	kill_in_mid_flood(_metadata, worker);
	expect_every_sample(_metadata, fd);
}

/* The period is in ns here. */
TEST_F_TIMEOUT(flood, of_a_clocks_samples, FLOOD_TIMEOUT)
{
	const int fd = flooded_rings(USER, BIT(40));
	struct worker *worker;
	__u64 truth;

	MUST(write_event(fd, software_event(0, PMD_SOFT, PFM_SW_TASK_CLOCK)));
	MUST(arm_pmd(fd, 0, PMD_SOFT, variant->period, 0));
	truth = flood_worker(_metadata, fd, &worker);
	EXPECT_COUNT(truth, read_pmd(fd, 0, 1));
	kill_in_mid_flood(_metadata, worker);
	EXPECT_LT(0, status_of(fd).missed_overflows);
	expect_every_sample(_metadata, fd);
}

TEST_F_TIMEOUT(flood, into_a_buffer_that_nobody_restarts, FLOOD_TIMEOUT)
{
	const int fd = program(MUST(create_default(PFM_FL_TOTALS, PAGE)), USER, variant->period,
			       PFM_REGFL_OVFL_NOTIFY);
	struct worker *worker;

	flood_worker(_metadata, fd, &worker);
	while (status_of(fd).state != PFM_STATE_MASKED)
		worker_run(worker, 1000);
	kill_in_mid_flood(_metadata, worker);
	EXPECT_LT(0, status_of(fd).time_masked);
	EXPECT_EQ(status_of(fd).overflows, map_default(fd, PAGE)->hdr_count);
	expect_whole_or_marked_short(_metadata, fd, read_pmd(fd, 0, 1),
				     expect_every_period(_metadata, fd, variant->period));
}

TEST_F_TIMEOUT(flood, of_set_switches, FLOOD_TIMEOUT)
{
	const int fd = MUST(create_context(0));
	struct worker *worker;
	__u64 truth;

	add_overflow_set(fd, 0, variant->period);
	add_overflow_set(fd, 1, variant->period);
	truth = flood_worker(_metadata, fd, &worker);
	expect_whole_or_marked_short(_metadata, fd, truth, read_pmd(fd, 0, 1) + read_pmd(fd, 1, 1));
	EXPECT_LT(1, set_info(fd, 1).set_runs);
	kill_in_mid_flood(_metadata, worker);
}

/* The handler's own instructions overflow the counter, so the program may never run again. */
static void flood_own_handler(struct __test_metadata *_metadata, int fd,
			      void (*handler)(int, siginfo_t *, void *))
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		handle_signal(SIGRTMIN, handler);
		request_signal(fd, SIGRTMIN);
		MUST(load_self(fd));
		_exit(-run_counted(fd, loop_nops, UINT64_MAX, NULL));
	}
	while (status_of(fd).overflows <= QUEUE_LENGTH)
		sleep_ms(1);
	expect_a_share_of_the_cpu(_metadata);
	expect_death(_metadata, child);
}

static int restart_unread(int signo, siginfo_t *info, void *ucontext)
{
	return info->si_fd;
}

TEST_F_TIMEOUT(flood, into_a_queue_that_nobody_reads, FLOOD_TIMEOUT)
{
	const int fd = program(MUST(create_context(PFM_FL_TOTALS)), USER, variant->period,
			       PFM_REGFL_OVFL_NOTIFY);
	struct pfm_status status;

	restart_hook = restart_unread;
	flood_own_handler(_metadata, fd, restarting_handler);
	status = status_of(fd);
	EXPECT_EQ(QUEUE_LENGTH, status.unread_messages);
	EXPECT_EQ(status.overflows, QUEUE_LENGTH + status.lost_messages);
	expect_whole_or_marked_short(_metadata, fd, read_pmd(fd, 0, 1),
				     read_pmd(fd, 0, 0) + variant->period);
}

TEST_F_TIMEOUT(flood, of_signals_that_need_no_restart, FLOOD_TIMEOUT)
{
	const int fd = program(MUST(create_context(PFM_FL_TOTALS | PFM_FL_REARM)), USER,
			       variant->period, PFM_REGFL_OVFL_NOTIFY);

	flood_own_handler(_metadata, fd, tallying_handler);
	expect_whole_or_marked_short(_metadata, fd, read_pmd(fd, 0, 1),
				     expect_every_period(_metadata, fd, variant->period));
}

/*
 * Each switch brings on the next.  perf lowers its rate only if NMIs are slow, as they are in the
 * emulator, so that is turned off here.
 */
TEST(set_switches_by_kernel_events)
{
	struct worker *worker;
	__u64 truth;
	int fd;

	become_flooder("100");
	/* The limit on their number would be reached in the end if no CPU kept jiffies going. */
	worker_release(worker_create(1), FOREVER);
	fd = MUST(create_context(0));
	for (int set = 0; set < 2; set++) {
		struct pfarg_pmd pmd = periodic_pmd(set, 0, 2);

		add_overflow_set(fd, set, 2);
		count_on(fd, set, 0, INSTRUCTIONS, USER_AND_KERNEL);
		for (int reg = 2; reg < pmu()->nr_general; reg++)
			count_on(fd, set, reg, BRANCHES, USER);
		pmd.reg_ovfl_switch_cnt = 1;
		MUST(pfm_write_pmds(fd, &pmd, 1));
	}
	truth = flood_worker(_metadata, fd, &worker);
	EXPECT_GE(truth + COUNT_SLACK, read_pmd(fd, 0, 1) + read_pmd(fd, 1, 1));
	EXPECT_LT(0, status_of(fd).throttles);
	EXPECT_LT(1, set_info(fd, 1).set_runs);
	kill_in_mid_flood(_metadata, worker);
}

FIXTURE(timeouts)
{
	int fd;
};

FIXTURE_VARIANT(timeouts)
{
	int nr_sets;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(timeouts, two_sets) { .nr_sets = 2 };
FIXTURE_VARIANT_ADD(timeouts, most_sets) { .nr_sets = MAX_SETS };
/* clang-format on */

FIXTURE_SETUP(timeouts)
{
	become_flooder("25");
	self->fd = MUST(create_context(0));
	for (int set = 0; set < variant->nr_sets; set++)
		add_timed_set(self->fd, set, 1);
}

FIXTURE_TEARDOWN(timeouts)
{
}

/* The most sets take an emulated debug kernel half a minute. */
TEST_F_TIMEOUT(timeouts, of_a_nanosecond, 300)
{
	struct worker *worker;
	const __u64 truth = flood_worker(_metadata, self->fd, &worker);
	__u64 counted = 0;

	for (int set = 0; set < variant->nr_sets; set++)
		counted += read_pmd(self->fd, set, 0);
	EXPECT_COUNT(truth, counted);
	EXPECT_LT(0, set_info(self->fd, 1).set_runs);
	kill_in_mid_flood(_metadata, worker);
}

/* Limits that each context keeps must not add up to the whole CPU. */
static void flood_by_many(struct __test_metadata *_metadata, int contexts, __u32 set_flags)
{
	struct worker *worker = worker_create(0);
	int fds[PLACES];

	for (int i = 0; i < contexts; i++) {
		fds[i] = MUST(create_context(PFM_FL_STRICT));
		for (int set = 0; set < 2; set++) {
			struct pfarg_pmd pmd = periodic_pmd(set, PMD_SOFT, 10 * MICROSECOND);

			pmd.reg_ovfl_switch_cnt = 1;
			MUST(create_set(fds[i], set, set_flags, 100 * MICROSECOND));
			count_event(fds[i], software_event(set, PMD_SOFT, PFM_SW_TASK_CLOCK));
			if (set_flags == PFM_SETFL_OVFL_SWITCH)
				MUST(pfm_write_pmds(fds[i], &pmd, 1));
		}
		monitor(fds[i], worker->pid);
	}
	worker_release(worker, FOREVER);
	while (worker_progress(worker) < LEAST_PROGRESS || set_info(fds[0], 1).set_runs < 3)
		worker_await_progress(worker);
	expect_a_share_of_the_cpu(_metadata);
	worker_await_progress(worker);
	expect_death(_metadata, worker->pid);
	for (int i = 0; i < contexts; i++)
		close(fds[i]);
}

TEST(set_switches_in_many_contexts)
{
	become_flooder("25");
	flood_by_many(_metadata, 3, PFM_SETFL_OVFL_SWITCH);
	flood_by_many(_metadata, PLACES, PFM_SETFL_OVFL_SWITCH);
	flood_by_many(_metadata, PLACES, PFM_SETFL_TIME_SWITCH);
}

TEST_HARNESS_MAIN
