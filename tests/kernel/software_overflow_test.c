// SPDX-License-Identifier: GPL-2.0
/* Software events that overflow: messages, signals, samples and set switches.  Needs no PMU. */
#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/pausing.h"
#include "../kselftest_harness.h"

#define PERIOD 10
#define CLOCK_PERIOD (2 * MILLISECOND)

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

/* clang-format off */
FIXTURE(software) {};
/* clang-format on */

FIXTURE_SETUP(software)
{
	prefault();
	pin_to_cpu(0);
	change_setting(PARANOID, "2");
	become_ordinary_user();
}

FIXTURE_TEARDOWN(software)
{
	crew_dismiss();
}

static int armed(int fd, __u64 code, __u64 period, __u32 flags)
{
	MUST(write_event(MUST(fd), software_event(0, PMD_SOFT, code)));
	MUST(arm_pmd(fd, 0, PMD_SOFT, period, flags));
	return fd;
}

/* Loaded on the caller. */
static int notifying(__u32 flags, __u64 code, __u64 period)
{
	const int fd = create_context(PFM_FL_STRICT | flags);

	MUST(load_self(armed(fd, code, period, PFM_REGFL_OVFL_NOTIFY)));
	return fd;
}

static int sampling(__u32 flags, __u64 code, __u64 period)
{
	const struct pfm_ring_arg rings = { .ring_size = ROOMY_RING, .max_frames = 8 };

	return armed(create_ring(PFM_FL_STRICT | PFM_FL_TOTALS | flags, &rings), code, period, 0);
}

TEST_F(software, the_fault_that_ends_the_period_masks_and_has_a_message)
{
	const int fd = notifying(PFM_FL_OVFL_PMD, PFM_SW_PAGE_FAULTS, PERIOD);
	struct pfarg_msg msg;

	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, touch_counted(fd, PERIOD - 1));
		EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
		ASSERT_EQ(0, touch_counted(fd, 1 + round * PERIOD));
		ASSERT_EQ(0, take_message(fd, &msg));
		EXPECT_EQ(PFM_MSG_OVFL, msg.msg_type);
		EXPECT_EQ(BIT(PMD_SOFT), msg.msg_ovfl_pmds[0]);
		EXPECT_EQ(gettid(), msg.msg_ovfl_tid);
		EXPECT_EQ((uintptr_t)loop_touch, msg.msg_ovfl_ip);
		EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
		EXPECT_EQ(0, read_pmd(fd, 0, PMD_SOFT));
		ASSERT_EQ(0, pfm_restart(fd));
		EXPECT_EQ(-PERIOD, read_pmd(fd, 0, PMD_SOFT));
	}
	EXPECT_EQ(2, status_of(fd).overflows);
}

/* perf tells one after the other of the same fault. */
TEST_F(software, the_fault_that_masks_is_in_every_pmd_that_counts_it)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));

	for (int i = 0; i < 3; i++)
		count_event(fd, software_event(0, PMD_SOFT + i, PFM_SW_PAGE_FAULTS));
	count_event(fd, software_event(0, PMD_SOFT + 3, PFM_SW_MINOR_FAULTS));
	ASSERT_EQ(0, arm_pmd(fd, 0, PMD_SOFT + 1, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 2 * PERIOD));
	EXPECT_EQ(PERIOD, read_pmd(fd, 0, PMD_SOFT));
	EXPECT_EQ(PERIOD, read_pmd(fd, 0, PMD_SOFT + 2));
	EXPECT_EQ(PERIOD, read_pmd(fd, 0, PMD_SOFT + 3));
}

TEST_F(software, the_signal_comes_before_the_instruction_is_tried_again)
{
	const int fd = notifying(PFM_FL_OVFL_INDEX, PFM_SW_MINOR_FAULTS, PERIOD);

	record_overflows(fd);
	ASSERT_EQ(0, touch_counted(fd, 5 * PERIOD + 3));
	ASSERT_EQ(5, nr_records);
	for (int i = 0; i < nr_records; i++) {
		EXPECT_EQ(BIT(0), records[i].msg.msg_ovfl_pmds[0]);
		EXPECT_EQ((uintptr_t)loop_touch, records[i].resumes_at);
	}
	EXPECT_EQ(3 - PERIOD, read_pmd(fd, 0, PMD_SOFT));
}

