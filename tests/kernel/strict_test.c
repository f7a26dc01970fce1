// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_STRICT: nothing is ignored, and a refused creation names its cause. */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "../kselftest_harness.h"

#define POISON 0x5a
#define KNOWN_FLAGS 0xffff83
#define UNKNOWN_REQUEST _IO(PFM_IOC_MAGIC, 0x7f)

FIXTURE(strict)
{
	struct pfarg_ctx ctx;
	char refusal[PFM_REFUSAL_LEN + 1];
	int device;
};

FIXTURE_VARIANT(strict)
{
	bool by_ioctl;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(strict, call) {};
FIXTURE_VARIANT_ADD(strict, ioctl) { true };
/* clang-format on */

FIXTURE_SETUP(strict)
{
	self->ctx.ctx_refusal = (uintptr_t)self->refusal;
	self->device = variant->by_ioctl ? MUST(or_errno(open(PFM_DEVICE, O_RDONLY))) : -1;
}

FIXTURE_TEARDOWN(strict)
{
}

/* Both formats' arguments begin with their size. */
static int create_with(FIXTURE_DATA(strict) * self, __u32 flags, const char *format, __u64 size)
{
	const struct pfm_ring_arg arg = { .ring_size = size };
	union {
		struct pfarg_create head;
		char whole[sizeof(struct pfarg_create) + sizeof(arg)];
	} request = {};

	memset(self->refusal, POISON, sizeof(self->refusal));
	self->ctx.ctx_flags = flags;
	if (self->device < 0)
		return pfm_create_context(&self->ctx, format, &arg, sizeof(arg));

	request.head.ctx = self->ctx;
	snprintf(request.head.format, sizeof(request.head.format), "%s", format ?: "");
	memcpy(request.head.format_arg, &arg, sizeof(arg));
	return or_errno(ioctl(self->device, PFM_IOC_CREATE_CONTEXT(sizeof(arg)), &request));
}

static int create(FIXTURE_DATA(strict) * self, __u32 flags)
{
	return create_with(self, PFM_FL_STRICT | flags, NULL, 0);
}

/* The text has the word, and the kernel has written nothing else. */
static bool says(const FIXTURE_DATA(strict) * self, const char *word)
{
	const size_t length = strnlen(self->refusal, PFM_REFUSAL_LEN);

	if (length == PFM_REFUSAL_LEN)
		fail("no text, where one about '%s' is due", word);
	for (size_t i = length + 1; i < PFM_REFUSAL_LEN; i++)
		if (self->refusal[i] && self->refusal[i] != POISON)
			fail("stray bytes follow '%s'", self->refusal);
	if (self->refusal[PFM_REFUSAL_LEN] != POISON)
		fail("the text runs past its room");
	if (!strstr(self->refusal, word))
		fprintf(stderr, "# the text is '%s'\n", self->refusal);
	return length && strstr(self->refusal, word);
}

TEST_F(strict, context_counts_and_shows_the_flag)
{
	const int fd = MUST(create(self, 0));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 10, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(10), read_pmd(fd, 0, 0));
	EXPECT_EQ(PFM_FL_STRICT, status_of(fd).ctx_flags);
}

TEST_F(strict, each_unknown_flag_is_refused)
{
	for (int bit = 0; bit < 32; bit++) {
		if (KNOWN_FLAGS & BIT(bit))
			continue;
		EXPECT_EQ(-EINVAL, create(self, BIT(bit)));
		EXPECT_TRUE(says(self, "flag"));
	}
}

TEST_F(strict, each_reserved_field_is_refused)
{
	self->ctx.ctx_reserved1 = 1;
	EXPECT_EQ(-EINVAL, create(self, 0));
	EXPECT_TRUE(says(self, "reserved"));
	self->ctx.ctx_reserved1 = 0;
	for (size_t i = 0; i < ARRAY_SIZE(self->ctx.ctx_reserved); i++) {
		self->ctx.ctx_reserved[i] = BIT(31);
		EXPECT_EQ(-EINVAL, create(self, 0));
		EXPECT_TRUE(says(self, "reserved"));
		self->ctx.ctx_reserved[i] = 0;
	}
}

