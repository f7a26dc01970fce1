// SPDX-License-Identifier: GPL-2.0
/* Who may monitor what, at each level of perf_event_paranoid. */
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/accounts.h"
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define NONE (-1)

/* Root makes these and hands them down, which must not widen what the holder may load. */
FIXTURE(paranoid)
{
	struct worker *stranger;
	int user_level, kernel_level, whole_cpu;
};

FIXTURE_VARIANT(paranoid)
{
	const char *level;
	int capability;
	int own, stranger, kernel, cpu;
};

/* clang-format off */
/* The level and a capability, then the results for: own thread, stranger, kernel, CPU. */
FIXTURE_VARIANT_ADD(paranoid, minus_1) { "-1", NONE, 0, -EPERM, 0, 0 };
FIXTURE_VARIANT_ADD(paranoid, 0) { "0", NONE, 0, -EPERM, 0, 0 };
FIXTURE_VARIANT_ADD(paranoid, 1) { "1", NONE, 0, -EPERM, 0, -EACCES };
FIXTURE_VARIANT_ADD(paranoid, 2) { "2", NONE, 0, -EPERM, -EACCES, -EACCES };
FIXTURE_VARIANT_ADD(paranoid, 3) { "3", NONE, -EACCES, -EACCES, -EACCES, -EACCES };
FIXTURE_VARIANT_ADD(paranoid, 2_perfmon) { "2", CAP_PERFMON, 0, 0, 0, 0 };
FIXTURE_VARIANT_ADD(paranoid, 3_perfmon) { "3", CAP_PERFMON, -EACCES, -EACCES, -EACCES, -EACCES };
FIXTURE_VARIANT_ADD(paranoid, 3_admin) { "3", CAP_SYS_ADMIN, 0, 0, 0, 0 };
/* clang-format on */

FIXTURE_SETUP(paranoid)
{
	self->stranger = worker_create_as(OTHER_ACCOUNT);
	self->user_level = counting_context(0);
	self->whole_cpu = counting_context(PFM_FL_SYSTEM_WIDE);
	self->kernel_level = counting_context(0);
	count_on(self->kernel_level, 0, 0, INSTRUCTIONS, KERNEL);
	change_setting(PARANOID, variant->level);
}

FIXTURE_TEARDOWN(paranoid)
{
	/* The worker's parent-death signal needs the right to kill it. */
	worker_release(self->stranger, 0);
}

static void give_up_root(int capability)
{
	if (capability == NONE)
		become_ordinary_user();
	else
		become_user_with(capability);
}

static int try_create(__u32 flags)
{
	const int fd = create_context(flags);

	return fd < 0 ? fd : close(fd);
}

TEST_F(paranoid, self)
{
	give_up_root(variant->capability);
	EXPECT_EQ(variant->own, try_create(0));
	EXPECT_EQ(variant->own, load_self(self->user_level));
}

TEST_F(paranoid, own_child)
{
	give_up_root(variant->capability);
	EXPECT_EQ(variant->own, load_on(self->user_level, worker_create(ANY_CPU)->pid));
}

TEST_F(paranoid, process_of_another_account)
{
	give_up_root(variant->capability);
	EXPECT_EQ(variant->stranger, load_on(self->user_level, self->stranger->pid));
}

TEST_F(paranoid, kernel_level)
{
	const __u64 fixed = fixed_control(PMD_FIXED + 1, KERNEL);
	const bool has_fixed = pmu()->nr_fixed;
	/* Level 3 bars creating and loading; writing a PMC is judged as at level 2. */
	const int write = variant->capability == NONE ? variant->kernel : 0;

	give_up_root(variant->capability);
	EXPECT_EQ(write, write_pmc(self->user_level, 0, 1, selector(CYCLES, KERNEL)));
	if (has_fixed)
		EXPECT_EQ(write, write_pmc(self->user_level, 0, PMC_FIXED, fixed));
	EXPECT_EQ(variant->kernel, load_self(self->kernel_level));
}