TEST_F(software, rearming_reports_each_period_down_to_one_event)
{
	handle_signal(OVERFLOW_SIGNAL, tallying_handler);
	for (__u64 period = 1; period <= 3; period++) {
		const int fd = notifying(PFM_FL_REARM | PFM_FL_TOTALS, PFM_SW_PAGE_FAULTS, period);

		signal_tally = 0;
		request_signal(fd, OVERFLOW_SIGNAL);
		ASSERT_EQ(0, touch_counted(fd, 61));
		EXPECT_EQ(61 / period, signal_tally);
		EXPECT_EQ(61 / period, map_view(fd)->msg_head);
		EXPECT_EQ(0, status_of(fd).missed_overflows);
		EXPECT_EQ(61 - period, read_pmd(fd, 0, PMD_SOFT));
	}
}

/* The overflow is in the scheduler, on the way into the sleep. */
TEST_F(software, a_signal_for_a_context_switch_cuts_no_sleep_short)
{
	const int fd = notifying(PFM_FL_REARM, PFM_SW_CONTEXT_SWITCHES, 1);
	const struct timespec nap = { .tv_nsec = 5 * MILLISECOND };
	struct step step = { SYS_nanosleep, { (long)&nap }, 1 };

	handle_signal(OVERFLOW_SIGNAL, tallying_handler);
	request_signal(fd, OVERFLOW_SIGNAL);
	for (__u64 i = 1; i <= 5; i++) {
		ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &step));
		EXPECT_EQ(0, step.result);
		EXPECT_LE(i, signal_tally);
	}
}

TEST_F(software, a_clock_masks_once_its_period_is_over)
{
	const int fd = notifying(PFM_FL_TOTALS, PFM_SW_TASK_CLOCK, CLOCK_PERIOD);
	struct pfarg_msg msg;

	for (int i = 1; i <= 3; i++) {
		const __u64 before = read_pmd(fd, 0, PMD_SOFT);

		while (take_message(fd, &msg))
			ASSERT_EQ(0, run_counted(fd, loop_short, 20000, NULL));
		EXPECT_FALSE(is_kernel_address(msg.msg_ovfl_ip));
		EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
		EXPECT_LE(CLOCK_PERIOD, read_pmd(fd, 0, PMD_SOFT) - before);
		EXPECT_EQ(i, status_of(fd).overflows);
		ASSERT_EQ(0, pfm_restart(fd));
	}
}

#define LONGEST_GRACE_MS 100

static int touch_pages(int signo, siginfo_t *info, void *ucontext)
{
	signal_tally++;
	loop_touch(2 * PERIOD, (void *)fresh_pages(2 * PERIOD));
	return pausing.fd;
}

TEST_F(software, a_pause_leaves_the_handlers_faults_out)
{
	const int fd = notifying(PFM_FL_REARM | PFM_FL_PAUSE | PFM_FL_TOTALS, PFM_SW_PAGE_FAULTS,
				 PERIOD);
	const struct pfm_view *view = pause_in_handler(fd, touch_pages);

	ASSERT_EQ(0, view->paused);
	/* After a handler that was slow to come, an overflow would wait for the next signal. */
	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(0, touch_counted(fd, PERIOD + (i ? 0 : 3)));
		sleep_ms(LONGEST_GRACE_MS);
	}
	EXPECT_EQ(5, signal_tally);
	EXPECT_EQ(5, view->msg_head);
	EXPECT_EQ(5, pausing.requests);
	EXPECT_EQ(4 * PERIOD + 3, read_pmd(fd, 0, PMD_SOFT));
}

