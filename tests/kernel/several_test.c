// SPDX-License-Identifier: GPL-2.0
/* Several contexts on one thread or CPU: each behaves as if it were alone. */
#include "lib/following.h"
#include "lib/pausing.h"
#include "lib/racing.h"
#include "lib/crew_fixture.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define PERIOD 10000

/* As many count branches as there are counters, and all count faults. */
static void fill_places(int fds[PLACES], __u32 flags, pid_t target)
{
	for (int i = 0; i < PLACES; i++) {
		fds[i] = software_context(flags, PFM_SW_PAGE_FAULTS);
		if (i < pmu()->nr_general)
			count_on(fds[i], 0, 0, BRANCHES, USER);
		MUST(load_on(fds[i], target));
	}
}

/* They start one after another, and then all end in that order. */
static void check_stretches(struct __test_metadata *_metadata, struct member *member, __u32 flags,
			    int refusal)
{
	const pid_t target = flags & PFM_FL_SYSTEM_WIDE ? 1 : member->tid;
	const int extra = software_context(flags, PFM_SW_PAGE_FAULTS);
	int fds[PLACES];

	fill_places(fds, flags, target);
	EXPECT_EQ(-refusal, load_on(extra, target));
	EXPECT_NE(NULL, strstr(status_of(extra).refusal, "16"));
	EXPECT_EQ(0, load_on(software_context(flags | PFM_FL_ROTATE, PFM_SW_TASK_CLOCK), target));
	EXPECT_EQ(PLACES + 1,
		  read_number(flags ? SYSFS "sys_sessions_count" : SYSFS "task_sessions_count"));

	await_quiet();
	for (int i = 0; i < PLACES; i++) {
		ASSERT_EQ(0, pfm_start(fds[i], NULL));
		crew_touch(member, 1);
	}
	for (int i = 0; i < PLACES; i++) {
		crew_touch(member, 10);
		ASSERT_EQ(0, pfm_unload_context(fds[i]));
	}
	for (int i = 0; i < PLACES; i++) {
		const __u64 pages = PLACES - i + 10 * (i + 1);

		EXPECT_EQ(pages, read_pmd(fds[i], 0, PMD_SOFT));
		if (i < pmu()->nr_general)
			EXPECT_COUNT((PLACES + 1) * ORDER_BRANCHES(0) + pages,
				     read_pmd(fds[i], 0, 0));
	}
	EXPECT_EQ(0, load_on(extra, target));
}

TEST_F(crew, sixteen_count_on_a_thread_and_the_next_is_told_the_limit)
{
	check_stretches(_metadata, self->first, 0, EEXIST);
}

TEST_F(crew, so_it_is_on_a_cpu)
{
	check_stretches(_metadata, self->first, PFM_FL_SYSTEM_WIDE, EBUSY);
}

TEST_F(crew, the_exit_ends_them_all)
{
	int fds[PLACES];

	fill_places(fds, 0, self->first->tid);
	for (int i = 0; i < PLACES; i += 2)
		ASSERT_EQ(0, pfm_start(fds[i], NULL));
	crew_touch(self->first, 5);
	crew_exit(self->first);
	for (int i = 0; i < PLACES; i++) {
		EXPECT_EQ(PFM_MSG_END, await_message(fds[i]).msg_type);
		EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fds[i]).state);
		EXPECT_EQ(0, status_of(fds[i]).unread_messages);
		EXPECT_EQ(i % 2 ? 0 : 5, read_pmd(fds[i], 0, PMD_SOFT));
	}
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
}

TEST_F(crew, a_cpu_that_goes_offline_unloads_them_all)
{
	int fds[PLACES];

	fill_places(fds, PFM_FL_SYSTEM_WIDE, 1);
	await_quiet();
	for (int i = 0; i < PLACES; i += 2)
		ASSERT_EQ(0, pfm_start(fds[i], NULL));
	crew_touch(self->first, 5);
	change_setting(CPU1_ONLINE, "0");
	MUST(write_text(CPU1_ONLINE, "1"));
	for (int i = 0; i < PLACES; i++) {
		EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fds[i]).state);
		EXPECT_EQ(!(i % 2), status_of(fds[i]).cpu_offlines);
		EXPECT_EQ(i % 2 ? 0 : 5, read_pmd(fds[i], 0, PMD_SOFT));
	}
	take_places(1, PFM_FL_SYSTEM_WIDE, PLACES);
}

TEST(they_all_count_across_an_exec_which_ends_the_signals_of_each)
{
	const int fds[] = { counting_context(0), counting_context(0) };
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		for (int i = 0; i < 2; i++) {
			request_signal(fds[i], OVERFLOW_SIGNAL);
			MUST(load_self(fds[i]));
		}
		MUST(pfm_start(fds[0], NULL));
		MUST(pfm_start(fds[1], NULL));
		exec_spinner(1000);
	}
	ASSERT_EQ(0, wait_for(child));
	EXPECT_LT(1000 * NOPS_LENGTH, read_pmd(fds[1], 0, 0));
	EXPECT_GT(COUNT_SLACK, read_pmd(fds[0], 0, 0) - read_pmd(fds[1], 0, 0));
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(status_of(fds[i]).flags & PFM_STATUS_SIGNALS_ENDED);
}

