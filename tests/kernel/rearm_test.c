// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_REARM: notification that needs no read and no restart. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define ROUNDS 4000 /* more periods than the view has messages */
#define TOTAL NOPS_INSTRUCTIONS(ROUNDS)

static const struct pfm_view *view;

static int rearming_context(__u32 flags, void (*handler)(int, siginfo_t *, void *))
{
	const int fd = notifying_context(PFM_FL_REARM | flags, PERIOD);

	view = map_view(fd);
	if (handler) {
		handle_signal(OVERFLOW_SIGNAL, handler);
		request_signal(fd, OVERFLOW_SIGNAL);
	}
	MUST(load_self(fd));
	return fd;
}

static const struct pfarg_msg *message(__u64 number)
{
	return &view->msgs[number % PFM_VIEW_MSGS];
}

TEST(a_restart_asks_for_the_next_overflow_while_the_signal_stays_blocked)
{
	const int fd = rearming_context(0, tallying_handler);

	block_signal(OVERFLOW_SIGNAL, true);
	for (__u64 asked = 1; asked <= 3; asked++) {
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
		EXPECT_EQ(asked, view->msg_head);
		EXPECT_EQ(0, pfm_restart(fd));
	}
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
}

TEST(every_period_has_a_signal_and_a_message_at_its_address)
{
	const __u64 expected = (TOTAL - TALLY_INSTRUCTIONS) / (PERIOD - TALLY_INSTRUCTIONS);
	const int fd = rearming_context(0, tallying_handler);

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected, signal_tally);
	ASSERT_EQ(signal_tally, view->msg_head);
	EXPECT_EQ(0, view->missed);
	for (__u64 i = view->msg_head - PFM_VIEW_MSGS; i < view->msg_head; i++) {
		EXPECT_EQ(PFM_MSG_OVFL, message(i)->msg_type);
		EXPECT_EQ(gettid(), message(i)->msg_ovfl_tid);
		EXPECT_EQ(BIT(0), message(i)->msg_ovfl_pmds[0]);
		EXPECT_ADDRESS(nops_address(PERIOD + i * (PERIOD - TALLY_INSTRUCTIONS)),
			       message(i)->msg_ovfl_ip);
	}
	EXPECT_COUNT(TOTAL + signal_tally * TALLY_INSTRUCTIONS,
		     read_pmd(fd, 0, 0) + (signal_tally + 1) * PERIOD);
}

TEST(nothing_is_masked_queued_or_owed)
{
	const int fd = rearming_context(0, NULL);
	struct pfarg_msg msg;

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(TOTAL / PERIOD, view->msg_head);
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
}

TEST(two_events_keep_their_own_periods)
{
	const int fd = rearming_context(0, NULL);
	int samples[2] = {};

	count_on(fd, 0, 1, BRANCHES, USER);
	ASSERT_EQ(0, arm_pmd(fd, 0, 1, 170, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 1500, NULL));
	ASSERT_GE(PFM_VIEW_MSGS, view->msg_head);
	for (int i = 0; i < view->msg_head; i++)
		for (int reg = 0; reg < 2; reg++)
			samples[reg] += !!(message(i)->msg_ovfl_pmds[0] & BIT(reg));
	EXPECT_SAMPLES(NOPS_INSTRUCTIONS(1500) / PERIOD, samples[0]);
	EXPECT_SAMPLES(LOOP_BRANCHES(1500) / 170, samples[1]);
}

TEST(a_companion_reset_can_bring_an_overflow_forward)
{
	const struct pfarg_pmd pmds[] = {
		{
			.reg_flags = PFM_REGFL_OVFL_NOTIFY,
			.reg_value = -PERIOD,
			.reg_reset_pmds = { BIT(1) },
		},
		{ .reg_num = 1, .reg_flags = PFM_REGFL_OVFL_NOTIFY, .reg_short_reset = -7000 },
	};
	const int fd = rearming_context(0, NULL);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	ASSERT_EQ(0, pfm_write_pmds(fd, pmds, 2));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 200, NULL));
	ASSERT_EQ(2, view->msg_head);
	EXPECT_EQ(BIT(1), message(1)->msg_ovfl_pmds[0]);
	EXPECT_ADDRESS(nops_address(PERIOD + 7000), message(1)->msg_ovfl_ip);
}

TEST(a_blocked_signal_reports_one_overflow_and_counts_the_rest)
{
	const int fd = rearming_context(0, tallying_handler);

	block_signal(OVERFLOW_SIGNAL, true);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	block_signal(OVERFLOW_SIGNAL, false);
	EXPECT_EQ(1, signal_tally);
	EXPECT_EQ(1, view->msg_head);
	EXPECT_SAMPLES(TOTAL / PERIOD - 1, view->missed);
	EXPECT_EQ(view->missed, status_of(fd).missed_overflows);

	ASSERT_EQ(0, arm_pmd(fd, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 350, NULL));
	EXPECT_EQ(4, signal_tally);
}

static void slow_handler(int signo, siginfo_t *info, void *ucontext)
{
	if (++signal_tally > 200)
		fail("the handler starves the program");
	loop_nops(3 * PERIOD / NOPS_LENGTH, NULL);
}

TEST(a_slow_handler_does_not_starve_the_program)
{
	const int fd = rearming_context(PFM_FL_TOTALS, slow_handler);

	ASSERT_EQ(0, run_counted(fd, loop_nops, 1000, NULL));
	EXPECT_LE(NOPS_INSTRUCTIONS(1000) / PERIOD, signal_tally);
	EXPECT_EQ(signal_tally, view->msg_head);
	EXPECT_LT(signal_tally, view->missed);
	EXPECT_SAMPLES((read_pmd(fd, 0, 0) + PERIOD) / PERIOD, view->msg_head + view->missed);
}

TEST(einval_with_flags_that_contradict_it)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_REARM | PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_REARM | PFM_FL_NOTIFY_BLOCK));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_REARM | PFM_FL_OVFL_NO_MSG));
}

TEST(einval_with_a_format)
{
	const struct pfarg_ctx ctx = { .ctx_flags = PFM_FL_REARM };
	const struct pfm_dfl_smpl_arg arg = { .buf_size = 4096 };

	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &arg, sizeof(arg)));
}

TEST(einval_on_another_thread)
{
	EXPECT_EQ(-EINVAL, load_on(notifying_context(PFM_FL_REARM, PERIOD), getppid()));
}

TEST_HARNESS_MAIN
