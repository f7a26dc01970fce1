// SPDX-License-Identifier: GPL-2.0
/* Event sets: the calls that manage them, and switching by overflow. */
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define MAX_SETS 4096

/* Set 0 lasts 1000 instructions and set 1 lasts 3000. */
static int alternating_context(void)
{
	const int fd = MUST(create_context(0));

	add_overflow_set(fd, 0, 1000);
	add_overflow_set(fd, 1, 3000);
	return fd;
}

static void run_instructions(int fd, __u64 instructions)
{
	MUST(run_counted(fd, loop_short, (instructions - RUN_INSTRUCTIONS) / SHORT_LENGTH, NULL));
}

TEST(both_switch_flags_are_refused)
{
	const __u32 both = PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH;

	EXPECT_EQ(-EINVAL, create_set(MUST(create_context(0)), 1, both, SECOND));
}

TEST(timed_set_needs_a_timeout)
{
	const int fd = MUST(create_context(0));

	EXPECT_EQ(-EINVAL, create_set(fd, 1, PFM_SETFL_TIME_SWITCH, 0));
	EXPECT_EQ(0, create_set(fd, 1, PFM_SETFL_TIME_SWITCH, 1));
	EXPECT_EQ(0, create_set(fd, 1, PFM_SETFL_TIME_SWITCH, 10 * MILLISECOND + 1));
}

TEST(loaded_context_keeps_its_sets)
{
	const int fd = alternating_context();

	MUST(load_self(fd));
	EXPECT_EQ(-EBUSY, create_set(fd, 2, 0, 0));
	EXPECT_EQ(-EBUSY, delete_set(fd, 1));
}

TEST(deleted_set_is_absent_for_every_call)
{
	const int fd = alternating_context();
	const struct pfarg_start start = { .start_set = 1 };
	struct pfarg_setinfo info = { .set_id = 1 };
	struct pfarg_pmd pmd = { .reg_set = 1 };

	ASSERT_EQ(0, delete_set(fd, 1));
	EXPECT_EQ(-EINVAL, delete_set(fd, 1));
	EXPECT_EQ(-EINVAL, pfm_getinfo_evtsets(fd, &info, 1));
	EXPECT_EQ(-EINVAL, write_pmc(fd, 1, 0, 0));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 1, 0, 0));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(-EINVAL, load_set_on(fd, 1, gettid()));
	MUST(load_self(fd));
	EXPECT_EQ(-EINVAL, pfm_start(fd, &start));
}

TEST(set_that_was_active_can_be_deleted)
{
	const int fd = alternating_context();

	MUST(load_set_on(fd, 1, gettid()));
	MUST(pfm_unload_context(fd));
	ASSERT_EQ(0, delete_set(fd, 1));
	EXPECT_EQ(0, status_of(fd).active_set);
	MUST(load_self(fd));
	run_instructions(fd, 2500);
	EXPECT_COUNT(2500, read_pmd(fd, 0, 1));
}

TEST(number_of_sets_is_limited)
{
	const int fd = MUST(create_context(0));
	struct pfarg_setdesc sets[64] = {};

	for (int first = 0; first < MAX_SETS; first += ARRAY_SIZE(sets)) {
		for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
			sets[i].set_id = first + i;
		ASSERT_EQ(0, pfm_create_evtsets(fd, sets, ARRAY_SIZE(sets)));
	}
	EXPECT_EQ(-ENOSPC, create_set(fd, MAX_SETS, 0, 0));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "4096"));
	EXPECT_EQ(0, create_set(fd, 1, 0, 0));
	MUST(delete_set(fd, 1));
	EXPECT_EQ(0, create_set(fd, MAX_SETS, 0, 0));
}

TEST(new_set_reports_its_flags_and_no_history)
{
	const int fd = MUST(create_context(0));
	struct pfarg_setinfo info;

	MUST(create_set(fd, UINT16_MAX, PFM_SETFL_OVFL_SWITCH | 0x100, 0));
	info = set_info(fd, UINT16_MAX);
	EXPECT_EQ(PFM_SETFL_OVFL_SWITCH | 0x100, info.set_flags);
	EXPECT_EQ(0, info.set_runs);
	EXPECT_EQ(0, info.set_act_duration);
	EXPECT_EQ(0, info.set_ovfl_pmds[0]);
	EXPECT_EQ(set_info(fd, 0).set_avail_pmcs[0], info.set_avail_pmcs[0]);
	EXPECT_EQ(set_info(fd, 0).set_avail_pmds[0], info.set_avail_pmds[0]);
}

TEST(redefinition_clears_pmcs_and_history_but_keeps_pmds)
{
	const int fd = counting_context(0);

	MUST(load_self(fd));
	run_instructions(fd, 500);
	MUST(pfm_unload_context(fd));
	MUST(create_set(fd, 0, 0, 0));
	EXPECT_EQ(0, set_info(fd, 0).set_runs);
	EXPECT_EQ(0, set_info(fd, 0).set_act_duration);
	MUST(load_self(fd));
	run_instructions(fd, 500);
	EXPECT_COUNT(500, read_pmd(fd, 0, 0));
}

