// SPDX-License-Identifier: GPL-2.0
/* A seccomp filter that denies perf_event_open() denies contexts, by every way in. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "lib/support.h"
#include "../kselftest_harness.h"

#define ROUNDS 1000
/* perf_event_open() has 298 in one ABI and 336 in the other. */
#define IN_THE_OTHER_ABI (298 + 336 - SYS_perf_event_open)

#define CALL_NUMBER offsetof(struct seccomp_data, nr)
#define PID_ARGUMENT offsetof(struct seccomp_data, args[1])

/* The action is for that call, if the word at the offset has the value. */
static void filter_if(int call, __u32 offset, __u32 value, __u32 action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, CALL_NUMBER),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { .len = ARRAY_SIZE(code), .filter = code };

	MUST(or_errno(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)));
	MUST(or_errno(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)));
}

static void filter(int call, __u32 action)
{
	filter_if(call, CALL_NUMBER, call, action);
}

static int create_by_ioctl(__u32 flags)
{
	const struct pfarg_create create = { .ctx.ctx_flags = flags };
	const int device = MUST(or_errno(open(PFM_DEVICE, O_RDONLY)));

	return or_errno(ioctl(device, PFM_IOC_CREATE_CONTEXT(0), &create));
}

static __u64 count_loop(int fd)
{
	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, ROUNDS, NULL));
	MUST(pfm_unload_context(fd));
	return read_pmd(fd, 0, 0);
}

/* clang-format off */
FIXTURE(denying) {};
/* clang-format on */

FIXTURE_VARIANT(denying)
{
	__u32 action;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(denying, error) { SECCOMP_RET_ERRNO | EACCES };
FIXTURE_VARIANT_ADD(denying, kill_thread) { SECCOMP_RET_KILL_THREAD };
FIXTURE_VARIANT_ADD(denying, kill_process) { SECCOMP_RET_KILL_PROCESS };
FIXTURE_VARIANT_ADD(denying, trap) { SECCOMP_RET_TRAP };
FIXTURE_VARIANT_ADD(denying, trace) { SECCOMP_RET_TRACE };
FIXTURE_VARIANT_ADD(denying, supervise) { SECCOMP_RET_USER_NOTIF };
/* clang-format on */

FIXTURE_SETUP(denying)
{
	filter(SYS_perf_event_open, variant->action);
}

FIXTURE_TEARDOWN(denying)
{
}

/* The filter's own action is not taken, or this process would die. */
TEST_F(denying, creation_is_eperm)
{
	EXPECT_EQ(-EPERM, create_context(0));
	EXPECT_EQ(-EPERM, create_context(PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(-EPERM, create_by_ioctl(0));
	EXPECT_EQ(-EPERM, create_by_ioctl(PFM_FL_SYSTEM_WIDE));
}

TEST(filters_that_let_the_call_run_change_nothing)
{
	filter(SYS_perf_event_open, SECCOMP_RET_ALLOW);
	filter(SYS_perf_event_open, SECCOMP_RET_LOG);
	filter(IN_THE_OTHER_ABI, SECCOMP_RET_KILL_PROCESS);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_loop(MUST(create_context(0))));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_loop(MUST(create_by_ioctl(0))));
}

TEST(a_later_filter_that_allows_undoes_nothing)
{
	filter(SYS_perf_event_open, SECCOMP_RET_ERRNO | EACCES);
	filter(SYS_perf_event_open, SECCOMP_RET_ALLOW);
	EXPECT_EQ(-EPERM, create_context(0));
}

TEST(a_filter_can_deny_cpus_alone)
{
	filter_if(SYS_perf_event_open, PID_ARGUMENT, -1, SECCOMP_RET_ERRNO | EACCES);
	EXPECT_EQ(-EPERM, create_context(PFM_FL_SYSTEM_WIDE));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_loop(MUST(create_context(0))));
}

TEST(a_filter_can_deny_another_thread_alone)
{
	const int fd = counting_context(0);

	filter_if(SYS_perf_event_open, PID_ARGUMENT, getppid(), SECCOMP_RET_ERRNO | EACCES);
	EXPECT_EQ(-EPERM, load_on(fd, getppid()));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_loop(fd));
}

TEST(a_filter_after_creation_denies_the_load)
{
	const struct pfarg_load load = { .load_pid = gettid() };
	const int fd = counting_context(0);

	filter(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	EXPECT_EQ(-EPERM, load_self(fd));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "seccomp"));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "perf_event_open"));
	EXPECT_EQ(-EPERM, or_errno(ioctl(fd, PFM_IOC_LOAD_CONTEXT, &load)));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
}

TEST(a_filter_after_the_load_denies_new_events_and_the_next_load)
{
	const int fd = counting_context(0);

	ASSERT_EQ(0, load_self(fd));
	filter(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	EXPECT_EQ(-EPERM, write_pmc(fd, 0, 0, selector(BRANCHES, USER)));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_EQ(-EPERM, load_self(fd));
}

TEST_HARNESS_MAIN
