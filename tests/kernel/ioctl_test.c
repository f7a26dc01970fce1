// SPDX-License-Identifier: GPL-2.0
/* The twelve calls as ioctls. */
#include <sys/ioctl.h>

#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define ROUNDS 1000
#define PERIOD 10000

struct create_default {
	struct pfarg_create create;
	struct pfm_dfl_smpl_arg arg;
};

static int request(int fd, unsigned int number, const void *arg)
{
	return or_errno(ioctl(fd, number, arg));
}

static int ask_device(unsigned int number, const void *arg)
{
	const int device = MUST(or_errno(open(PFM_DEVICE, O_RDONLY)));
	const int result = request(device, number, arg);

	close(device);
	return result;
}

static int create_by_ioctl(__u32 flags)
{
	const struct pfarg_create create = { .ctx.ctx_flags = flags };

	return ask_device(PFM_IOC_CREATE_CONTEXT(0), &create);
}

static int load_self_by_ioctl(int fd)
{
	const struct pfarg_load load = { .load_pid = gettid() };

	return request(fd, PFM_IOC_LOAD_CONTEXT, &load);
}

TEST(registers_are_written_and_read)
{
	const struct pfarg_pmc pmcs[] = {
		{ .reg_num = 0, .reg_value = selector(INSTRUCTIONS, USER) },
		{ .reg_num = 1, .reg_value = selector(BRANCHES, USER) },
	};
	struct pfarg_pmd pmds[] = { { .reg_num = 0, .reg_value = 7 }, { .reg_num = 1 } };
	const int fd = MUST(create_by_ioctl(0));

	ASSERT_EQ(0, request(fd, PFM_IOC_WRITE_PMCS(2), pmcs));
	ASSERT_EQ(0, request(fd, PFM_IOC_WRITE_PMDS(2), pmds));
	ASSERT_EQ(0, load_self_by_ioctl(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, request(fd, PFM_IOC_READ_PMDS(2), pmds));
	EXPECT_COUNT(7 + NOPS_INSTRUCTIONS(ROUNDS), pmds[0].reg_value);
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), pmds[1].reg_value);
}

/* A request without an argument must not look at what stands in its place. */
TEST(start_stop_and_unload_change_the_state)
{
	const void *junk = (void *)1;
	const int fd = counting_context(0);

	EXPECT_EQ(-EINVAL, request(fd, PFM_IOC_START, junk));
	ASSERT_EQ(0, load_self_by_ioctl(fd));
	ASSERT_EQ(0, request(fd, PFM_IOC_START, junk));
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_STARTED);
	ASSERT_EQ(0, request(fd, PFM_IOC_STOP, junk));
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_STARTED);
	ASSERT_EQ(0, request(fd, PFM_IOC_UNLOAD_CONTEXT, junk));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
}

TEST(restart_unmasks)
{
	const int fd = notifying_context(0, PERIOD);

	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(-EBUSY, request(fd, PFM_IOC_RESTART, NULL));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(PFM_STATE_MASKED, status_of(fd).state);
	EXPECT_EQ(0, request(fd, PFM_IOC_RESTART, NULL));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	EXPECT_EQ(-(__u64)PERIOD, read_pmd(fd, 0, 0));
}

TEST(sets_are_created_started_and_deleted)
{
	const struct pfarg_setdesc sets[] = { { .set_id = 3 }, { .set_id = 5 } };
	struct pfarg_setinfo infos[] = { { .set_id = 3 }, { .set_id = 5 } };
	const struct pfarg_start start = { .start_set = 5 };
	const int fd = counting_context(0);

	ASSERT_EQ(0, request(fd, PFM_IOC_CREATE_EVTSETS(2), sets));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, request(fd, PFM_IOC_START_SET, &start));
	ASSERT_EQ(0, request(fd, PFM_IOC_GETINFO_EVTSETS(2), infos));
	EXPECT_EQ(0, infos[0].set_runs);
	EXPECT_EQ(1, infos[1].set_runs);

	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, request(fd, PFM_IOC_DELETE_EVTSETS(1), &sets[1]));
	EXPECT_EQ(-EINVAL, request(fd, PFM_IOC_GETINFO_EVTSETS(2), infos));
	EXPECT_EQ(1, status_of(fd).refusal_element);
}

TEST(creation_takes_flags_and_a_format)
{
	struct create_default block = {
		.create = { .ctx.ctx_flags = PFM_FL_CLOEXEC, .format = PFM_DFL_SMPL_NAME },
		.arg.buf_size = 2 * PAGE,
	};
	const int fd = MUST(ask_device(PFM_IOC_CREATE_CONTEXT(sizeof(block.arg)), &block));

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(2 * PAGE, map_default(fd, PAGE)->hdr_buf_size);

	EXPECT_EQ(-EINVAL, ask_device(PFM_IOC_CREATE_CONTEXT(sizeof(block.arg) - 8), &block));
	memset(block.create.format, 'x', PFM_FORMAT_NAME_LEN);
	EXPECT_EQ(-EINVAL, ask_device(PFM_IOC_CREATE_CONTEXT(sizeof(block.arg)), &block));
}