TEST_F(crew, one_is_masked_while_another_samples_on)
{
	const int masking = notifying_context(0, PERIOD);
	const int sampling = ring_context(PFM_FL_TOTALS, SMALLEST_RING, 0, PERIOD);
	struct pfarg_msg msg;

	monitor(masking, self->first->tid);
	monitor(sampling, self->first->tid);
	crew_run(self->first, 5 * PERIOD);
	EXPECT_EQ(0, take_message(masking, &msg));
	EXPECT_EQ(-EAGAIN, take_message(sampling, &msg));
	EXPECT_EQ(1, status_of(masking).overflows);
	EXPECT_COUNT(0, read_pmd(masking, 0, 0));
	EXPECT_SAMPLES(10, count_samples(map_rings(sampling)));
	EXPECT_COUNT(ORDER_INSTRUCTIONS(5 * PERIOD) - PERIOD, read_pmd(sampling, 0, 0));
	EXPECT_EQ(0, status_of(sampling).time_masked);
}

/* Every third overflow of the first falls on the same instruction as one of the second. */
TEST_F(crew, the_target_blocks_until_each_has_had_its_restart)
{
	const __u32 flags = PFM_FL_NOTIFY_BLOCK | PFM_FL_TOTALS;
	const int often = notifying_context(flags, PERIOD);
	const int seldom = notifying_context(flags, 3 * PERIOD);
	const __u64 spin = 3 * PERIOD + PERIOD / 4;

	if (!pmu_is_exact())
		SKIP(return, "with skid, no two overflows are sure to fall together");

	forbid_preemption(self->first->tid);
	monitor(often, self->first->tid);
	monitor(seldom, self->first->tid);
	crew_order(self->first)->spin = spin;
	crew_release(self->first);
	for (int i = 1; i <= 6; i++) {
		await_message(often);
		if (i % 3 == 0)
			await_message(seldom);
		ASSERT_EQ(0, pfm_restart(often));
		if (i % 3)
			continue;
		sleep_ms(3);
		EXPECT_COUNT((i - 1) * PERIOD, read_pmd(often, 0, 0));
		ASSERT_EQ(0, pfm_restart(seldom));
	}
	crew_wait(self->first);
	EXPECT_COUNT(ORDER_INSTRUCTIONS(spin) - PERIOD, read_pmd(often, 0, 0));
	EXPECT_COUNT(ORDER_INSTRUCTIONS(spin) - 3 * PERIOD, read_pmd(seldom, 0, 0));
	EXPECT_EQ(0, status_of(often).broken_blocks + status_of(seldom).broken_blocks);
}

TEST_F(crew, each_switches_its_own_sets)
{
	const __u64 total = ORDER_INSTRUCTIONS(6 * PERIOD + 100);
	int fds[2];

	forbid_preemption(self->first->tid);
	for (int i = 0; i < 2; i++) {
		fds[i] = MUST(create_context(PFM_FL_TOTALS));
		for (int set = 0; set < 2; set++) {
			add_overflow_set(fds[i], set, (2 + i) * PERIOD);
			/* That leaves a counter for the other context. */
			MUST(write_pmc(fds[i], set, 1, 0));
		}
		monitor(fds[i], self->first->tid);
	}
	crew_run(self->first, 6 * PERIOD + 100);
	for (int i = 0; i < 2; i++) {
		EXPECT_SAMPLES(3 - i, set_info(fds[i], 1).set_runs);
		EXPECT_COUNT(total, read_pmd(fds[i], 0, 0) + read_pmd(fds[i], 1, 0) +
					    2 * (2 + i) * PERIOD);
	}
}

static __u64 signals_of[2];

static void tally_by_signal(int signo, siginfo_t *info, void *ucontext)
{
	signals_of[signo - OVERFLOW_SIGNAL]++;
}

TEST(each_has_its_own_signal_and_view)
{
	const struct pfm_view *views[2];
	int fds[2];

	for (int i = 0; i < 2; i++) {
		fds[i] = notifying_context(PFM_FL_REARM | PFM_FL_TOTALS | PFM_FL_USER_READ,
					   (2 + i) * PERIOD);
		views[i] = map_view(fds[i]);
		handle_signal(OVERFLOW_SIGNAL + i, tally_by_signal);
		request_signal(fds[i], OVERFLOW_SIGNAL + i);
		MUST(load_self(fds[i]));
	}
	ASSERT_EQ(0, pfm_start(fds[0], NULL));
	ASSERT_EQ(0, run_counted(fds[1], loop_short, 13 * PERIOD / SHORT_LENGTH, NULL));
	ASSERT_EQ(0, pfm_stop(fds[0]));
	for (int i = 0; i < 2; i++) {
		__u64 value;

		EXPECT_EQ(13 / (2 + i), signals_of[i]);
		EXPECT_EQ(signals_of[i], views[i]->msg_head);
		ASSERT_TRUE(view_read(views[i], 0, &value));
		EXPECT_EQ(read_pmd(fds[i], 0, 0), value);
	}
}