TEST(load_and_start_choose_the_set)
{
	const int fd = counting_context(0);
	const struct pfarg_start first = { .start_set = 0 };

	MUST(create_set(fd, 7, 0, 0));
	count_on(fd, 7, 0, BRANCHES, USER);
	MUST(load_set_on(fd, 7, gettid()));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, set_info(fd, 0).set_runs);

	MUST(pfm_start(fd, &first));
	MUST(pfm_stop(fd));
	MUST(write_pmd(fd, 0, 0, 0));
	run_instructions(fd, 500);
	EXPECT_COUNT(500, read_pmd(fd, 0, 0));
	EXPECT_COUNT(LOOP_BRANCHES(1000), read_pmd(fd, 7, 0));
	EXPECT_EQ(1, set_info(fd, 0).set_runs);
	EXPECT_EQ(1, set_info(fd, 7).set_runs);
}

TEST(only_activations_are_runs)
{
	const int fd = counting_context(0);
	const struct pfarg_start same = { .start_set = 0 };

	for (int load = 1; load <= 2; load++) {
		MUST(load_self(fd));
		run_instructions(fd, 500);
		MUST(pfm_start(fd, &same));
		sleep_ms(1);
		MUST(pfm_unload_context(fd));
		EXPECT_EQ(load, set_info(fd, 0).set_runs);
	}
}

TEST(overflow_switches_at_the_exact_instruction)
{
	const int fd = alternating_context();
	struct pfarg_msg msg;

	MUST(load_self(fd));
	run_instructions(fd, 40400);
	EXPECT_COUNT(10400, read_pmd(fd, 0, 1));
	EXPECT_COUNT(30000, read_pmd(fd, 1, 1));
	/* Skid lengthens each of the twenty turns. */
	EXPECT_NEAR(11, set_info(fd, 0).set_runs, 20 * MAX_SKID / 4000);
	EXPECT_NEAR(10, set_info(fd, 1).set_runs, 20 * MAX_SKID / 4000);
	EXPECT_EQ(BIT(0), set_info(fd, 1).set_ovfl_pmds[0]);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(overflow_switches_another_thread)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = alternating_context();

	monitor(fd, worker->pid);
	worker_run(worker, 10100);
	EXPECT_COUNT(JOB_INSTRUCTIONS(10100) - 30000, read_pmd(fd, 0, 1));
	EXPECT_COUNT(30000, read_pmd(fd, 1, 1));
}

TEST(overflow_on_the_stop_call_still_switches)
{
	const int fd = alternating_context();

	MUST(load_self(fd));
	run_instructions(fd, 1000);
	run_instructions(fd, 500);
	EXPECT_COUNT(1000, read_pmd(fd, 0, 1));
	EXPECT_COUNT(500, read_pmd(fd, 1, 1));
}

TEST(sparse_sets_take_turns_in_order_of_id)
{
	const int created[] = { 65535, 0, 300, 7 }, order[] = { 0, 7, 300, 65535 };
	const int fd = MUST(create_default(0, PAGE));
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	for (int i = 0; i < 4; i++)
		add_overflow_set(fd, created[i], 1000);
	MUST(load_set_on(fd, 300, gettid()));
	run_instructions(fd, 14000);
	for (int i = 0; i < 9; i++)
		EXPECT_EQ(order[(i + 2) % 4], default_entry(hdr, i, 0)->set);
}

TEST(lone_set_switches_to_itself)
{
	const int fd = MUST(create_context(0));

	add_overflow_set(fd, 0, 1000);
	MUST(load_self(fd));
	run_instructions(fd, 5500);
	EXPECT_SAMPLES(6, set_info(fd, 0).set_runs);
	EXPECT_COUNT(5500, read_pmd(fd, 0, 1));
}

