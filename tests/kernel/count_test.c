// SPDX-License-Identifier: GPL-2.0
/* Counting loses and invents nothing. */
#include <sched.h>
#include <time.h>

#include "lib/self.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define ROUNDS 2000
#define SPIN 5000

static int loaded_context(void)
{
	const int fd = counting_context(0);

	count_on(fd, 0, 1, BRANCHES, USER);
	MUST(load_self(fd));
	return fd;
}

static struct step call_step(enum pfm_call call, int fd, const void *arg)
{
	return (struct step){ pfm_number(call), { fd, (long)arg, 1 }, SPIN };
}

TEST(each_general_counter_alone)
{
	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		const int fd = MUST(create_context(0));

		count_on(fd, 0, reg, INSTRUCTIONS, USER);
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
		EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, reg));
		close(fd);
	}
}

#define FIXED_TOTAL(reg) (EMULATED_STEP(reg) * NOPS_INSTRUCTIONS(ROUNDS))

/* Real cycles and slots only have to advance. */
static __u64 fixed_count(int fd, int reg)
{
	const __u64 value = read_pmd(fd, 0, reg);

	return reg == PMD_FIXED || pmu_is_exact() || !value ? value : FIXED_TOTAL(reg);
}

TEST(each_fixed_counter_alone)
{
	const int end = PMD_FIXED + pmu()->nr_fixed;

	EXPECT_LE(pmu()->intel ? 3 : 0, pmu()->nr_fixed);
	for (int reg = PMD_FIXED; reg < end; reg++) {
		const int fd = MUST(create_context(0));

		ASSERT_EQ(0, write_pmc(fd, 0, PMC_FIXED, fixed_control(reg, USER)));
		for (int any = PMD_FIXED; any < end; any++)
			ASSERT_EQ(0, write_pmd(fd, 0, any, 0));
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
		for (int any = PMD_FIXED; any < end; any++)
			EXPECT_COUNT(any == reg ? FIXED_TOTAL(reg) : 0, fixed_count(fd, any));
		close(fd);
	}
}

TEST(all_counters_together)
{
	const int end = PMD_FIXED + pmu()->nr_fixed;
	const int fd = MUST(create_context(0));
	__u64 control = 0;

	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(fd, 0, reg, reg % 2 ? BRANCHES : INSTRUCTIONS, USER);
	for (int reg = PMD_FIXED; reg < end; reg++) {
		control |= fixed_control(reg, USER);
		ASSERT_EQ(0, write_pmc(fd, 0, PMC_FIXED, control));
		ASSERT_EQ(0, write_pmd(fd, 0, reg, 0));
	}
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		EXPECT_COUNT(reg % 2 ? LOOP_BRANCHES(ROUNDS) : NOPS_INSTRUCTIONS(ROUNDS),
			     read_pmd(fd, 0, reg));
	for (int reg = PMD_FIXED; reg < end; reg++)
		EXPECT_COUNT(FIXED_TOTAL(reg), fixed_count(fd, reg));
}

TEST(the_emulated_models_offer_every_counter)
{
	const int intel = __builtin_cpu_is("core2") ? 2 : pmu_is_emulated_spr() ? 8 : 4;
	const int amd = __builtin_cpu_is("amdfam10h") ? 4 : 6;

	if (!pmu_is_emulated())
		SKIP(return, "not the emulator");
	EXPECT_EQ(pmu()->intel ? intel : amd, pmu()->nr_general);
	EXPECT_EQ(pmu_is_emulated_spr() ? 4 : pmu()->intel ? 3 : 0, pmu()->nr_fixed);
}

TEST(nothing_counts_outside_start_and_stop)
{
	const int fd = loaded_context();

	loop_nops(ROUNDS, NULL);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	for (int i = 0; i < 50; i++) {
		ASSERT_EQ(0, run_counted(fd, loop_nops, 100, NULL));
		loop_nops(100, NULL);
	}
	EXPECT_COUNT(50 * NOPS_INSTRUCTIONS(100), read_pmd(fd, 0, 0));
	EXPECT_COUNT(50 * LOOP_BRANCHES(100), read_pmd(fd, 0, 1));
}

TEST(nothing_counts_without_the_enable_bit_or_a_level)
{
	const int fd = loaded_context();

	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER) & ~SEL_ENABLE));
	ASSERT_EQ(0, write_pmc(fd, 0, 1, selector(INSTRUCTIONS, USER) & ~SEL_USER));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, read_pmd(fd, 0, 1));
}

