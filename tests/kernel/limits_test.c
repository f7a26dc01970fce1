// SPDX-License-Identifier: GPL-2.0
/* The administrator's limits: locked memory, buffer memory, array sizes and groups. */
#include <grp.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "lib/accounts.h"
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define GROUP 4242
#define GROUP_TEXT "4242"
/* Fewer instructions than the buffers that are refused have pages. */
#define QUICK 8000000

FIXTURE(locked)
{
	__u64 allowance;
};

FIXTURE_SETUP(locked)
{
	const struct rlimit limit = { .rlim_cur = 8 * PAGE, .rlim_max = 16 * PAGE };

	change_setting(PARANOID, "2");
	change_setting(SYSCTL "perf_event_mlock_kb", "16");
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	self->allowance = get_nprocs() * 16 * 1024 + limit.rlim_cur;
}

FIXTURE_TEARDOWN(locked)
{
}

TEST_F(locked, allowance_is_perfs_plus_the_soft_limit)
{
	become_ordinary_user();
	EXPECT_EQ(-ENOMEM, create_default(0, self->allowance + 1));
	EXPECT_LE(0, create_default(0, self->allowance));
}

TEST_F(locked, whole_pages_add_up_until_a_close)
{
	int last = -1;

	become_ordinary_user();
	for (__u64 used = 0; used < self->allowance; used += PAGE)
		last = MUST(create_default(0, 1000));
	EXPECT_EQ(-ENOMEM, create_default(0, 1000));
	close(last);
	EXPECT_LE(0, create_default(0, 1000));
}

TEST_F(locked, mapping_holds_the_charge)
{
	const void *hdr;
	int fd;

	become_ordinary_user();
	fd = MUST(create_default(0, self->allowance));
	hdr = map_default(fd, PAGE);
	close(fd);
	EXPECT_EQ(-ENOMEM, create_default(0, PAGE));
	munmap((void *)hdr, PAGE);
	EXPECT_LE(0, create_default(0, self->allowance));
}

TEST_F(locked, fork_does_not_renew_the_allowance)
{
	pid_t child;

	become_ordinary_user();
	MUST(create_default(0, self->allowance));
	child = MUST(or_errno(fork()));
	if (!child)
		_exit(-create_default(0, PAGE));
	EXPECT_EQ(ENOMEM, wait_for(child));
}

TEST_F(locked, shared_rings_are_charged_once)
{
	struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING };
	struct pfm_ring_arg sharing = { .flags = PFM_RING_FL_SHARE };
	__u64 left;

	become_ordinary_user();
	sharing.share_fd = MUST(create_ring(0, &arg));
	left = self->allowance - map_rings(sharing.share_fd)->map_size;
	MUST(create_default(0, left));
	EXPECT_EQ(-ENOMEM, create_default(0, PAGE));
	EXPECT_EQ(-ENOMEM, create_ring(0, &arg));
	EXPECT_LE(0, create_ring(0, &sharing));
}

TEST(buffer_memory_is_shown_and_capped_even_for_root)
{
	int fd;

	ASSERT_EQ(0, read_number(SYSFS "smpl_buffer_mem_cur"));
	EXPECT_STREQ("18446744073709551615", read_text(SYSFS "smpl_buffer_mem_max"));
	change_setting(SYSFS "smpl_buffer_mem_max", "12288");
	fd = MUST(create_default(0, PAGE + 1));
	EXPECT_EQ(2 * PAGE, read_number(SYSFS "smpl_buffer_mem_cur"));
	EXPECT_EQ(-ENOMEM, create_default(0, PAGE + 1));
	EXPECT_LE(0, create_default(0, PAGE));
	close(fd);
	EXPECT_EQ(PAGE, read_number(SYSFS "smpl_buffer_mem_cur"));
}

TEST(cap_lowered_below_the_use_admits_nothing)
{
	MUST(create_default(0, 4 * PAGE));
	change_setting(SYSFS "smpl_buffer_mem_max", "8192");
	EXPECT_EQ(-ENOMEM, create_default(0, PAGE));
}

