// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_PAUSE: a signal handler's work is in no count and in no period. */
#include <sys/ioctl.h>

#include "lib/pausing.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define PAUSING (PFM_FL_PAUSE | PFM_FL_REARM | PFM_FL_TOTALS)
#define PERIOD 10000
#define ROUNDS 1050 /* ten periods and a half */
#define TOTAL NOPS_INSTRUCTIONS(ROUNDS)
#define MOST_HANDLERS 2000
#define LONGEST_GRACE_MS 100

static const struct pfm_view *view;

/* The handlers so far, and the instructions of theirs that lay outside a pause. */
static __u64 handlers, overhead;
static __u64 handler_rounds = 3 * PERIOD / NOPS_LENGTH;

static int work_hard(int signo, siginfo_t *info, void *ucontext)
{
	static __u64 requests_seen;
	const int fd = pausing.fd;
	const __u64 before = read_pmd(fd, 0, 0);

	if (++handlers > MOST_HANDLERS)
		fail("the handler starves the program");
	if (status_of(fd).flags & PFM_STATUS_STARTED)
		overhead += RESTART_INSTRUCTIONS +
			    (pausing.requests > requests_seen ? PAUSE_INSTRUCTIONS : 0);
	requests_seen = pausing.requests;

	loop_nops(handler_rounds, NULL);
	if (!view->paused || read_pmd(fd, 0, 0) != before)
		fail("handler %llu is being counted", handlers);
	return fd;
}

/* PMD1 counts user instructions from 0. */
static int load_pausing(int fd, int (*hook)(int, siginfo_t *, void *))
{
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	view = pause_in_handler(fd, hook);
	MUST(load_self(fd));
	return fd;
}

static int pausing_context(__u64 period)
{
	return load_pausing(notifying_context(PAUSING, period), work_hard);
}

/* The kernel has seen the handler ask for a pause, and so would pause for it. */
static int context_with_known_handler(void)
{
	const int fd = pausing_context(PERIOD);

	MUST(pause_context(fd));
	MUST(pfm_restart(fd));
	return fd;
}

/* Where overflow number @index falls if only the first handler has to ask. */
static __u64 overflow_address(__u64 index)
{
	return nops_address((index + 1) * PERIOD - index * RESTART_INSTRUCTIONS -
			    (index ? PAUSE_INSTRUCTIONS : 0));
}

TEST(nothing_counts_from_the_request_to_the_restart)
{
	const int fd = pausing_context(PERIOD);
	struct step steps[] = {
		{ SYS_ioctl, { fd, PFM_IOC_PAUSE }, 5 * PERIOD },
		{ pfm_number(PFM_CALL_RESTART), { fd }, 1000 },
	};

	ASSERT_EQ(0, run_counted(fd, loop_script, 2, steps));
	EXPECT_EQ(0, steps[0].result);
	EXPECT_EQ(0, steps[1].result);
	EXPECT_COUNT(step_instructions(1, 1000), read_pmd(fd, 0, 1));
	EXPECT_COUNT(step_instructions(1, 1000), read_pmd(fd, 0, 0) + PERIOD);
	EXPECT_EQ(0, view->msg_head);
}

TEST(the_first_handler_asks_and_the_rest_find_it_paused)
{
	const int fd = pausing_context(PERIOD);

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(1, pausing.requests);
	ASSERT_EQ(TOTAL / PERIOD, handlers);
	ASSERT_EQ(handlers, view->msg_head);
	for (int i = 0; i < handlers; i++)
		EXPECT_ADDRESS(overflow_address(i), view->msgs[i].msg_ovfl_ip);
	EXPECT_COUNT(TOTAL + PAUSE_INSTRUCTIONS + handlers * RESTART_INSTRUCTIONS,
		     read_pmd(fd, 0, 1));
	EXPECT_SAME_COUNT(read_pmd(fd, 0, 1), read_pmd(fd, 0, 0) + PERIOD);
	EXPECT_EQ(0, view->paused);
	EXPECT_EQ(0, view->missed);
	EXPECT_EQ(0, status_of(fd).time_masked);
}