TEST(reserved_bits_are_corrected)
{
	const __u64 reserved = read_number(SYSFS "pmu_desc/pmc0/rsvd_msk");
	const int fd = loaded_context();

	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER) ^ reserved));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(across_system_calls)
{
	struct step call = { .number = SYS_getppid, .spin = 1 };
	const int fd = loaded_context();

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 500, &call));
	EXPECT_COUNT(step_instructions(500, 1), read_pmd(fd, 0, 0));
	EXPECT_COUNT(RUN_BRANCHES + 500 * (STEP_BRANCHES + 1), read_pmd(fd, 0, 1));
}

TEST(across_sleeps_longer_than_the_idle_limit)
{
	const struct timespec nap = { .tv_nsec = 25000000 };
	struct step call = { SYS_nanosleep, { (long)&nap }, SPIN };
	const int fd = loaded_context();

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 3, &call));
	ASSERT_EQ(0, call.result);
	EXPECT_COUNT(step_instructions(3, SPIN), read_pmd(fd, 0, 0));
}

TEST(across_migrations)
{
	const int fd = loaded_context();
	struct step steps[20];

	for (int i = 0; i < ARRAY_SIZE(steps); i += 2)
		migration_steps(&steps[i], SPIN);
	ASSERT_EQ(0, run_counted(fd, loop_script, ARRAY_SIZE(steps), steps));
	for (int i = 0; i < ARRAY_SIZE(steps); i++)
		ASSERT_EQ(0, steps[i].result);
	EXPECT_COUNT(step_instructions(ARRAY_SIZE(steps), SPIN), read_pmd(fd, 0, 0));
}

TEST(beside_another_monitored_process_on_one_cpu)
{
	struct step yield = { .number = SYS_sched_yield };
	pid_t child;
	int fd;

	pin_to_cpu(0);
	child = MUST(or_errno(fork()));
	yield.spin = child ? 3000 : 5000;
	fd = loaded_context();
	ASSERT_EQ(0, run_counted(fd, loop_syscall, 100, &yield));
	EXPECT_COUNT(step_instructions(100, yield.spin), read_pmd(fd, 0, 0));
	if (child)
		EXPECT_EQ(0, wait_for(child));
}

TEST(across_reloads)
{
	const int fds[] = { counting_context(0), counting_context(0) };

	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(0, load_self(fds[i % 2]));
		ASSERT_EQ(0, run_counted(fds[i % 2], loop_nops, 100 + i % 2, NULL));
		ASSERT_EQ(0, pfm_unload_context(fds[i % 2]));
	}
	EXPECT_COUNT(5 * NOPS_INSTRUCTIONS(100), read_pmd(fds[0], 0, 0));
	EXPECT_COUNT(5 * NOPS_INSTRUCTIONS(101), read_pmd(fds[1], 0, 0));
}

TEST(a_reload_counts_the_new_event)
{
	const int fd = loaded_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(BRANCHES, USER)));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS) + LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(unload_stops_and_load_does_not_start)
{
	const struct pfarg_load load = { .load_pid = gettid() };
	const int fd = loaded_context();
	struct step steps[] = {
		call_step(PFM_CALL_UNLOAD_CONTEXT, fd, NULL),
		call_step(PFM_CALL_LOAD_CONTEXT, fd, &load),
	};

	ASSERT_EQ(0, run_counted(fd, loop_script, 2, steps));
	EXPECT_COUNT(RUN_INSTRUCTIONS_BEFORE_LOOP + STEP_LENGTH_TO_CALL, read_pmd(fd, 0, 0));
}

TEST(repeating_start_and_stop_is_harmless)
{
	const int fd = loaded_context();
	struct step start = call_step(PFM_CALL_START, fd, NULL);

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 3, &start));
	EXPECT_EQ(0, start.result);
	EXPECT_EQ(0, pfm_stop(fd));
	EXPECT_COUNT(step_instructions(3, SPIN), read_pmd(fd, 0, 0));
}

TEST(a_read_while_running_is_live)
{
	const int fd = loaded_context();
	struct pfarg_pmd pmd = {};
	struct step read = call_step(PFM_CALL_READ_PMDS, fd, &pmd);

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 3, &read));
	EXPECT_COUNT(RUN_INSTRUCTIONS_BEFORE_LOOP + 2 * (STEP_LENGTH + SHORT_LENGTH * SPIN) +
			     STEP_LENGTH_TO_CALL,
		     pmd.reg_value);
	EXPECT_COUNT(step_instructions(3, SPIN), read_pmd(fd, 0, 0));
}

TEST(a_pmd_write_while_running_acts_at_once)
{
	const struct pfarg_pmd pmd = { .reg_value = 77777 };
	const int fd = loaded_context();
	struct step write = call_step(PFM_CALL_WRITE_PMDS, fd, &pmd);

	ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &write));
	EXPECT_COUNT(77777 + step_instructions(1, SPIN) - RUN_INSTRUCTIONS_BEFORE_LOOP -
			     STEP_LENGTH_TO_CALL,
		     read_pmd(fd, 0, 0));
}

