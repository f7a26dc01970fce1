// SPDX-License-Identifier: GPL-2.0
/* Faults that the perfmon2 patch for Linux 2.6 had, and that this implementation must not. */
#include <cpuid.h>
#include <pthread.h>
#include <sys/resource.h>
#include <x86intrin.h>

#include "lib/accounts.h"
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define BAD_POINTER ((void *)8)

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

TEST(timeouts_have_a_floor)
{
	const int fd = MUST(create_context(0));
	struct pfarg_setinfo info;

	add_timed_set(fd, 0, 1);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	info = set_info(fd, 0);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(3000), read_pmd(fd, 0, 0));
	EXPECT_GE(info.set_act_duration / (100 * MICROSECOND) + 1, info.set_runs);
}

TEST(cpu_and_thread_contexts_do_not_exclude_each_other)
{
	MUST(load_on(counting_context(PFM_FL_SYSTEM_WIDE), 0));
	EXPECT_EQ(0, load_self(counting_context(0)));
	EXPECT_EQ(0, load_on(counting_context(PFM_FL_SYSTEM_WIDE), 1));
}

TEST(context_that_was_never_loaded_holds_no_counter)
{
	const int idle = MUST(create_context(PFM_FL_SYSTEM_WIDE)), fd = MUST(create_context(0));

	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		count_on(idle, 0, reg, BRANCHES, USER);
		count_on(fd, 0, reg, BRANCHES, USER);
	}
	ASSERT_EQ(0, load_self(fd));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(1000), read_pmd(fd, 0, 0));
}

TEST(load_with_a_bad_set_leaves_the_thread_free)
{
	EXPECT_EQ(-EINVAL, load_set_on(counting_context(0), 9, gettid()));
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, load_self(counting_context(0)));
}

TEST(thread_cannot_block_on_itself)
{
	EXPECT_EQ(-EINVAL, load_self(counting_context(PFM_FL_NOTIFY_BLOCK)));
}

TEST(restart_works_after_a_signal_has_ended_the_block)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(PFM_FL_NOTIFY_BLOCK, 10000);

	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	await_message(fd);
	worker_await_sleep(worker);
	kill(worker->pid, SIGSTOP);
	worker_wait(worker);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	kill(worker->pid, SIGCONT);
	await_message(fd);
	worker_await_sleep(worker);
	EXPECT_COUNT(JOB_PROGRESS(20000), worker_progress(worker));
}

TEST(remote_restart_is_complete_when_it_returns)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = default_context(0, 512, 1000);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	monitor(fd, worker->pid);
	worker_run(worker, 5000);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, hdr->hdr_count);
	EXPECT_EQ(-1000ULL, read_pmd(fd, 0, 0));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
}

TEST(full_queue_keeps_restarts_and_the_end)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(0, 1000);

	monitor(fd, worker->pid);
	for (int i = 0; i < 10; i++) {
		worker_run(worker, 300);
		ASSERT_EQ(0, pfm_restart(fd));
	}
	worker_exit(worker);
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(PFM_MSG_OVFL, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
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

TEST(duration_is_counting_time_and_timeouts_are_per_set)
{
	const int fd = MUST(create_context(0));
	__u64 duration;

	add_timed_set(fd, 0, 100 * SECOND);
	add_timed_set(fd, 1, 500 * SECOND);
	monitor(fd, gettid());
	duration = set_info(fd, 0).set_act_duration;
	EXPECT_LT(duration, set_info(fd, 0).set_act_duration);
	EXPECT_EQ(500 * SECOND, set_info(fd, 1).set_timeout);
	MUST(pfm_stop(fd));
	duration = set_info(fd, 0).set_act_duration;
	loop_nops(1000, NULL);
	MUST(pfm_stop(fd));
	EXPECT_EQ(duration, set_info(fd, 0).set_act_duration);
}

TEST(timed_set_after_an_overflow_set_gets_its_whole_slice)
{
	const int fd = MUST(create_context(0));

	add_overflow_set(fd, 0, 1000);
	add_timed_set(fd, 1, 100 * SECOND);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(3000) - 1000, read_pmd(fd, 1, 0));
	EXPECT_EQ(1, set_info(fd, 0).set_runs);
}