/* Another's start and stop can move a running event to another counter. */
TEST(a_view_stays_right_while_others_come_and_go)
{
	const int fd = counting_context(PFM_FL_USER_READ);
	const struct pfm_view *view = map_view(fd);

	monitor(fd, gettid());
	for (int i = 0; i < 4; i++) {
		const int other = counting_context(PFM_FL_USER_READ);
		const struct pfm_view *its_view = map_view(other);

		monitor(other, gettid());
		for (int step = 0; step < 2; step++) {
			const __u64 before = read_pmd(fd, 0, 0);
			__u64 value;

			ASSERT_TRUE(view_read(view, 0, &value));
			EXPECT_BETWEEN(before, value, read_pmd(fd, 0, 0));
			if (!step) {
				munmap((void *)its_view, PAGE);
				close(other);
			}
		}
	}
}

static int work_in_handler(int signo, siginfo_t *info, void *ucontext)
{
	signal_tally++;
	loop_nops(1000, NULL);
	return pausing.fd;
}

TEST(a_pause_concerns_only_its_own_context)
{
	const int pausing_one = notifying_context(PFM_FL_REARM | PFM_FL_PAUSE | PFM_FL_TOTALS,
						  PERIOD);
	const int other = counting_context(0);
	const __u64 work = NOPS_INSTRUCTIONS(550);

	pause_in_handler(pausing_one, work_in_handler);
	MUST(load_self(pausing_one));
	monitor(other, gettid());
	ASSERT_EQ(0, run_counted(pausing_one, loop_nops, 550, NULL));
	EXPECT_EQ(5, signal_tally);
	EXPECT_COUNT(work + PAUSE_INSTRUCTIONS + 5 * RESTART_INSTRUCTIONS,
		     read_pmd(pausing_one, 0, 0) + PERIOD);
	EXPECT_LT(work + 5 * 1000 * NOPS_LENGTH, read_pmd(other, 0, 0));
}

static int greedy_context(__u32 flags)
{
	const int fd = MUST(create_context(flags));

	fill_counters(fd, 0);
	return fd;
}

/* The member is running, so that the kernel knows at once. */
static void check_equals(struct __test_metadata *_metadata, struct member *member, __u32 flags,
			 bool own)
{
	const pid_t target = flags & PFM_FL_SYSTEM_WIDE ? 1 : member->tid;
	const int first = greedy_context(flags), second = greedy_context(flags);
	const int third = greedy_context(flags);
	__u64 branches;

	ASSERT_EQ(0, own ? crew_load(member, second) : load_on(second, target));
	ASSERT_EQ(0, own ? crew_load(member, first) : load_on(first, target));
	await_quiet();
	ASSERT_EQ(0, pfm_start(first, NULL));
	if (own) {
		EXPECT_EQ(-EBUSY, crew_call(member, pfm_number(PFM_CALL_START), second, 0, 0));
		EXPECT_EQ(-EBUSY, crew_load(member, third));
		branches = 2 * ORDER_BRANCHES(0);
	} else {
		crew_keep_busy(member, 1000);
		EXPECT_EQ(-EBUSY, pfm_start(second, NULL));
		EXPECT_EQ(-EBUSY, load_on(third, target));
		branches = 2 * ACT_BRANCHES + crew_halt(member) * (ACT_BRANCHES + 1000);
	}
	EXPECT_STRNE("", status_of(second).refusal);
	EXPECT_COUNT(branches, read_pmd(first, 0, 0));

	ASSERT_EQ(0, pfm_stop(first));
	ASSERT_EQ(0, pfm_start(second, NULL));
	crew_run(member, 500);
	EXPECT_COUNT(ORDER_BRANCHES(500), read_pmd(second, 0, 0));
	EXPECT_COUNT(branches, read_pmd(first, 0, 0));
	EXPECT_EQ(0, status_of(first).time_yielded + status_of(second).time_yielded);
}

TEST_F(crew, of_two_observers_that_do_not_fit_the_first_is_served)
{
	check_equals(_metadata, self->first, 0, false);
}

TEST_F(crew, so_it_is_with_two_of_the_threads_own)
{
	check_equals(_metadata, self->first, 0, true);
}

TEST_F(crew, and_with_two_on_a_cpu)
{
	check_equals(_metadata, self->first, PFM_FL_SYSTEM_WIDE, false);
}

/* On a thread that sleeps, the kernel cannot know before it runs. */
TEST_F(crew, a_latecomer_on_a_sleeping_thread_never_gives_a_short_count)
{
	const int late = greedy_context(0), early = greedy_context(0);
	struct pfarg_pmd pmd = {};
	int err;

	ASSERT_EQ(0, load_on(late, self->first->tid));
	monitor(early, self->first->tid);
	crew_run(self->first, 100);
	err = pfm_start(late, NULL);
	crew_run(self->first, 200);
	EXPECT_EQ(-EBUSY, err ?: pfm_read_pmds(late, &pmd, 1));
	EXPECT_COUNT(ORDER_BRANCHES(100) + ORDER_BRANCHES(200), read_pmd(early, 0, 0));
}

TEST_HARNESS_MAIN