TEST(another_events_period_goes_on_where_it_stopped)
{
	const int fd = context_with_known_handler();
	__u64 samples[2] = {};

	ASSERT_EQ(0, arm_pmd(fd, 0, 1, 17001, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_GE(PFM_VIEW_MSGS, view->msg_head);
	for (int i = 0; i < view->msg_head; i++)
		for (int reg = 0; reg < 2; reg++)
			samples[reg] += !!(view->msgs[i].msg_ovfl_pmds[0] & BIT(reg));
	EXPECT_EQ(TOTAL / PERIOD, samples[0]);
	EXPECT_EQ(TOTAL / 17001, samples[1]);
	EXPECT_EQ(0, pausing.requests);
	EXPECT_COUNT(TOTAL + view->msg_head * RESTART_INSTRUCTIONS, read_pmd(fd, 0, 1) + 17001);
}

TEST(a_blocked_signal_pauses_nothing_and_loses_no_message)
{
	const int fd = context_with_known_handler();

	block_signal(OVERFLOW_SIGNAL, true);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
	ASSERT_EQ(TOTAL / PERIOD, view->msg_head);
	for (int i = 0; i < view->msg_head; i++)
		EXPECT_ADDRESS(nops_address((i + 1) * PERIOD), view->msgs[i].msg_ovfl_ip);
	EXPECT_EQ(0, view->missed);
	block_signal(OVERFLOW_SIGNAL, false);
	EXPECT_EQ(1, handlers);
	EXPECT_EQ(1, pausing.requests);
}

TEST(an_ignored_signal_pauses_nothing)
{
	const int fd = context_with_known_handler();

	signal(OVERFLOW_SIGNAL, SIG_IGN);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
	EXPECT_EQ(TOTAL / PERIOD, view->msg_head);
	EXPECT_EQ(0, view->paused);
}

TEST(a_request_while_the_signal_is_ignored_teaches_nothing)
{
	const int fd = pausing_context(PERIOD);

	signal(OVERFLOW_SIGNAL, SIG_IGN);
	ASSERT_EQ(0, pause_context(fd));
	ASSERT_EQ(0, pfm_restart(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
}

TEST(another_handler_pauses_nothing)
{
	const int fd = context_with_known_handler();

	handle_signal(OVERFLOW_SIGNAL, tallying_handler);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_LT(0, signal_tally);
	EXPECT_COUNT(TOTAL + signal_tally * TALLY_INSTRUCTIONS, read_pmd(fd, 0, 1));
	EXPECT_EQ(TOTAL / PERIOD, view->msg_head);
}

TEST(a_request_that_does_not_vouch_for_the_handler_teaches_nothing)
{
	const int fd = pausing_context(PERIOD);

	handle_signal(OVERFLOW_SIGNAL, tallying_handler);
	ASSERT_EQ(0, ioctl(fd, PFM_IOC_PAUSE, PFM_PAUSE_NO_HANDLER));
	EXPECT_EQ(1, view->paused);
	ASSERT_EQ(0, pfm_restart(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL + signal_tally * TALLY_INSTRUCTIONS, read_pmd(fd, 0, 1));
}

TEST(nothing_pauses_once_o_async_is_cleared)
{
	const int fd = context_with_known_handler();

	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
	EXPECT_EQ(TOTAL / PERIOD, view->msg_head);
}

/* Its tail could not be told from the program. */
TEST(a_handler_with_sa_nodefer_always_has_to_ask)
{
	const struct sigaction action = { .sa_sigaction = pausing_handler,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };
	const int fd = context_with_known_handler();

	ASSERT_EQ(0, sigaction(OVERFLOW_SIGNAL, &action, NULL));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 10 * ROUNDS, NULL));
	/* On a slow machine, the grace after the first handler can outlast that loop. */
	sleep_ms(LONGEST_GRACE_MS);
	ASSERT_EQ(0, run_counted(fd, loop_nops, 10 * ROUNDS, NULL));
	EXPECT_LT(1, handlers);
	EXPECT_EQ(handlers, pausing.requests);
	EXPECT_COUNT(2 * NOPS_INSTRUCTIONS(10 * ROUNDS) + overhead, read_pmd(fd, 0, 1));
	EXPECT_SAMPLES(read_pmd(fd, 0, 1) / PERIOD, view->msg_head);
}

TEST(a_period_shorter_than_the_handlers_tail_lets_the_program_run)
{
	const __u64 period = RESTART_INSTRUCTIONS - 1;
	const int fd = pausing_context(period);

	handler_rounds = 1;
	ASSERT_EQ(0, run_counted(fd, loop_short, 50, NULL));
	EXPECT_LT(0, handlers);
	EXPECT_COUNT(SHORT_INSTRUCTIONS(50) + overhead, read_pmd(fd, 0, 1));
	EXPECT_SAMPLES(read_pmd(fd, 0, 1) / period, view->msg_head + view->missed);
}

TEST(an_overflow_in_the_kernel_leaves_the_pause_to_the_handler)
{
	struct step call = { .number = SYS_getppid, .spin = 1 };
	const __u64 period = 5 * PERIOD;
	const int fd = context_with_known_handler();

	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, KERNEL)));
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, run_counted(fd, loop_syscall, 3000, &call));
	EXPECT_LT(1, handlers);
	EXPECT_COUNT(step_instructions(3000, 1) + overhead, read_pmd(fd, 0, 1));
	EXPECT_EQ((read_pmd(fd, 0, 0) + period) / period, view->msg_head + view->missed);
	EXPECT_LT(0, pausing.requests);
}