TEST(bad_pmd_after_a_good_one_is_reported)
{
	const struct pfarg_pmd pmds[] = { { .reg_value = 42 }, { .reg_num = PFM_MAX_PMDS - 1 } };
	const int fd = MUST(create_context(0));

	EXPECT_EQ(-EINVAL, pfm_write_pmds(fd, pmds, 2));
	EXPECT_EQ(42, read_pmd(fd, 0, 0));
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

TEST(each_group_restricts_only_its_own_kind)
{
	change_setting(SYSFS "task_group", "4242");
	EXPECT_LE(0, create_context(PFM_FL_SYSTEM_WIDE));
	change_setting(SYSFS "task_group", "-1");
	change_setting(SYSFS "sys_group", "4242");
	EXPECT_LE(0, create_context(0));
}

TEST(bad_settings_are_refused_and_mode_is_gone)
{
	EXPECT_EQ(-EINVAL, write_text(SYSFS "task_group", "users"));
	EXPECT_EQ(-EINVAL, write_text(SYSFS "sys_group", "-2"));
	EXPECT_EQ(-EINVAL, write_text(SYSFS "arg_mem_max", "4095"));
	EXPECT_EQ(-EINVAL, write_text(SYSFS "smpl_buffer_mem_max", "4095"));
	EXPECT_EQ(-ENOENT, write_text(SYSFS "mode", "1"));
}

static void allow_one_locked_page(void)
{
	const struct rlimit limit = { .rlim_cur = PAGE, .rlim_max = PAGE };

	change_setting(PARANOID, "2");
	change_setting(SYSCTL "perf_event_mlock_kb", "0");
	MUST(or_errno(setrlimit(RLIMIT_MEMLOCK, &limit)));
}

TEST(locked_memory_returns_to_the_account_that_was_charged)
{
	int fd;

	allow_one_locked_page();
	act_as(OTHER_ACCOUNT);
	fd = MUST(create_default(0, PAGE));
	act_as(OTHER_ACCOUNT - 1);
	MUST(create_default(0, PAGE));
	close(fd);
	EXPECT_EQ(-ENOMEM, create_default(0, PAGE));
	act_as(OTHER_ACCOUNT);
	EXPECT_LE(0, create_default(0, PAGE));
}

TEST(cap_ipc_lock_lifts_the_locked_memory_limit)
{
	allow_one_locked_page();
	become_user_with(CAP_IPC_LOCK);
	EXPECT_LE(0, create_default(0, 16 * PAGE));
}

TEST(load_on_self_works_in_a_pid_namespace)
{
	pid_t child;

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	child = MUST(or_errno(fork()));
	if (!child) {
		const int fd = counting_context(0);

		_exit(load_on(fd, 1) || run_counted(fd, loop_short, 10, NULL) ||
		      !read_pmd(fd, 0, 0));
	}
	EXPECT_EQ(0, wait_for(child));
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

TEST(rdpmc_shows_no_other_tasks_counts)
{
	struct worker *worker = worker_create(0);
	const int theirs = MUST(create_context(0)), ours = MUST(create_context(PFM_FL_USER_READ));
	const struct pfm_view *view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, ours,
					   PFM_VIEW_OFFSET);

	ASSERT_NE(MAP_FAILED, view);
	pin_to_cpu(0);
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(theirs, 0, reg, BRANCHES, USER);
	count_on(ours, 0, 0, BRANCHES, USER);
	monitor(theirs, worker->pid);
	monitor(ours, gettid());
	worker_run(worker, 1000);
	for (int counter = 0; counter < pmu()->nr_general; counter++) {
		if (counter != view->pmds[0].index - 1)
			EXPECT_EQ(0, __rdpmc(counter));
	}
}

#define FIXED_ANY_THREAD BIT(2)

static bool any_thread_is_deprecated(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	return pmu()->intel && (eax & 0xff) >= 5 && (edx & BIT(15));
}

/* Where the bit is reserved it is cleared, and there is nothing to refuse. */
TEST(any_thread_is_privileged)
{
	const bool reserved = read_number(SYSFS "pmu_desc/pmc0/rsvd_msk") & SEL_ANY_THREAD;
	const __u64 value = selector(CYCLES, USER) | SEL_ANY_THREAD;
	const int fd = counting_context(0);

	change_setting(PARANOID, "1");
	/* A CPU that would ignore the bit refuses it to everyone. */
	if (any_thread_is_deprecated()) {
		EXPECT_EQ(-EINVAL, write_pmc(fd, 0, 0, value));
		EXPECT_NE(NULL, strstr(status_of(fd).refusal, "no any-thread mode"));
		EXPECT_EQ(-EINVAL, write_pmc(fd, 0, PMC_FIXED, FIXED_ANY_THREAD | USER));
		return;
	}
	EXPECT_EQ(0, write_pmc(fd, 0, 0, value));
	become_ordinary_user();
	EXPECT_EQ(reserved ? 0 : -EACCES, write_pmc(fd, 0, 1, value));
	EXPECT_EQ(reserved ? 0 : -EACCES, load_self(fd));
}

TEST(close_detaches_from_a_sleeping_target_at_once)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = counting_context(0);

	monitor(fd, worker->pid);
	close(fd);
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, load_on(counting_context(0), worker->pid));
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
