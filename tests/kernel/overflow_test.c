// SPDX-License-Identifier: GPL-2.0
/* The overflow protocol: message, mask, restart and reset. */
#include <sched.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define ROUNDS 2000
#define TOTAL NOPS_INSTRUCTIONS(ROUNDS)
#define QUEUE_LENGTH 8

/* PMD0 notifies after each period, and PMD1 counts the same event. */
static int loaded_context(__u32 flags, __u64 period)
{
	const int fd = notifying_context(flags | PFM_FL_OVFL_PMD, period);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	return fd;
}

static struct pfarg_pmd notifying_pmd(void)
{
	return (struct pfarg_pmd){
		.reg_flags = PFM_REGFL_OVFL_NOTIFY,
		.reg_value = -PERIOD,
		.reg_long_reset = -PERIOD,
	};
}

static int count_signal(int signo, siginfo_t *info, void *ucontext)
{
	signal_tally++;
	return info->si_fd;
}

static void restart_without_reading(int fd)
{
	restart_hook = count_signal;
	handle_signal(OVERFLOW_SIGNAL, restarting_handler);
	request_signal(fd, OVERFLOW_SIGNAL);
}

TEST(message_fields)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_msg msg;

	pin_to_cpu(1);
	msg = overflow_once(fd, PERIOD);
	EXPECT_EQ(PFM_MSG_OVFL, msg.msg_type);
	EXPECT_EQ(getpid(), msg.msg_ovfl_pid);
	EXPECT_EQ(gettid(), msg.msg_ovfl_tid);
	EXPECT_EQ(1, msg.msg_ovfl_cpu);
	EXPECT_EQ(0, msg.msg_active_set);
	EXPECT_ADDRESS(nops_address(PERIOD), msg.msg_ovfl_ip);
	for (int word = 0; word < PFM_PMD_BV; word++)
		EXPECT_EQ(word ? 0 : BIT(0), msg.msg_ovfl_pmds[word]);
	EXPECT_EQ(BIT(0), set_info(fd, 0).set_ovfl_pmds[0]);
}

TEST(every_period_is_reported_at_its_address)
{
	const int fd = loaded_context(0, PERIOD);
	__u64 counted;

	record_overflows(fd);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected_records(TOTAL, PERIOD), nr_records);
	for (int i = 0; i < nr_records; i++)
		EXPECT_ADDRESS(nops_address(record_position(i, PERIOD)),
			       records[i].msg.msg_ovfl_ip);
	counted = TOTAL + nr_records * RESTART_INSTRUCTIONS;
	EXPECT_COUNT(counted, read_pmd(fd, 0, 1));
	/* A long reset drops the skid. */
	EXPECT_NEAR(counted, read_pmd(fd, 0, 0) + (nr_records + 1) * PERIOD, nr_records * MAX_SKID);
}