TEST(the_rest_of_a_system_call_counts_after_an_overflow_in_it)
{
	static char bytes[1 << 18];
	struct step call = { SYS_getrandom, { (long)bytes, sizeof(bytes) }, 1 };
	const __u64 period = 5 * PERIOD;
	const int fd = context_with_known_handler();

	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, KERNEL)));
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &call));
	EXPECT_EQ(sizeof(bytes), call.result);
	EXPECT_LT(0, handlers);
	EXPECT_LT(handlers, view->msg_head);
	EXPECT_EQ((read_pmd(fd, 0, 0) + period) / period, view->msg_head + view->missed);
}

static const struct pfm_dfl_smpl_hdr *buffer;
static __u64 first_batch, samples_taken;

static int take_samples(int signo, siginfo_t *info, void *ucontext)
{
	first_batch = first_batch ?: buffer->hdr_count;
	samples_taken += buffer->hdr_count;
	return work_hard(signo, info, ucontext);
}

static int buffering_context(__u64 period)
{
	const int fd = default_context(PFM_FL_PAUSE, PAGE, period);

	buffer = map_default(fd, PAGE);
	return load_pausing(fd, take_samples);
}

/* The samples that it takes to pass an offset in the buffer. */
static __u64 samples_beyond(__u64 offset)
{
	return (offset - sizeof(*buffer)) / sizeof(struct pfm_dfl_smpl_entry) + 1;
}

TEST(the_default_format_signals_at_half_and_loses_nothing)
{
	const int fd = buffering_context(5 * PERIOD);

	ASSERT_EQ(0, run_counted(fd, loop_nops, 55 * ROUNDS, NULL));
	EXPECT_EQ(samples_beyond((PAGE - buffer->hdr_min_buf_space) / 2), first_batch);
	EXPECT_EQ(2, handlers);
	EXPECT_EQ(1, pausing.requests);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(55 * ROUNDS) + overhead, read_pmd(fd, 0, 1));
	EXPECT_SAMPLES(read_pmd(fd, 0, 1) / (5 * PERIOD), samples_taken + buffer->hdr_count);
	EXPECT_EQ(0, status_of(fd).lost_samples);
}

TEST(a_full_buffer_counts_lost_samples_and_masks_nothing)
{
	const int fd = buffering_context(PERIOD);
	const __u64 total = NOPS_INSTRUCTIONS(15 * ROUNDS);
	const __u64 capacity = samples_beyond(PAGE - buffer->hdr_min_buf_space);

	block_signal(OVERFLOW_SIGNAL, true);
	ASSERT_EQ(0, run_counted(fd, loop_nops, 15 * ROUNDS, NULL));
	EXPECT_COUNT(total, read_pmd(fd, 0, 1));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	EXPECT_EQ(capacity, buffer->hdr_count);
	EXPECT_SAMPLES(total / PERIOD - capacity, status_of(fd).lost_samples);
	block_signal(OVERFLOW_SIGNAL, false);
	EXPECT_EQ(1, handlers);
	EXPECT_EQ(capacity, samples_taken);
	EXPECT_EQ(0, buffer->hdr_count);
}