/* Old programs leave anything in those fields. */
TEST_F(strict, without_it_they_are_ignored_and_no_text_is_written)
{
	self->ctx.ctx_reserved1 = 1;
	memset(self->ctx.ctx_reserved, POISON, sizeof(self->ctx.ctx_reserved));
	EXPECT_EQ(0, status_of(MUST(create_with(self, ~KNOWN_FLAGS, NULL, 0))).ctx_flags);
	EXPECT_EQ(-EINVAL, create_with(self, PFM_FL_START_ON_EXEC, NULL, 0));
	EXPECT_EQ(POISON, self->refusal[0]);
}

TEST_F(strict, flags_that_do_not_go_together_are_named)
{
	static const struct {
		__u32 flags;
		const char *word;
	} clashes[] = {
		{ PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK, "NOTIFY_BLOCK" },
		{ PFM_FL_INHERIT | PFM_FL_NOTIFY_BLOCK, "NOTIFY_BLOCK" },
		{ PFM_FL_START_ON_EXEC, "INHERIT" },
		{ PFM_FL_PROCESS, "INHERIT" },
		{ PFM_FL_THREAD_COUNTS | PFM_FL_ROTATE, "INHERIT" },
		{ PFM_FL_SKIP_THREADS, "INHERIT" },
		{ PFM_FL_INHERIT | PFM_FL_PROCESS | PFM_FL_SKIP_THREADS, "SKIP_THREADS" },
		{ PFM_FL_SKIP_FORKS, "INHERIT" },
		{ PFM_FL_SKIP_VFORKS, "INHERIT" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clashes); i++) {
		EXPECT_EQ(-EINVAL, create(self, clashes[i].flags));
		EXPECT_TRUE(says(self, clashes[i].word));
	}
}

TEST_F(strict, bad_formats_are_named)
{
	EXPECT_EQ(-EINVAL, create_with(self, PFM_FL_STRICT, "rung", PAGE));
	EXPECT_TRUE(says(self, "format"));
	EXPECT_EQ(-EINVAL, create_with(self, PFM_FL_STRICT, PFM_RING_NAME, 3 * PAGE));
	EXPECT_TRUE(says(self, "power of two"));
	EXPECT_EQ(-EINVAL,
		  create_with(self, PFM_FL_STRICT | PFM_FL_INHERIT, PFM_DFL_SMPL_NAME, PAGE));
	EXPECT_TRUE(says(self, "ring"));
}

TEST_F(strict, a_missing_permission_is_named)
{
	change_setting(PARANOID, "3");
	become_ordinary_user();
	EXPECT_EQ(-EACCES, create(self, 0));
	EXPECT_TRUE(says(self, "perf_event_paranoid"));
}

TEST_F(strict, the_group_is_named)
{
	change_setting(SYSFS "task_group", "12345");
	EXPECT_EQ(-EPERM, create(self, 0));
	EXPECT_TRUE(says(self, "task_group"));
}

TEST_F(strict, limits_are_named)
{
	const struct rlimit none = {};

	change_setting(SYSFS "smpl_buffer_mem_max", "4096");
	EXPECT_EQ(-ENOMEM, create_with(self, PFM_FL_STRICT, PFM_DFL_SMPL_NAME, 2 * PAGE));
	EXPECT_TRUE(says(self, "smpl_buffer_mem_max"));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-ENFILE, create(self, 0));
	EXPECT_TRUE(says(self, "descriptor"));
}

TEST_F(strict, the_text_needs_no_place_but_a_bad_one_is_efault)
{
	self->ctx.ctx_refusal = 0;
	EXPECT_EQ(-EINVAL, create(self, PFM_FL_PROCESS));
	self->ctx.ctx_refusal = 8;
	EXPECT_EQ(-EFAULT, create(self, PFM_FL_PROCESS));
}

TEST_F(strict, an_unknown_request_is_enotty)
{
	EXPECT_EQ(-ENOTTY, or_errno(ioctl(MUST(create(self, 0)), UNKNOWN_REQUEST, 0)));
	EXPECT_FALSE(isatty(MUST(create(self, 0))));
	EXPECT_EQ(ENOTTY, errno);
	EXPECT_EQ(-EINVAL, or_errno(ioctl(MUST(create_context(0)), UNKNOWN_REQUEST, 0)));
}

TEST_HARNESS_MAIN
