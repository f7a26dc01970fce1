// SPDX-License-Identifier: GPL-2.0
/* Each way in which a call fails for a thread that monitors itself. */
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define BAD_POINTER ((void *)8)
#define PMC_PEBS 17
#define ABSENT 200

static char zeroes[8192];

FIXTURE(calls)
{
	int fd;
};

FIXTURE_SETUP(calls)
{
	self->fd = counting_context(0);
}

FIXTURE_TEARDOWN(calls)
{
	EXPECT_EQ(0, close(self->fd));
}

TEST_F(calls, create_efault)
{
	EXPECT_EQ(-EFAULT, pfm_create_context(BAD_POINTER, NULL, NULL, 0));
}

TEST_F(calls, create_efault_format_name)
{
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EFAULT, pfm_create_context(&ctx, BAD_POINTER, zeroes, 64));
}

TEST_F(calls, create_einval_unknown_format)
{
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "Default", zeroes, 64));
}

TEST_F(calls, create_ignores_the_argument_without_a_format)
{
	const struct pfarg_ctx ctx = {};

	EXPECT_LE(0, pfm_create_context(&ctx, NULL, BAD_POINTER, 12345));
}

TEST_F(calls, create_ignores_unknown_flags)
{
	EXPECT_LE(0, create_context(0x80000004));
}

TEST_F(calls, create_einval_blocking_a_cpu)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK));
}

TEST_F(calls, create_einval_both_vector_forms)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD));
}

TEST_F(calls, create_enfile)
{
	const struct rlimit none = {};

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-ENFILE, create_context(0));
}

TEST_F(calls, write_pmcs_einval_absent_register)
{
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, pmu()->nr_general, 0));
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, PFM_MAX_PMCS, 0));
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, 0xffff, 0));
}

TEST_F(calls, write_pmcs_einval_absent_set)
{
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 1, 0, 0));
}

TEST_F(calls, write_pmcs_einval_flags)
{
	const struct pfarg_pmc pmc = { .reg_flags = PFM_REGFL_OVFL_NOTIFY };

	EXPECT_EQ(-EINVAL, pfm_write_pmcs(self->fd, &pmc, 1));
}

TEST_F(calls, write_pmcs_einval_no_emul64_outside_selectors)
{
	const struct pfarg_pmc pmc = { .reg_num = PMC_FIXED, .reg_flags = PFM_REGFL_NO_EMUL64 };

	EXPECT_EQ(-EINVAL, pfm_write_pmcs(self->fd, &pmc, 1));
}

TEST_F(calls, write_pmcs_einval_pebs)
{
	EXPECT_EQ(pmu()->intel ? 0 : -EINVAL, write_pmc(self->fd, 0, PMC_PEBS, 0));
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, PMC_PEBS, 1));
}