TEST_F(paranoid, whole_cpu)
{
	give_up_root(variant->capability);
	EXPECT_EQ(variant->cpu, try_create(PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(variant->cpu, load_on(self->whole_cpu, 0));
}

TEST(kernel_level_in_an_inactive_set_is_checked_at_load)
{
	const int fd = counting_context(0);

	change_setting(PARANOID, "2");
	MUST(create_set(fd, 1, 0, 0));
	count_on(fd, 1, 0, INSTRUCTIONS, KERNEL);
	become_ordinary_user();
	EXPECT_EQ(-EACCES, load_self(fd));
}

TEST(reload_on_the_same_thread_is_checked_afresh)
{
	const int fd = counting_context(0);

	change_setting(PARANOID, "2");
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	MUST(load_self(fd));
	MUST(pfm_unload_context(fd));
	become_ordinary_user();
	EXPECT_EQ(-EACCES, load_self(fd));
}

TEST(refused_kernel_bit_is_not_stored)
{
	int fd;

	change_setting(PARANOID, "2");
	become_ordinary_user();
	fd = counting_context(0);
	MUST(load_self(fd));
	EXPECT_EQ(-EACCES, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER_AND_KERNEL)));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "perf_event_paranoid"));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	EXPECT_COUNT(SHORT_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

TEST(undumpable_child_is_eperm)
{
	const int fd = counting_context(0);

	change_setting(PARANOID, "2");
	become_ordinary_user();
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	EXPECT_EQ(-EPERM, load_on(fd, worker_create(ANY_CPU)->pid));
	EXPECT_EQ(0, load_self(fd));
}

TEST(blocking_a_stranger_takes_more_than_cap_perfmon)
{
	struct worker *stranger = worker_create_as(OTHER_ACCOUNT);

	change_setting(PARANOID, "2");
	become_user_with(CAP_PERFMON);
	EXPECT_EQ(-EPERM, load_on(counting_context(PFM_FL_NOTIFY_BLOCK), stranger->pid));
	worker_exit(stranger);
}

TEST(passed_descriptor_grants_what_is_set_up_and_no_more)
{
	struct worker *stranger = worker_create_as(OTHER_ACCOUNT);
	const int fd = counting_context(0);

	change_setting(PARANOID, "2");
	MUST(load_on(fd, stranger->pid));
	become_ordinary_user();
	EXPECT_EQ(-EPERM, write_pmc(fd, 0, 0, selector(BRANCHES, USER)));
	EXPECT_EQ(0, pfm_start(fd, NULL));
	worker_run(stranger, 1000);
	EXPECT_EQ(0, pfm_stop(fd));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
	EXPECT_EQ(0, pfm_unload_context(fd));
	EXPECT_EQ(-EPERM, load_on(fd, stranger->pid));
	worker_exit(stranger);
}

TEST(passed_cpu_descriptor_cannot_be_reprogrammed)
{
	const int fd = counting_context(PFM_FL_SYSTEM_WIDE);

	change_setting(PARANOID, "2");
	MUST(load_on(fd, 1));
	become_ordinary_user();
	EXPECT_EQ(-EACCES, write_pmc(fd, 0, 0, selector(BRANCHES, USER)));
	EXPECT_EQ(0, pfm_start(fd, NULL));
}

TEST(passed_counting_descriptor_cannot_be_made_to_give_addresses)
{
	struct worker *stranger = worker_create_as(OTHER_ACCOUNT);
	const int on_cpu = counting_context(PFM_FL_SYSTEM_WIDE);
	const int on_kernel = counting_context(0);
	const int on_stranger = counting_context(0);

	change_setting(PARANOID, "2");
	count_on(on_kernel, 0, 1, INSTRUCTIONS, KERNEL);
	MUST(load_on(on_cpu, 1));
	MUST(load_self(on_kernel));
	MUST(load_on(on_stranger, stranger->pid));
	EXPECT_EQ(0, arm_pmd(on_kernel, 0, 0, 1000, PFM_REGFL_OVFL_NOTIFY));

	become_ordinary_user();
	EXPECT_EQ(-EACCES, arm_pmd(on_cpu, 0, 0, 1000, PFM_REGFL_OVFL_NOTIFY));
	EXPECT_EQ(-EACCES, arm_pmd(on_kernel, 0, 1, 1000, PFM_REGFL_OVFL_NOTIFY));
	EXPECT_EQ(-EPERM, arm_pmd(on_stranger, 0, 0, 1000, PFM_REGFL_OVFL_NOTIFY));
	EXPECT_EQ(0, write_pmd(on_stranger, 0, 0, 5));
	EXPECT_EQ(0, arm_pmd(on_kernel, 0, 0, 2000, PFM_REGFL_OVFL_NOTIFY));
	worker_exit(stranger);
}

static bool another_process_sees(int fd)
{
	const pid_t watcher = MUST(or_errno(fork()));
	char path[48];

	if (watcher)
		return wait_for(watcher) == 42;
	close(fd);
	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", getppid(), fd);
	_exit(strstr(read_text(path), "pfm-pmd") ? 42 : 0);
}

TEST(fdinfo_shows_a_context_only_to_its_creators_equals)
{
	const int roots = counting_context(PFM_FL_SYSTEM_WIDE);

	EXPECT_TRUE(another_process_sees(roots));
	become_ordinary_user();
	EXPECT_FALSE(another_process_sees(roots));
	EXPECT_TRUE(another_process_sees(counting_context(0)));
}

TEST(inheriting_monitor_does_not_keep_a_set_uid_program_from_counting)
{
	const int fd = counting_context(PFM_FL_INHERIT);
	const pid_t user = MUST(or_errno(fork()));
	int input;
	pid_t cat;

	if (!user) {
		monitor(fd, spawn_cat(true, &input));
		exec_cat(input);
		_exit(raise(SIGSTOP));
	}
	MUST(or_errno(waitpid(user, NULL, WUNTRACED)));
	cat = status_of(fd).target;
	take_places(cat, 0, PLACES - 1);
	EXPECT_EQ(0, load_on(counting_context(0), cat));
	EXPECT_EQ(0, pfm_unload_context(fd));
	EXPECT_EQ(-EEXIST, load_on(counting_context(0), cat));
	kill(user, SIGCONT);
	EXPECT_EQ(0, wait_for(user));
}

TEST(ordinary_exec_stays_monitored)
{
	const int fd = counting_context(0);
	int input;

	change_setting(PARANOID, "2");
	monitor(fd, spawn_cat(false, &input));
	exec_cat(input);
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	EXPECT_LT(10000, read_pmd(fd, 0, 0));
}

TEST(set_uid_exec_ends_monitoring_for_good)
{
	const int fd = counting_context(0);
	struct pfarg_msg msg;
	__u64 count;
	pid_t cat;
	int input;

	change_setting(PARANOID, "2");
	cat = spawn_cat(true, &input);
	monitor(fd, cat);
	exec_cat(input);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(PFM_MSG_END, msg.msg_type);
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_TARGET_GONE);
	count = read_pmd(fd, 0, 0);
	EXPECT_GT(10000, count);

	EXPECT_EQ(-EINVAL, pfm_start(fd, NULL));
	EXPECT_EQ(-EPERM, load_on(fd, cat));
	EXPECT_EQ(0, write_pmc(fd, 0, 0, selector(CYCLES, USER)));
	close(input);
	EXPECT_EQ(0, wait_for(cat));
	EXPECT_EQ(count, read_pmd(fd, 0, 0));
}

TEST(ordinary_user_gets_neither_the_kernel_nor_a_cpu)
{
	change_setting(PARANOID, "2");
	become_ordinary_user();
	EXPECT_EQ(-EACCES, create_context(PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(-EACCES, write_pmc(counting_context(0), 0, 0, selector(CYCLES, KERNEL)));
}

TEST(set_uid_exec_detaches_even_a_masked_context)
{
	const int fd = notifying_context(0, 2);
	int input;

	change_setting(PARANOID, "2");
	monitor(fd, spawn_cat(true, &input));
	exec_cat(input);
	EXPECT_EQ(PFM_MSG_OVFL, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
}

TEST_HARNESS_MAIN