TEST(a_pmc_write_while_running_acts_at_once)
{
	const struct pfarg_pmc pmc = { .reg_num = 1, .reg_value = selector(INSTRUCTIONS, USER) };
	const int fd = loaded_context();
	struct step steps[] = {
		{ .number = SYS_getppid, .spin = SPIN },
		call_step(PFM_CALL_WRITE_PMCS, fd, &pmc),
	};
	const __u64 branches_before = 1 + STEP_BRANCHES + SPIN + 1;
	const __u64 instructions_after = step_instructions(1, SPIN) - RUN_INSTRUCTIONS_BEFORE_LOOP -
					 STEP_LENGTH_TO_CALL;

	ASSERT_EQ(0, run_counted(fd, loop_script, 2, steps));
	ASSERT_EQ(0, steps[1].result);
	EXPECT_COUNT(step_instructions(2, SPIN), read_pmd(fd, 0, 0));
	EXPECT_COUNT(branches_before + instructions_after, read_pmd(fd, 0, 1));
}

TEST(values_carry_past_every_hardware_width)
{
	const int fd = loaded_context();
	struct pfarg_msg msg;

	for (int bit = 30; bit < 64; bit++) {
		ASSERT_EQ(0, write_pmd(fd, 0, 0, BIT(bit) - 100));
		ASSERT_EQ(0, run_counted(fd, loop_nops, 100, NULL));
		EXPECT_COUNT(NOPS_INSTRUCTIONS(100), read_pmd(fd, 0, 0) - (BIT(bit) - 100));
	}
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(a_read_changes_only_its_output_fields)
{
	const int fd = loaded_context();
	struct pfarg_pmd expected, pmd;

	ASSERT_EQ(0, write_pmd(fd, 0, 0, 42));
	memset(&pmd, 0xa5, sizeof(pmd));
	pmd.reg_num = 0;
	pmd.reg_set = 0;
	expected = pmd;
	expected.reg_value = 42;
	expected.reg_last_reset_val = 42;
	expected.reg_ovfl_switch_cnt = 0;
	ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(0, memcmp(&expected, &pmd, sizeof(pmd)));
}

TEST(the_kernel_level_counts_the_kernel_only)
{
	struct step call = { .number = SYS_getppid, .spin = 1 };
	const int fd = loaded_context();
	__u64 least = ~0ULL;

	/* The least of a few, because the work of interrupts counts too. */
	for (int i = 0; i < 3; i++) {
		count_on(fd, 0, 1, INSTRUCTIONS, KERNEL);
		ASSERT_EQ(0, run_counted(fd, loop_nops, 50000, NULL));
		if (least > read_pmd(fd, 0, 1))
			least = read_pmd(fd, 0, 1);
	}
	EXPECT_GT(NOPS_INSTRUCTIONS(50000) / 2, least);
	ASSERT_EQ(0, write_pmd(fd, 0, 1, 0));
	ASSERT_EQ(0, run_counted(fd, loop_syscall, 500, &call));
	EXPECT_LT(500 * 50, read_pmd(fd, 0, 1));
}

TEST(reads_are_monotonic_across_hardware_wraps)
{
	const int widths[] = { 31, 32, 40, 47, 48 };
	const int fd = counting_context(0);

	monitor(fd, gettid());
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		__u64 last = BIT(widths[i]) - 500;

		MUST(write_pmd(fd, 0, 0, last));
		while (last < BIT(widths[i]) + 500) {
			const __u64 value = read_pmd(fd, 0, 0);

			ASSERT_LT(last, value);
			ASSERT_GT(last + COUNT_SLACK, value);
			last = value;
		}
	}
}

/* The exact emulator never applies the tolerances. */
TEST(no_tolerance_lets_a_dead_counter_pass)
{
	for (__u64 expected = 1; expected < 4 * COUNT_SLACK; expected++) {
		ASSERT_FALSE(is_near(expected, 0, COUNT_SLACK));
		ASSERT_FALSE(is_near(-expected, 0, COUNT_SLACK));
		ASSERT_TRUE(is_near(expected, expected + MAX_SKID, COUNT_SLACK));
	}
	EXPECT_TRUE(is_near(10000, 10000 - COUNT_SLACK, COUNT_SLACK));
	EXPECT_FALSE(is_near(10000, 10000 + 2 * COUNT_SLACK, COUNT_SLACK));
}

TEST_HARNESS_MAIN