TEST_F(calls, write_pmcs_stops_at_the_bad_element)
{
	const struct pfarg_pmc pmcs[] = {
		{ .reg_num = 0, .reg_value = selector(BRANCHES, USER) },
		{ .reg_num = ABSENT },
		{ .reg_num = 1, .reg_value = selector(INSTRUCTIONS, USER) },
	};

	count_on(self->fd, 0, 1, BRANCHES, USER);
	EXPECT_EQ(-EINVAL, pfm_write_pmcs(self->fd, pmcs, 3));
	ASSERT_EQ(0, load_self(self->fd));
	ASSERT_EQ(0, run_counted(self->fd, loop_nops, 10000, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(10000), read_pmd(self->fd, 0, 0));
	EXPECT_COUNT(LOOP_BRANCHES(10000), read_pmd(self->fd, 0, 1));
}

TEST_F(calls, write_pmds_einval_absent_register)
{
	EXPECT_EQ(-EINVAL, write_pmd(self->fd, 0, pmu()->nr_general, 0));
	EXPECT_EQ(-EINVAL, write_pmd(self->fd, 0, PFM_MAX_PMDS, 0));
	EXPECT_EQ(-EINVAL, write_pmd(self->fd, 0, 0xffff, 0));
}

TEST_F(calls, write_pmds_einval_absent_set)
{
	EXPECT_EQ(-EINVAL, write_pmd(self->fd, 1, 0, 0));
}

TEST_F(calls, write_pmds_einval_flags)
{
	EXPECT_EQ(-EINVAL, arm_pmd(self->fd, 0, 0, 1000, PFM_REGFL_NO_EMUL64));
}

TEST_F(calls, write_pmds_einval_absent_smpl_pmd)
{
	const struct pfarg_pmd low = { .reg_smpl_pmds = { BIT(pmu()->nr_general) } };
	const struct pfarg_pmd high = { .reg_smpl_pmds = { 0, 0, 0, 0, 1 } };

	EXPECT_EQ(-EINVAL, pfm_write_pmds(self->fd, &low, 1));
	EXPECT_EQ(-EINVAL, pfm_write_pmds(self->fd, &high, 1));
}

TEST_F(calls, write_pmds_einval_absent_reset_pmd)
{
	const struct pfarg_pmd low = { .reg_reset_pmds = { BIT(pmu()->nr_general) } };
	const struct pfarg_pmd high = { .reg_reset_pmds = { 0, 0, 0, 0, 1 } };

	EXPECT_EQ(-EINVAL, pfm_write_pmds(self->fd, &low, 1));
	EXPECT_EQ(-EINVAL, pfm_write_pmds(self->fd, &high, 1));
}

TEST_F(calls, write_pmds_stops_at_the_bad_element)
{
	const struct pfarg_pmd pmds[] = {
		{ .reg_num = 0, .reg_value = 7 },
		{ .reg_num = ABSENT },
		{ .reg_num = 1, .reg_value = 9 },
	};

	ASSERT_EQ(0, write_pmd(self->fd, 0, 1, 5));
	EXPECT_EQ(-EINVAL, pfm_write_pmds(self->fd, pmds, 3));
	EXPECT_EQ(7, read_pmd(self->fd, 0, 0));
	EXPECT_EQ(5, read_pmd(self->fd, 0, 1));
}

TEST_F(calls, read_pmds_einval_absent_register)
{
	struct pfarg_pmd pmd = { .reg_num = ABSENT };

	EXPECT_EQ(-EINVAL, pfm_read_pmds(self->fd, &pmd, 1));
}

TEST_F(calls, read_pmds_einval_absent_set)
{
	struct pfarg_pmd pmd = { .reg_set = 1 };

	EXPECT_EQ(-EINVAL, pfm_read_pmds(self->fd, &pmd, 1));
}

TEST_F(calls, read_pmds_einval_not_in_use)
{
	struct pfarg_pmd pmd = { .reg_num = 1 };

	ASSERT_EQ(0, write_pmc(self->fd, 0, 1, selector(BRANCHES, USER)));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(self->fd, &pmd, 1));
}

TEST_F(calls, naming_a_pmd_puts_it_in_use)
{
	const struct pfarg_pmd pmd = { .reg_reset_pmds = { BIT(1) } };

	ASSERT_EQ(0, pfm_write_pmds(self->fd, &pmd, 1));
	EXPECT_EQ(0, read_pmd(self->fd, 0, 1));
}

TEST_F(calls, read_pmds_efault_read_only_array)
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EFAULT, pfm_read_pmds(self->fd, page, 1));
}

TEST_F(calls, getinfo_evtsets_efault_read_only_array)
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT_EQ(-EFAULT, pfm_getinfo_evtsets(self->fd, page, 1));
}

TEST_F(calls, read_pmds_fills_elements_before_the_bad_one)
{
	struct pfarg_pmd pmds[] = { { .reg_num = 0 }, { .reg_num = ABSENT } };

	ASSERT_EQ(0, write_pmd(self->fd, 0, 0, 7));
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(self->fd, pmds, 2));
	EXPECT_EQ(7, pmds[0].reg_value);
}

TEST_F(calls, load_ebadf)
{
	EXPECT_EQ(-EBADF, load_self(STDERR_FILENO));
}

TEST_F(calls, load_efault)
{
	EXPECT_EQ(-EFAULT, pfm_load_context(self->fd, BAD_POINTER));
}

TEST_F(calls, load_ebusy_when_loaded)
{
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EBUSY, load_self(self->fd));
}

TEST_F(calls, load_eexist_until_another_unloads)
{
	const int other = counting_context(0);

	take_places(gettid(), 0, PLACES - 1);
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EEXIST, load_self(other));
	ASSERT_EQ(0, pfm_unload_context(self->fd));
	EXPECT_EQ(0, load_self(other));
}

TEST_F(calls, load_eexist_with_no_counter_enabled)
{
	take_places(gettid(), 0, PLACES);
	EXPECT_EQ(-EEXIST, load_self(self->fd));
}