TEST_F(software, the_target_blocks_at_its_fault)
{
	const int fd = armed(create_context(PFM_FL_STRICT | PFM_FL_NOTIFY_BLOCK | PFM_FL_TOTALS),
			     PFM_SW_PAGE_FAULTS, PERIOD, PFM_REGFL_OVFL_NOTIFY);
	struct member *member = crew_found(1);
	struct act *order = crew_order(member);

	monitor(fd, member->tid);
	order->pages = 3 * PERIOD + 1;
	order->address = fresh_pages(order->pages);
	crew_release(member);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ((uintptr_t)act_touch, await_message(fd).msg_ovfl_ip);
		sleep_ms(2);
		EXPECT_FALSE(crew_rests(member));
		ASSERT_EQ(0, pfm_restart(fd));
	}
	crew_wait(member);
	EXPECT_EQ(2 * PERIOD + 1, read_pmd(fd, 0, PMD_SOFT));
	EXPECT_EQ(0, status_of(fd).broken_blocks);
}

TEST_F(software, the_default_format_has_a_sample_for_each_period)
{
	const int fd = armed(create_default(PFM_FL_STRICT, PAGE), PFM_SW_PAGE_FAULTS, PERIOD, 0);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 7 * PERIOD + 9));
	ASSERT_EQ(7, hdr->hdr_count);
	for (int i = 0; i < 7; i++) {
		EXPECT_EQ(PMD_SOFT, default_entry(hdr, i, 0)->ovfl_pmd);
		EXPECT_EQ(-PERIOD, default_entry(hdr, i, 0)->last_reset_val);
		EXPECT_EQ((uintptr_t)loop_touch, default_entry(hdr, i, 0)->ip);
	}
}

/* A program that does not know of them may have sized its buffer by hdr_min_buf_space. */
TEST_F(software, the_default_format_records_them_only_in_a_strict_context)
{
	struct pfarg_pmd pmd = periodic_pmd(0, PMD_SOFT, PERIOD);
	const int fd = armed(create_default(PFM_FL_STRICT, PAGE), PFM_SW_PAGE_FAULTS, PERIOD, 0);

	pmd.reg_smpl_pmds[0] = BIT(PMD_SOFT + 1);
	count_event(fd, software_event(0, PMD_SOFT + 1, PFM_SW_MAJOR_FAULTS));
	ASSERT_EQ(0, write_pmd(fd, 0, PMD_SOFT + 1, 42));
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 2 * PERIOD));
	EXPECT_EQ(42, *PAYLOAD(default_entry(map_default(fd, PAGE), 1, 1)));
	if (!strcmp(read_text(SYSFS "state"), "ready"))
		EXPECT_EQ(-EINVAL, pfm_write_pmds(armed(create_default(0, PAGE), PFM_SW_PAGE_FAULTS,
							PERIOD, 0),
						  &pmd, 1));
}

TEST_F(software, faults_switch_sets_and_each_counts_in_one)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | PFM_FL_TOTALS));

	for (int set = 0; set < 2; set++) {
		struct pfarg_pmd pmd = periodic_pmd(set, PMD_SOFT, 3 + 4 * set);

		pmd.reg_ovfl_switch_cnt = 1;
		ASSERT_EQ(0, create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
		ASSERT_EQ(0, write_event(fd, software_event(set, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
		ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	}
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 4 * (3 + 7) + 3 + 2));
	EXPECT_EQ(5 * 3, read_pmd(fd, 0, PMD_SOFT) + 3);
	EXPECT_EQ(4 * 7 + 2, read_pmd(fd, 1, PMD_SOFT) + 7);
	EXPECT_EQ(5, set_info(fd, 1).set_runs);
	EXPECT_EQ(0, status_of(fd).throttles);
}

TEST_F(software, the_next_set_does_not_count_the_end_of_the_fault_that_began_it)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	struct pfarg_pmd pmd = periodic_pmd(0, PMD_SOFT, 3);

	pmd.reg_ovfl_switch_cnt = 1;
	ASSERT_EQ(0, create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0));
	ASSERT_EQ(0, create_set(fd, 1, 0, 0));
	ASSERT_EQ(0, write_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	count_event(fd, software_event(1, PMD_SOFT, PFM_SW_MINOR_FAULTS));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 3 + 7));
	EXPECT_EQ(7, read_pmd(fd, 1, PMD_SOFT));
}