TEST(every_counter_can_notify)
{
	for (int i = 0; i < pmu()->nr_general + pmu()->nr_fixed; i++) {
		const int reg = i < pmu()->nr_general ? i : PMD_FIXED + i - pmu()->nr_general;
		const int fd = MUST(create_context(PFM_FL_OVFL_PMD)), step = EMULATED_STEP(reg);

		if (reg < PMD_FIXED)
			count_on(fd, 0, reg, INSTRUCTIONS, USER);
		else
			ASSERT_EQ(0, write_pmc(fd, 0, PMC_FIXED, fixed_control(reg, USER)));
		ASSERT_EQ(0, arm_pmd(fd, 0, reg, PERIOD, PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, load_self(fd));
		EXPECT_EQ(BIT(reg), overflow_once(fd, 10 * PERIOD).msg_ovfl_pmds[0]);
		/* Slots come several at a time, and so can step past zero. */
		EXPECT_NEAR((step - PERIOD % step) % step, read_pmd(fd, 0, reg),
			    step * COUNT_SLACK);
		close(fd);
	}
}

TEST(no_overflow_is_lost_in_migration)
{
	const int fd = loaded_context(0, PERIOD);
	struct step steps[20];

	for (int i = 0; i < ARRAY_SIZE(steps); i += 2)
		migration_steps(&steps[i], 3333);
	record_overflows(fd);
	ASSERT_EQ(0, run_counted(fd, loop_script, ARRAY_SIZE(steps), steps));
	EXPECT_SAMPLES(expected_records(step_instructions(20, 3333), PERIOD), nr_records);
}

TEST(a_period_spans_stops)
{
	const int fd = loaded_context(0, PERIOD);

	for (int i = 0; i < 9; i++) {
		ASSERT_EQ(0, run_counted(fd, loop_nops, 10, NULL));
		/* The hardware may wrap meanwhile, which must not count. */
		loop_nops(300, NULL);
	}
	ASSERT_EQ(0, status_of(fd).overflows);
	EXPECT_ADDRESS(nops_address(PERIOD - 9 * NOPS_INSTRUCTIONS(10)),
		       overflow_once(fd, PERIOD).msg_ovfl_ip);
}

TEST(a_period_of_one_notifies)
{
	const int fd = loaded_context(0, 1);

	EXPECT_EQ(BIT(0), overflow_once(fd, 1).msg_ovfl_pmds[0]);
	EXPECT_EQ(read_pmd(fd, 0, 1) - 1, read_pmd(fd, 0, 0));
}

TEST(a_period_beyond_the_hardware_width_is_not_cut)
{
	const int fd = loaded_context(0, PERIOD);

	for (int bit = 31; bit < 64; bit++) {
		ASSERT_EQ(0, arm_pmd(fd, 0, 0, BIT(bit) + 100, PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, run_counted(fd, loop_nops, 10, NULL));
		EXPECT_COUNT(NOPS_INSTRUCTIONS(10), read_pmd(fd, 0, 0) + BIT(bit) + 100);
	}
	EXPECT_EQ(0, status_of(fd).overflows);
}

TEST(masking_freezes_every_counter)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = {};

	overflow_once(fd, TOTAL);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
	ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_COUNT(0, pmd.reg_value);
	if (pmu_is_emulated())
		EXPECT_EQ(pmu_is_exact(), pmd.reg_value == 0);
	EXPECT_EQ(-PERIOD, pmd.reg_last_reset_val);
	EXPECT_COUNT(PERIOD, read_pmd(fd, 0, 1));
}

TEST(restart_loads_the_long_reset_once)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();

	pmd.reg_long_reset = -33333;
	pmd.reg_short_reset = -22222;
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	overflow_once(fd, PERIOD);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(-33333, pmd.reg_value);
	EXPECT_EQ(-33333, pmd.reg_last_reset_val);
	EXPECT_ADDRESS(nops_address(33333), overflow_once(fd, 33333).msg_ovfl_ip);
}

TEST(restart_does_not_consume_the_message)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_msg msg;

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, take_message(fd, &msg));
}

TEST(a_start_while_masked_counts_from_the_restart)
{
	const int fd = loaded_context(0, PERIOD);
	struct step steps[] = {
		{ .number = SYS_getppid, .spin = 1000 },
		{ pfm_number(PFM_CALL_RESTART), { fd }, 2000 },
	};

	overflow_once(fd, PERIOD);
	ASSERT_EQ(0, run_counted(fd, loop_script, 2, steps));
	EXPECT_COUNT(PERIOD + step_instructions(1, 2000) - RUN_INSTRUCTIONS_BEFORE_LOOP -
			     STEP_LENGTH_TO_CALL,
		     read_pmd(fd, 0, 1));
}

TEST(a_write_while_masked_gives_way_to_its_new_long_reset)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();

	overflow_once(fd, PERIOD);
	pmd.reg_value = -11111;
	pmd.reg_long_reset = -22222;
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	EXPECT_EQ(0, set_info(fd, 0).set_ovfl_pmds[0]);
	ASSERT_EQ(0, write_pmd(fd, 0, 1, 5));
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(-22222, read_pmd(fd, 0, 0));
	EXPECT_EQ(5, read_pmd(fd, 0, 1));
}

TEST(unload_cancels_the_restart_and_load_forgets_the_overflow)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_msg msg;

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(0, set_info(fd, 0).set_ovfl_pmds[0]);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 0));
}

TEST(a_companion_gets_its_own_long_reset)
{
	const struct pfarg_pmd companion = { .reg_num = 1, .reg_long_reset = 7 };
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();

	pmd.reg_reset_pmds[0] = BIT(1);
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	ASSERT_EQ(0, pfm_write_pmds(fd, &companion, 1));
	EXPECT_EQ(BIT(0), overflow_once(fd, PERIOD).msg_ovfl_pmds[0]);
	EXPECT_COUNT(PERIOD, read_pmd(fd, 0, 1));
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(7, read_pmd(fd, 0, 1));
}