TEST(set_without_a_switch_flag_stays)
{
	const int fd = alternating_context();

	MUST(create_set(fd, 2, 0, MICROSECOND));
	count_on(fd, 2, 0, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	run_instructions(fd, 100000);
	EXPECT_COUNT(96000, read_pmd(fd, 2, 0));
	EXPECT_EQ(2, status_of(fd).active_set);
}

TEST(switch_count_runs_down_and_reloads)
{
	const int fd = MUST(create_default(0, PAGE));
	struct pfarg_pmd pmd = periodic_pmd(0, 0, 10000);

	add_overflow_set(fd, 0, 10000);
	add_overflow_set(fd, 1, 5000);
	pmd.reg_ovfl_switch_cnt = 3;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	run_instructions(fd, 2 * 35000 + 15000);
	MUST(pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(2, pmd.reg_ovfl_switch_cnt);
	EXPECT_COUNT(75000, read_pmd(fd, 0, 1));
	EXPECT_COUNT(10000, read_pmd(fd, 1, 1));
}

TEST(incoming_set_takes_short_resets)
{
	const int fd = alternating_context();
	struct pfarg_pmd pmd = periodic_pmd(0, 0, 1000);

	pmd.reg_ovfl_switch_cnt = 1;
	pmd.reg_short_reset = -2000;
	pmd.reg_long_reset = -9000;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	run_instructions(fd, 2000);
	EXPECT_COUNT(0, read_pmd(fd, 0, 0));
	run_instructions(fd, 3100);
	EXPECT_COUNT(-900ULL, read_pmd(fd, 0, 0));
}

TEST(notifying_switch_waits_for_the_restart_and_takes_long_resets)
{
	const int fd = alternating_context();
	struct pfarg_pmd pmds[] = { periodic_pmd(0, 0, 1000), periodic_pmd(1, 0, 3000) };
	struct pfarg_msg msg;

	pmds[0].reg_long_reset = -9000;
	pmds[0].reg_ovfl_switch_cnt = 1;
	pmds[1].reg_flags = PFM_REGFL_OVFL_NOTIFY;
	pmds[1].reg_ovfl_switch_cnt = 1;
	MUST(pfm_write_pmds(fd, pmds, 2));
	MUST(load_self(fd));
	run_instructions(fd, 10000);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(1, msg.msg_active_set);
	EXPECT_EQ(1, status_of(fd).active_set);
	EXPECT_EQ(1, set_info(fd, 0).set_runs);

	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, status_of(fd).active_set);
	EXPECT_EQ(2, set_info(fd, 0).set_runs);
	EXPECT_EQ(-9000ULL, read_pmd(fd, 0, 0));
	EXPECT_COUNT(0, read_pmd(fd, 1, 0));
}

TEST(inactive_set_can_be_reprogrammed_while_loaded)
{
	const int fd = alternating_context();

	MUST(load_self(fd));
	count_on(fd, 1, 1, BRANCHES, USER);
	run_instructions(fd, 4500);
	EXPECT_COUNT(1500, read_pmd(fd, 0, 1));
	EXPECT_COUNT(3000 / SHORT_LENGTH, read_pmd(fd, 1, 1));
}

TEST(info_on_a_set_above_the_highest_is_einval)
{
	struct pfarg_setinfo info = { .set_id = 1 };

	EXPECT_EQ(-EINVAL, pfm_getinfo_evtsets(counting_context(0), &info, 1));
	EXPECT_TRUE(is_zero(&info.set_flags, sizeof(info) - 4));
}

TEST(delete_reads_only_its_own_array)
{
	struct pfarg_setdesc *sets = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int fd = counting_context(0), count = PAGE / sizeof(*sets);

	ASSERT_EQ(0, mprotect(sets + count, PAGE, PROT_NONE));
	for (int i = 0; i < count; i++)
		sets[i].set_id = i + 1;
	MUST(pfm_create_evtsets(fd, sets, count));
	EXPECT_EQ(0, pfm_delete_evtsets(fd, sets, count));
}

TEST(set_0_cannot_be_deleted)
{
	const int fd = counting_context(0);

	MUST(create_set(fd, 1, 0, 0));
	EXPECT_EQ(-EINVAL, delete_set(fd, 0));
}

TEST(refused_set_is_not_created)
{
	struct pfarg_setinfo info = { .set_id = 1 };
	const int fd = counting_context(0);

	ASSERT_EQ(-EINVAL, create_set(fd, 1, PFM_SETFL_TIME_SWITCH, 0));
	EXPECT_EQ(-EINVAL, pfm_getinfo_evtsets(fd, &info, 1));
}

TEST(implied_pmds_belong_to_the_named_set)
{
	const struct pfarg_pmd pmd = { .reg_set = 1, .reg_smpl_pmds = { BIT(1) } };
	struct pfarg_pmd in_set_0 = { .reg_num = 1 };
	const int fd = MUST(create_context(0));

	MUST(create_set(fd, 1, 0, 0));
	MUST(pfm_write_pmds(fd, &pmd, 1));
	EXPECT_EQ(0, read_pmd(fd, 1, 1));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(fd, &in_set_0, 1));
}

TEST(load_forgets_the_reset_list)
{
	const struct pfarg_start first = { .start_set = 0 };
	struct pfarg_pmd pmd = periodic_pmd(0, 0, 1000);
	const int fd = counting_context(0);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(create_set(fd, 1, 0, 0));
	pmd.reg_flags = PFM_REGFL_OVFL_NOTIFY;
	pmd.reg_reset_pmds[0] = BIT(1);
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	MUST(pfm_unload_context(fd));

	MUST(load_set_on(fd, 1, worker_create(ANY_CPU)->pid));
	MUST(pfm_start(fd, &first));
	EXPECT_COUNT(0, read_pmd(fd, 0, 0));
	EXPECT_COUNT(1000, read_pmd(fd, 0, 1));
}

TEST_HARNESS_MAIN