TEST(sets_that_switch_by_time_lose_no_event_and_no_overflow)
{
	const int fd = MUST(create_context(PAUSING));
	__u64 counts[2], runs = 0;

	for (int set = 0; set < 2; set++) {
		add_timed_set(fd, set, MILLISECOND);
		count_on(fd, set, 1, INSTRUCTIONS, USER);
		ASSERT_EQ(0, arm_pmd(fd, set, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	}
	load_pausing(fd, work_hard);
	for (; set_info(fd, 1).set_runs < 3; runs++)
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int set = 0; set < 2; set++)
		counts[set] = read_pmd(fd, set, 1);
	EXPECT_COUNT(runs * TOTAL + overhead, counts[0] + counts[1]);
	EXPECT_SAMPLES(counts[0] / PERIOD + counts[1] / PERIOD, view->msg_head);
}

TEST(an_overflow_can_both_pause_and_switch_sets)
{
	const int fd = MUST(create_context(PAUSING));

	for (int set = 0; set < 2; set++) {
		struct pfarg_pmd pmd = periodic_pmd(set, 0, (set + 1) * PERIOD);

		add_overflow_set(fd, set, PERIOD);
		pmd.reg_flags = PFM_REGFL_OVFL_NOTIFY;
		pmd.reg_ovfl_switch_cnt = 1;
		ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	}
	load_pausing(fd, work_hard);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(7, view->msg_head);
	for (int i = 0; i < 7; i++)
		EXPECT_EQ(i % 2, view->msgs[i].msg_active_set);
	EXPECT_EQ(7, handlers);
	EXPECT_COUNT(4 * PERIOD, read_pmd(fd, 0, 1));
	EXPECT_COUNT(TOTAL + overhead - 4 * PERIOD, read_pmd(fd, 1, 1));
}

TEST(a_pause_outlasts_a_stop_and_a_start)
{
	const int fd = pausing_context(PERIOD);

	ASSERT_EQ(0, pause_context(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(1, view->paused);
	EXPECT_EQ(0, read_pmd(fd, 0, 1));
	EXPECT_EQ(0, status_of(fd).time_masked);
	ASSERT_EQ(0, pause_context(fd));
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	ASSERT_EQ(0, run_counted(fd, loop_short, 1000, NULL));
	EXPECT_COUNT(SHORT_INSTRUCTIONS(1000), read_pmd(fd, 0, 1));
}

static int unload_instead(int signo, siginfo_t *info, void *ucontext)
{
	MUST(pfm_unload_context(pausing.fd));
	return pausing.fd;
}

TEST(an_unload_ends_the_pause)
{
	const int fd = context_with_known_handler();

	restart_hook = unload_instead;
	EXPECT_EQ(-EINVAL, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(0, view->paused);
	EXPECT_COUNT(PERIOD, read_pmd(fd, 0, 1));

	restart_hook = work_hard;
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(TOTAL / PERIOD, handlers);
	EXPECT_COUNT(PERIOD + TOTAL + overhead, read_pmd(fd, 0, 1));
}

static int close_instead(int signo, siginfo_t *info, void *ucontext)
{
	handlers++;
	munmap((void *)view, PAGE);
	close(pausing.fd);
	return pausing.fd;
}

TEST(a_close_while_paused_frees_the_thread)
{
	int fd = context_with_known_handler();

	restart_hook = close_instead;
	EXPECT_EQ(-EBADF, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(1, handlers);
	fd = counting_context(0);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 0));
}

TEST(einval_with_flags_that_contradict_it)
{
	const struct pfm_ring_arg ring = { .ring_size = SMALLEST_RING };

	EXPECT_EQ(-EINVAL, create_context(PFM_FL_PAUSE));
	EXPECT_EQ(-EINVAL, create_context(PAUSING | PFM_FL_INHERIT));
	EXPECT_EQ(-EINVAL, create_context(PAUSING | PFM_FL_ROTATE));
	EXPECT_EQ(-EINVAL, create_default(PFM_FL_PAUSE | PFM_FL_SYSTEM_WIDE, PAGE));
	EXPECT_EQ(-EINVAL, create_default(PFM_FL_PAUSE | PFM_FL_NOTIFY_BLOCK, PAGE));
	EXPECT_EQ(-EINVAL, create_ring(PFM_FL_PAUSE, &ring));
}

TEST(einval_without_the_flag)
{
	const int fd = counting_context(PFM_FL_REARM);

	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(-EINVAL, pause_context(fd));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "without PFM_FL_PAUSE"));
}

TEST(einval_for_an_unknown_argument)
{
	const int fd = pausing_context(PERIOD);

	EXPECT_EQ(-EINVAL, or_errno(ioctl(fd, PFM_IOC_PAUSE, PFM_PAUSE_NO_HANDLER << 1)));
	EXPECT_EQ(0, view->paused);
}

TEST(einval_for_all_but_the_monitored_thread)
{
	const int fd = default_context(PFM_FL_PAUSE, PAGE, PERIOD);
	pid_t child;

	EXPECT_EQ(-EINVAL, pause_context(fd));
	EXPECT_EQ(-EINVAL, load_on(fd, getppid()));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "PFM_FL_PAUSE"));
	ASSERT_EQ(0, load_self(fd));
	child = MUST(or_errno(fork()));
	if (!child)
		_exit(-pause_context(fd));
	EXPECT_EQ(EINVAL, wait_for(child));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "only the monitored thread"));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
}

TEST_HARNESS_MAIN