TEST(companion_resets_are_not_transitive)
{
	const int third = pmu()->nr_fixed ? PMD_FIXED : 2;
	const struct pfarg_pmd companion = { .reg_num = 1, .reg_reset_pmds = { BIT(third) } };
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();

	pmd.reg_reset_pmds[0] = BIT(1);
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	ASSERT_EQ(0, pfm_write_pmds(fd, &companion, 1));
	ASSERT_EQ(0, write_pmd(fd, 0, third, 5));
	overflow_once(fd, PERIOD);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, read_pmd(fd, 0, 1));
	EXPECT_EQ(5, read_pmd(fd, 0, third));
}

TEST(a_companion_reset_can_bring_an_overflow_forward)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmds[] = { notifying_pmd(), notifying_pmd() };
	struct pfarg_msg msg;

	pmds[0].reg_reset_pmds[0] = BIT(1);
	pmds[1].reg_num = 1;
	pmds[1].reg_value = 0;
	pmds[1].reg_long_reset = -5000;
	ASSERT_EQ(0, pfm_write_pmds(fd, pmds, 2));
	overflow_once(fd, PERIOD);
	ASSERT_EQ(0, pfm_restart(fd));
	msg = overflow_once(fd, PERIOD);
	EXPECT_EQ(BIT(1), msg.msg_ovfl_pmds[0]);
	EXPECT_ADDRESS(nops_address(5000), msg.msg_ovfl_ip);
}

TEST(random_periods_lengthen_within_the_mask)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();
	__u64 position = RESTART_INSTRUCTIONS, bits_seen = 0;

	pmd.reg_flags |= PFM_REGFL_RANDOM;
	pmd.reg_random_mask = 0x1d1;
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	record_resets = true;
	record_overflows(fd);
	forbid_preemption(0);
	ASSERT_EQ(0, run_counted(fd, loop_nops, 2 * ROUNDS, NULL));
	EXPECT_EQ(-PERIOD, records[0].last_reset);
	for (int i = 0; i < nr_records; i++) {
		bits_seen |= -records[i].last_reset - PERIOD;
		position += -records[i].last_reset - RESTART_INSTRUCTIONS;
		EXPECT_ADDRESS(nops_address(position), records[i].msg.msg_ovfl_ip);
	}
	/* Five bits in 38 draws: this fails by chance once in 10^10 runs. */
	EXPECT_EQ(0x1d1, bits_seen);
}

TEST(a_random_mask_needs_its_flag)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_pmd pmd = notifying_pmd();

	pmd.reg_random_mask = 0xffffffff;
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	overflow_once(fd, PERIOD);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(-PERIOD, read_pmd(fd, 0, 0));
}

TEST(without_notify_an_overflow_saturates_until_a_reload)
{
	const int fd = loaded_context(0, PERIOD);

	ASSERT_EQ(0, arm_pmd(fd, 0, 0, PERIOD, 0));
	restart_without_reading(fd);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(0, signal_tally);
	EXPECT_EQ(0, status_of(fd).unread_messages);
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_COUNT(PERIOD, read_pmd(fd, 0, 1));
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(PERIOD + TOTAL, read_pmd(fd, 0, 1));
}

TEST(no_msg_signals_and_queues_nothing)
{
	const int fd = loaded_context(PFM_FL_OVFL_NO_MSG, PERIOD);
	struct pfarg_msg msg;

	restart_without_reading(fd);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected_records(TOTAL, PERIOD), signal_tally);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(0, status_of(fd).lost_messages);
}

TEST(no_emul64_never_overflows)
{
	const struct pfarg_pmc pmc = {
		.reg_flags = PFM_REGFL_NO_EMUL64,
		.reg_value = selector(INSTRUCTIONS, USER),
	};
	const int fd = loaded_context(0, PERIOD);

	ASSERT_EQ(0, pfm_write_pmcs(fd, &pmc, 1));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(0, status_of(fd).overflows);
	EXPECT_COUNT(TOTAL - PERIOD, read_pmd(fd, 0, 0) & (BIT(31) - 1));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
}

TEST(all_counters_wrapping_together_make_one_message)
{
	const int fd = loaded_context(0, PERIOD);
	__u64 all = BIT(pmu()->nr_general) - 1;

	for (int reg = 1; reg < pmu()->nr_general; reg++) {
		count_on(fd, 0, reg, INSTRUCTIONS, USER);
		/* Those that do not notify are in the vector too. */
		ASSERT_EQ(0, arm_pmd(fd, 0, reg, PERIOD, reg % 2 ? 0 : PFM_REGFL_OVFL_NOTIFY));
	}
	if (pmu()->nr_fixed) {
		ASSERT_EQ(0, write_pmc(fd, 0, PMC_FIXED, fixed_control(PMD_FIXED, USER)));
		ASSERT_EQ(0, arm_pmd(fd, 0, PMD_FIXED, PERIOD, PFM_REGFL_OVFL_NOTIFY));
		all |= BIT(PMD_FIXED);
	}
	record_overflows(fd);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected_records(TOTAL, PERIOD), nr_records);
	for (int i = 0; i < nr_records; i++)
		EXPECT_EQ(all, records[i].msg.msg_ovfl_pmds[0]);
}