TEST_F(calls, load_einval_absent_set_leaves_no_trace)
{
	const struct pfarg_load load = { .load_pid = gettid(), .load_set = 1 };

	EXPECT_EQ(-EINVAL, pfm_load_context(self->fd, &load));
	take_places(gettid(), 0, PLACES);
}

TEST_F(calls, load_einval_blocking_oneself)
{
	EXPECT_EQ(-EINVAL, load_self(counting_context(PFM_FL_NOTIFY_BLOCK)));
}

TEST_F(calls, load_esrch_zero_is_not_self)
{
	EXPECT_EQ(-ESRCH, load_on(self->fd, 0));
}

TEST_F(calls, load_esrch_no_such_thread)
{
	EXPECT_EQ(-ESRCH, load_on(self->fd, INT_MAX));
	EXPECT_EQ(-ESRCH, load_on(self->fd, -1));
}

TEST_F(calls, start_ebadf)
{
	EXPECT_EQ(-EBADF, pfm_start(STDERR_FILENO, NULL));
}

TEST_F(calls, start_efault)
{
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EFAULT, pfm_start(self->fd, BAD_POINTER));
}

TEST_F(calls, start_einval_unloaded)
{
	EXPECT_EQ(-EINVAL, pfm_start(self->fd, NULL));
}

TEST_F(calls, start_einval_absent_set)
{
	const struct pfarg_start start = { .start_set = 1 };

	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EINVAL, pfm_start(self->fd, &start));
}

TEST_F(calls, stop_ebadf)
{
	EXPECT_EQ(-EBADF, pfm_stop(STDERR_FILENO));
}

TEST_F(calls, stop_einval_unloaded)
{
	EXPECT_EQ(-EINVAL, pfm_stop(self->fd));
}

TEST_F(calls, restart_ebadf)
{
	EXPECT_EQ(-EBADF, pfm_restart(STDERR_FILENO));
}

TEST_F(calls, restart_ebusy_unloaded)
{
	EXPECT_EQ(-EBUSY, pfm_restart(self->fd));
}

TEST_F(calls, restart_ebusy_none_owed)
{
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EBUSY, pfm_restart(self->fd));
}

TEST_F(calls, unload_ebadf)
{
	EXPECT_EQ(-EBADF, pfm_unload_context(STDERR_FILENO));
}

TEST_F(calls, unload_succeeds_when_unloaded)
{
	EXPECT_EQ(0, pfm_unload_context(self->fd));
}

TEST_F(calls, order_is_efault_state_element)
{
	const struct pfarg_setdesc absent = { .set_id = 1 };

	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(-EFAULT, pfm_delete_evtsets(self->fd, BAD_POINTER, 1));
	EXPECT_EQ(-EBUSY, pfm_delete_evtsets(self->fd, &absent, 1));
}

TEST(load_with_a_bad_set_leaves_the_thread_free)
{
	EXPECT_EQ(-EINVAL, load_set_on(counting_context(0), 9, gettid()));
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, load_self(counting_context(0)));
}

static void *sleep_forever(void *unused)
{
	pause();
	return NULL;
}

TEST(failed_calls_leak_no_file)
{
	const int fd = counting_context(0);
	pthread_t thread;
	int ends[2];
	char byte;

	/* Calls take a reference only if the descriptor table is shared. */
	ASSERT_EQ(0, pthread_create(&thread, NULL, sleep_forever, NULL));
	ASSERT_EQ(0, pipe2(ends, O_NONBLOCK));
	for (int call = PFM_CALL_WRITE_PMCS; call <= PFM_CALL_UNLOAD_CONTEXT; call++) {
		struct pfarg_setinfo argument = {};

		EXPECT_EQ(-EBADF, or_errno(syscall(pfm_number(call), ends[1], &argument, 1)));
	}
	close(ends[1]);
	EXPECT_EQ(0, read(ends[0], &byte, 1));

	MUST(load_self(fd));
	EXPECT_EQ(-EFAULT, pfm_start(fd, BAD_POINTER));
	close(fd);
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
}

TEST(bad_format_name_pointer_is_efault)
{
	const struct pfm_dfl_smpl_arg arg = { .buf_size = PAGE };
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EFAULT, pfm_create_context(&ctx, BAD_POINTER, &arg, sizeof(arg)));
}

TEST_HARNESS_MAIN