/* These overflows come in the scheduler and in a timer's interrupt, where no set can switch. */
TEST_F(software, other_events_switch_sets_and_lose_no_fault)
{
	static const __u64 codes[] = { PFM_SW_TASK_CLOCK, PFM_SW_CONTEXT_SWITCHES,
				       PFM_SW_CPU_MIGRATIONS };
	struct member *member = crew_found(1);

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		const int fd = MUST(create_context(PFM_FL_STRICT));
		__u64 pages = 0;

		for (int set = 0; set < 2; set++) {
			struct pfarg_pmd pmd = periodic_pmd(set, PMD_SOFT, i ? 1 : CLOCK_PERIOD);

			pmd.reg_ovfl_switch_cnt = 1;
			ASSERT_EQ(0, create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
			ASSERT_EQ(0, write_event(fd, software_event(set, PMD_SOFT, codes[i])));
			ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
			count_event(fd, software_event(set, PMD_SOFT + 1, PFM_SW_PAGE_FAULTS));
		}

		monitor(fd, member->tid);
		for (; set_info(fd, 1).set_runs < 4; pages += 50) {
			crew_pin(member, pages / 50 % 2);
			crew_touch(member, 50);
		}
		ASSERT_EQ(0, pfm_unload_context(fd));
		EXPECT_EQ(pages, read_pmd(fd, 0, PMD_SOFT + 1) + read_pmd(fd, 1, PMD_SOFT + 1));
	}
}