/* A failed creation leaves no context to ask, so the reason is in the trace. */
static void expect_refusal(struct __test_metadata *_metadata, int kmsg, __u64 size, int error,
			   const char *limit)
{
	__u64 spent = -cpu_instructions();

	EXPECT_EQ(error, create_default(0, size));
	spent += cpu_instructions();
	EXPECT_GT(QUICK, spent);
	EXPECT_NE(NULL, strstr(kmsg_find(kmsg, "pfm_create_context() = -") ?: "", limit))
	TH_LOG("%s is not named", limit);
}

TEST_F(locked, refusals_are_quick_and_name_the_limit)
{
	const struct rlimit no_files = {};
	const int kmsg = kmsg_open();

	change_setting(SYSFS "debug", "1");
	change_setting(SYSFS "smpl_buffer_mem_max", "0x800000000");
	become_ordinary_user();
	pin_to_cpu(0);
	expect_refusal(_metadata, kmsg, BIT(35), -ENOMEM, "RLIMIT_MEMLOCK");
	expect_refusal(_metadata, kmsg, BIT(36), -ENOMEM, "smpl_buffer_mem_max");
	expect_refusal(_metadata, kmsg, BIT(36) + 1, -ENOMEM, "at most 68719476736 bytes");
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &no_files));
	expect_refusal(_metadata, kmsg, PAGE, -ENFILE, "RLIMIT_NOFILE");
}

TEST(array_limit_follows_its_setting)
{
	static struct pfarg_pmd pmds[373];
	const int fd = counting_context(0);

	EXPECT_EQ(0, pfm_read_pmds(fd, pmds, 23));
	EXPECT_EQ(-E2BIG, pfm_read_pmds(fd, pmds, 24));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "arg_mem_max"));
	change_setting(SYSFS "arg_mem_max", "65536");
	EXPECT_EQ(0, pfm_read_pmds(fd, pmds, 372));
	EXPECT_EQ(-E2BIG, pfm_read_pmds(fd, pmds, 373));
}

TEST(groups_admit_only_their_members)
{
	const gid_t group = GROUP;

	change_setting(SYSFS "task_group", GROUP_TEXT);
	change_setting(SYSFS "sys_group", GROUP_TEXT);
	EXPECT_EQ(-EPERM, create_context(0));
	EXPECT_EQ(-EPERM, create_context(PFM_FL_SYSTEM_WIDE));
	ASSERT_EQ(0, setgroups(1, &group));
	EXPECT_LE(0, create_context(0));
	EXPECT_LE(0, create_context(PFM_FL_SYSTEM_WIDE));
}

TEST(groups_default_to_anyone)
{
	EXPECT_STREQ("-1", read_text(SYSFS "task_group"));
	EXPECT_STREQ("-1", read_text(SYSFS "sys_group"));
}

TEST(session_counts_follow_load_unload_and_exit)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int own = counting_context(0), cpu = counting_context(PFM_FL_SYSTEM_WIDE);

	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	MUST(load_self(own));
	MUST(load_on(counting_context(0), worker->pid));
	MUST(load_on(cpu, 1));
	EXPECT_EQ(2, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(1, read_number(SYSFS "sys_sessions_count"));
	worker_exit(worker);
	EXPECT_EQ(1, read_number(SYSFS "task_sessions_count"));
	MUST(pfm_unload_context(own));
	close(cpu);
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, read_number(SYSFS "sys_sessions_count"));
}

TEST(each_group_restricts_only_its_own_kind)
{
	change_setting(SYSFS "task_group", "4242");
	EXPECT_LE(0, create_context(PFM_FL_SYSTEM_WIDE));
	change_setting(SYSFS "task_group", "-1");
	change_setting(SYSFS "sys_group", "4242");
	EXPECT_LE(0, create_context(0));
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

TEST_HARNESS_MAIN