TEST(a_request_must_be_true_to_its_argument)
{
	const unsigned int wrong[] = {
		PFM_IOC_CREATE_CONTEXT(0),
		PFM_IOC_CALL(WRITE_PMDS, _IOC_WRITE, sizeof(struct pfarg_pmd) + 8),
		PFM_IOC_INOUT(WRITE_PMDS, pfarg_pmd, 1),
		PFM_IOC_IN(READ_PMDS, pfarg_pmd, 1),
		PFM_IOC_IN(LOAD_CONTEXT, pfarg_load, 0),
		PFM_IOC_IN(LOAD_CONTEXT, pfarg_load, 2),
		PFM_IOC_CREATE_EVTSETS(256),
		PFM_IOC_IN(STOP, pfarg_start, 1),
		PFM_IOC_CALL(UNLOAD_CONTEXT, _IOC_NONE, 0),
		PFM_IOC_UNLOAD_CONTEXT + 1,
		_IOC(_IOC_WRITE, PFM_IOC_MAGIC + 1, PFM_CALL_UNLOAD_CONTEXT, 0),
	};
	const int fd = counting_context(0);
	char zeros[PAGE] = {}, cause[64];

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		const int result = request(fd, wrong[i], zeros);
		const struct pfm_status status = status_of(fd);

		snprintf(cause, sizeof(cause), "there is no ioctl %#x", wrong[i]);
		EXPECT_EQ(-EINVAL, result);
		EXPECT_STREQ(cause, status.refusal);
	}
}

TEST(the_device_only_creates)
{
	char zeros[PAGE] = {};

	EXPECT_EQ(-ENOTTY, ask_device(PFM_IOC_STATUS, zeros));
	EXPECT_EQ(-ENOTTY, ask_device(PFM_IOC_WRITE_PMDS(1), zeros));
	EXPECT_EQ(-ENOTTY, ask_device(PFM_IOC_IN(CREATE_CONTEXT, pfarg_ctx, 1), zeros));
}

TEST(limits_and_bad_addresses)
{
	static struct pfarg_pmd pmds[64];
	const int fd = counting_context(0);

	change_setting(SYSFS "arg_mem_max", "4096");
	EXPECT_EQ(0, request(fd, PFM_IOC_READ_PMDS(4096 / sizeof(*pmds)), pmds));
	EXPECT_EQ(-E2BIG, request(fd, PFM_IOC_READ_PMDS(4096 / sizeof(*pmds) + 1), pmds));
	EXPECT_EQ(-EFAULT, request(fd, PFM_IOC_WRITE_PMDS(1), NULL));
	EXPECT_EQ(-EFAULT, request(fd, PFM_IOC_LOAD_CONTEXT, NULL));
	EXPECT_EQ(-EFAULT, ask_device(PFM_IOC_CREATE_CONTEXT(0), NULL));
}

TEST(the_caller_is_checked_not_the_opener)
{
	const struct pfarg_create whole_cpu = { .ctx.ctx_flags = PFM_FL_SYSTEM_WIDE };
	const struct pfarg_pmc kernel = { .reg_value = selector(INSTRUCTIONS, KERNEL) };
	const struct pfarg_load init = { .load_pid = 1 };
	const int device = MUST(or_errno(open(PFM_DEVICE, O_RDONLY)));
	const int fd = MUST(create_by_ioctl(0));

	change_setting(SYSCTL "perf_event_paranoid", "2");
	become_ordinary_user();
	EXPECT_EQ(-EACCES, request(device, PFM_IOC_CREATE_CONTEXT(0), &whole_cpu));
	EXPECT_EQ(-EACCES, request(fd, PFM_IOC_WRITE_PMCS(1), &kernel));
	EXPECT_EQ(-EPERM, request(fd, PFM_IOC_LOAD_CONTEXT, &init));
	EXPECT_EQ(0, load_self_by_ioctl(fd));
}

TEST(requests_are_traced_under_the_name_of_the_call)
{
	const int fd = counting_context(0);
	const int kmsg = kmsg_open();

	change_setting(SYSFS "debug", "1");
	request(fd, PFM_IOC_UNLOAD_CONTEXT, NULL);
	request(fd, PFM_IOC_STOP, NULL);
	EXPECT_NE(NULL, kmsg_find(kmsg, "perfmon: call: pfm_unload_context() = 0"));
	EXPECT_NE(NULL, kmsg_find(kmsg, "perfmon: call: pfm_stop() = -22: "));
}

TEST_HARNESS_MAIN