/* So many switches that some come while the kernel is counting a fault. */
TEST_F(software, no_fault_falls_between_two_sets)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	__u64 pages = 0;

	for (int set = 0; set < 2; set++) {
		ASSERT_EQ(0, create_set(fd, set, PFM_SETFL_TIME_SWITCH, 200 * MICROSECOND));
		count_event(fd, software_event(set, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	}
	ASSERT_EQ(0, load_self(fd));
	for (; set_info(fd, 1).set_runs < 300; pages += 500)
		ASSERT_EQ(0, touch_counted(fd, 500));
	EXPECT_EQ(pages, read_pmd(fd, 0, PMD_SOFT) + read_pmd(fd, 1, PMD_SOFT));
}

TEST_F(software, timed_sets_share_the_faults)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	__u64 pages = 0;

	for (int set = 0; set < 2; set++) {
		ASSERT_EQ(0, create_set(fd, set, PFM_SETFL_TIME_SWITCH, MILLISECOND));
		count_event(fd, software_event(set, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	}
	ASSERT_EQ(0, load_self(fd));
	for (; set_info(fd, 1).set_runs < 4; pages += 100)
		ASSERT_EQ(0, touch_counted(fd, 100));
	EXPECT_LT(0, read_pmd(fd, 1, PMD_SOFT));
	EXPECT_EQ(pages, read_pmd(fd, 0, PMD_SOFT) + read_pmd(fd, 1, PMD_SOFT));
}

/* clang-format off */
FIXTURE(rings) {};
/* clang-format on */

FIXTURE_VARIANT(rings)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(rings, gated) {};
FIXTURE_VARIANT_ADD(rings, following) { PFM_FL_INHERIT };
/* clang-format on */

FIXTURE_SETUP(rings)
{
	pin_to_cpu(0);
	change_setting(PARANOID, "2");
}

FIXTURE_TEARDOWN(rings)
{
	crew_dismiss();
}

TEST_F(rings, each_period_of_faults_has_its_sample)
{
	struct member *member = crew_found(1);

	for (__u64 period = 1; period <= 7; period += 3) {
		const int fd = sampling(variant->flags, PFM_SW_PAGE_FAULTS, period);
		struct pfm_ring_hdr *hdr = map_rings(fd);

		monitor(fd, member->tid);
		crew_touch(member, 50);
		for (__u64 i = 0; i < 50 / period; i++) {
			const struct pfm_ring_entry *entry = next_sample(hdr);

			ASSERT_NE(NULL, entry);
			EXPECT_EQ(member->tid, entry->tid);
			EXPECT_EQ(PMD_SOFT, entry->ovfl_pmd);
			EXPECT_EQ(period, entry->period);
			EXPECT_EQ((uintptr_t)act_touch, entry->ip);
			ASSERT_EQ(1 + CREW_FRAMES, entry->nr_frames);
			EXPECT_EQ(0, memcmp(crew_frames, PAYLOAD(entry) + 1, sizeof(crew_frames)));
		}
		EXPECT_EQ(0, count_samples(hdr));
		EXPECT_EQ(50 - period, read_pmd(fd, 0, PMD_SOFT));
		ASSERT_EQ(0, pfm_unload_context(fd));
	}
}

/* The member does little but system calls, until the clock has counted so long. */
static __u64 run_for(int fd, __u64 period, __u64 time)
{
	struct member *member = crew_found(1);

	monitor(fd, member->tid);
	crew_keep_busy(member, 0);
	while (read_pmd(fd, 0, PMD_SOFT) + period < time)
		sleep_ms(5);
	crew_halt(member);
	MUST(pfm_stop(fd));
	return read_pmd(fd, 0, PMD_SOFT) + period;
}

TEST_F(rings, a_clock_charges_a_system_call_to_its_caller)
{
	become_ordinary_user();
	for (__u64 code = PFM_SW_CPU_CLOCK; code <= PFM_SW_TASK_CLOCK; code++) {
		const int fd = sampling(variant->flags, code, CLOCK_PERIOD);
		const __u64 periods = run_for(fd, CLOCK_PERIOD, 20 * CLOCK_PERIOD) / CLOCK_PERIOD;
		struct pfm_ring_hdr *hdr = map_rings(fd);
		const struct pfm_ring_entry *entry;
		__u64 samples = 0, in_calls = 0;

		for (; (entry = next_sample(hdr)); samples++) {
			EXPECT_TRUE(is_in_crew_code(entry->ip));
			ASSERT_EQ(1 + CREW_FRAMES, entry->nr_frames);
			EXPECT_EQ(entry->ip, *PAYLOAD(entry));
			in_calls += entry->ip == (uintptr_t)act_return;
		}
		EXPECT_BETWEEN(periods - 1, samples + status_of(fd).missed_overflows, periods + 1);
		EXPECT_LT(samples / 3, in_calls);
	}
}

TEST_F(rings, with_the_kernel_level_it_shows_where_in_the_kernel)
{
	const int fd = sampling(variant->flags, PFM_SW_TASK_CLOCK, CLOCK_PERIOD);
	struct pfarg_event event = software_event(0, PMD_SOFT, PFM_SW_TASK_CLOCK);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 samples = 0, in_kernel = 0;

	event.levels = BOTH_LEVELS;
	ASSERT_EQ(0, write_event(fd, event));
	/* Little over half of the samples fall there, so it takes many to be sure of a third. */
	run_for(fd, CLOCK_PERIOD, 120 * CLOCK_PERIOD);
	for (; (entry = next_sample(hdr)); samples++)
		in_kernel += is_kernel_address(entry->ip);
	EXPECT_LT(samples / 3, in_kernel);
}

TEST_F(rings, switches_and_migrations_show_no_kernel_address)
{
	become_ordinary_user();
	for (__u64 code = PFM_SW_CONTEXT_SWITCHES; code <= PFM_SW_CPU_MIGRATIONS; code++) {
		const int fd = sampling(variant->flags, code, 1);
		struct pfm_ring_hdr *hdr = map_rings(fd);
		struct member *member = crew_found(1);
		const struct pfm_ring_entry *entry;
		__u64 samples = 0;

		monitor(fd, member->tid);
		for (int i = 0; i < 6; i++) {
			crew_pin(member, i % 2);
			crew_run(member, 1);
		}
		sleep_ms(2);
		ASSERT_EQ(0, pfm_stop(fd));
		for (; (entry = next_sample(hdr)); samples++) {
			EXPECT_EQ(member->tid, entry->tid);
			EXPECT_TRUE(is_in_crew_code(entry->ip));
			for (int i = 0; i < entry->nr_frames; i++)
				EXPECT_FALSE(is_kernel_address(PAYLOAD(entry)[i]));
		}
		EXPECT_LE(6, samples);
		EXPECT_EQ(read_pmd(fd, 0, PMD_SOFT) + 1, samples);
	}
}

TEST_F(rings, a_clocks_periods_that_are_too_short_count_as_missed)
{
	const int fd = sampling(variant->flags, PFM_SW_TASK_CLOCK, MICROSECOND);
	struct member *member = crew_found(1);
	struct pfm_status status;
	__u64 periods;

	monitor(fd, member->tid);
	crew_run(member, 200);
	ASSERT_EQ(0, pfm_stop(fd));
	periods = read_pmd(fd, 0, PMD_SOFT) / MICROSECOND + 1;
	status = status_of(fd);
	EXPECT_EQ(status.overflows, count_samples(map_rings(fd)) + status.lost_samples);
	EXPECT_BETWEEN(1, status.overflows, periods / 10 + 1);
	/* The periods since the last interrupt may not be known yet. */
	EXPECT_BETWEEN(periods / 2, status.overflows + status.missed_overflows, periods);
}

TEST_F(rings, a_throttled_clock_counts_no_more_than_the_time)
{
	const __u64 period = 200 * MICROSECOND;
	const int fd = sampling(variant->flags, PFM_SW_TASK_CLOCK, period);
	struct member *member = crew_found(1);
	__u64 time = now(CLOCK_MONOTONIC);

	set_throttle("1000", "100");
	monitor(fd, member->tid);
	crew_keep_busy(member, 1000);
	for (int naps = 0; naps < 200 && status_of(fd).throttles < 8; naps++)
		sleep_ms(4);
	ASSERT_EQ(0, pfm_stop(fd));
	time = now(CLOCK_MONOTONIC) - time;
	EXPECT_LE(8, status_of(fd).throttles);
	EXPECT_BETWEEN(8 * period, read_pmd(fd, 0, PMD_SOFT) + period, time);
}

/* The CPU is idle in between, and the idle task's switches count too. */
TEST(a_cpu_has_a_sample_for_each_fault_and_switch)
{
	struct member *member = crew_found(1);

	pin_to_cpu(0);
	for (int i = 0; i < 4; i++) {
		const __u64 code = i % 2 ? PFM_SW_CONTEXT_SWITCHES : PFM_SW_PAGE_FAULTS;
		const int fd = sampling(PFM_FL_SYSTEM_WIDE | (i / 2 ? PFM_FL_ROTATE : 0), code, 1);
		struct pfm_ring_hdr *hdr = map_rings(fd);
		const struct pfm_ring_entry *entry;
		__u64 samples = 0, of_member = 0;

		monitor(fd, 1);
		for (int job = 0; job < 5; job++) {
			crew_touch(member, 1);
			sleep_ms(1);
		}
		ASSERT_EQ(0, pfm_unload_context(fd));
		for (; (entry = next_sample(hdr)); samples++) {
			EXPECT_EQ(1, entry->cpu);
			EXPECT_FALSE(is_kernel_address(entry->ip));
			of_member += entry->tid == member->tid;
		}
		EXPECT_EQ(read_pmd(fd, 0, PMD_SOFT) + 1, samples);
		EXPECT_BETWEEN(5, of_member, i % 2 ? samples / 2 + 1 : 5);
	}
	crew_dismiss();
}

TEST_HARNESS_MAIN