TEST(a_full_queue_counts_its_losses_and_still_signals)
{
	const int fd = loaded_context(0, PERIOD);
	struct pfarg_msg msg;

	restart_without_reading(fd);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected_records(TOTAL, PERIOD), signal_tally);
	EXPECT_EQ(signal_tally - QUEUE_LENGTH, status_of(fd).lost_messages);
	for (int i = 0; i < QUEUE_LENGTH; i++) {
		ASSERT_EQ(0, take_message(fd, &msg));
		EXPECT_ADDRESS(nops_address(record_position(i, PERIOD)), msg.msg_ovfl_ip);
	}
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(a_user_counter_wrapping_on_a_system_call_has_a_user_address)
{
	const int fd = loaded_context(0, RUN_INSTRUCTIONS_BEFORE_LOOP + STEP_LENGTH_TO_CALL);
	struct step call = { .number = SYS_getppid, .spin = PERIOD };
	struct pfarg_msg msg;

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &call));
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_GT(NOPS_BYTES, msg.msg_ovfl_ip - (uintptr_t)loop_syscall);
}

/* The wrap can fall on the very instruction that leaves the kernel, but not for two neighbours. */
TEST(a_kernel_counter_has_a_kernel_address)
{
	struct step call = { .number = SYS_getppid, .spin = 1 };
	struct pfarg_msg msg;
	int in_kernel = 0;

	for (int i = 0; i < 4; i++) {
		const int fd = loaded_context(0, 10 * PERIOD + i);

		ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, KERNEL)));
		ASSERT_EQ(0, run_counted(fd, loop_syscall, 2000, &call));
		ASSERT_EQ(0, take_message(fd, &msg));
		in_kernel += msg.msg_ovfl_ip >= BIT(63);
		close(fd);
	}
	/* Skid can carry a real interrupt out of the kernel. */
	if (pmu_is_exact())
		EXPECT_LE(3, in_kernel);
}

/* The wrap moves through the kernel's own code for start, read and stop. */
TEST(a_kernel_counter_wrapping_inside_a_call_is_reported)
{
	const int fd = loaded_context(0, BIT(40));
	struct pfarg_pmd pmd = {};
	struct step read = { pfm_number(PFM_CALL_READ_PMDS), { fd, (long)&pmd, 1 }, 1 };
	__u64 length = ~0ULL;
	struct pfarg_msg msg;
	int reported = 0;

	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER_AND_KERNEL)));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, arm_pmd(fd, 0, 0, BIT(30), PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &read));
		if (length > read_pmd(fd, 0, 0) + BIT(30))
			length = read_pmd(fd, 0, 0) + BIT(30);
	}
	for (__u64 period = 2; period < length + length / 8; period += length / 200 + 1) {
		bool wrapped;

		ASSERT_EQ(0, arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &read));
		wrapped = (__s64)read_pmd(fd, 0, 0) >= 0;
		ASSERT_EQ(wrapped ? 0 : -EAGAIN, take_message(fd, &msg))
		TH_LOG("period %llu of %llu", period, length);
		ASSERT_EQ(wrapped ? 0 : -EBUSY, pfm_restart(fd));
		reported += wrapped;
	}
	EXPECT_LT(50, reported);
}

TEST(overflow_on_the_stop_call_is_delivered)
{
	const int fd = notifying_context(0, SHORT_INSTRUCTIONS(1000));
	struct pfarg_msg msg;

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	EXPECT_COUNT(0, read_pmd(fd, 0, 0));
	MUST(pfm_start(fd, NULL));
	EXPECT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(interrupt_after_a_stop_does_not_resume_counting)
{
	const int fd = default_context(0, PAGE, SHORT_INSTRUCTIONS(1000) + 2);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	loop_nops(1000, NULL);
	EXPECT_COUNT(SHORT_INSTRUCTIONS(1000), read_pmd(fd, 0, 1));
	EXPECT_SAMPLES(0, map_default(fd, PAGE)->hdr_count);
}

TEST_HARNESS_MAIN
