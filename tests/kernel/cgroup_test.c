// SPDX-License-Identifier: GPL-2.0
/* Kernel memory is charged to the caller's cgroup, held to its limit, and given back. */
#include "lib/cgroup.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define NR_SETS 200
#define BUFFER (512 * PAGE)
/* No context, set or perf event is smaller than this. */
#define LEAST 512

FIXTURE(cgroup)
{
	long long empty;
	int limit;
};

FIXTURE_SETUP(cgroup)
{
	pin_to_cpu(0);
	cgroup_enter();
	/* Opening it later would take memory. */
	self->limit = MUST(or_errno(open(CGROUP "memory.max", O_WRONLY)));
	self->empty = cgroup_charge();
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	cgroup_remove();
}

static void set_limit(int limit, long long bytes)
{
	char text[32];

	MUST(or_errno(write(limit, text, sprintf(text, "%lld", bytes))));
}

/* Like other small allocations, ours call the OOM killer before they fail. */
static void escape_the_oom_killer(void)
{
	MUST(write_text("/proc/self/oom_score_adj", "-1000"));
}

static int context_with_sets(void)
{
	const int fd = MUST(create_context(0));

	for (int set = 0; set < NR_SETS; set++)
		add_overflow_set(fd, set, BIT(40));
	return fd;
}

TEST_F(cgroup, contexts_are_charged)
{
	for (int i = 0; i < NR_SETS; i++)
		MUST(create_context(PFM_FL_USER_READ));
	/* Each has a set and a view too. */
	EXPECT_LE(NR_SETS * (2 * LEAST + PAGE), cgroup_charge() - self->empty);
	closefrom(self->limit + 1);
	EXPECT_EQ(0, cgroup_excess_over(self->empty));
}

TEST_F(cgroup, sets_and_their_events_are_charged)
{
	const int fd = context_with_sets();
	const long long unloaded = cgroup_charge();

	EXPECT_LE(NR_SETS * LEAST, unloaded - self->empty);
	MUST(load_self(fd));
	/* Each set has two events, and a group for them. */
	EXPECT_LE(NR_SETS * 3 * LEAST, cgroup_charge() - unloaded);
	close(fd);
	EXPECT_EQ(0, cgroup_excess_over(self->empty));
}

TEST_F(cgroup, buffer_is_charged_until_it_is_unmapped)
{
	const int fd = MUST(create_default(0, BUFFER));
	const void *hdr = map_default(fd, PAGE);

	close(fd);
	EXPECT_LE(BUFFER, cgroup_charge() - self->empty);
	munmap((void *)hdr, PAGE);
	EXPECT_EQ(0, cgroup_excess_over(self->empty + 2 * PAGE /* of page tables */));
}

TEST_F(cgroup, buffer_beyond_the_limit_is_refused_and_kills_nobody)
{
	set_limit(self->limit, self->empty + BUFFER);
	EXPECT_EQ(-ENOMEM, create_default(0, 2 * BUFFER));
	EXPECT_EQ(0, read_number(SYSFS "smpl_buffer_mem_cur"));
	EXPECT_EQ(0, close(create_default(0, BUFFER / 2)));
	EXPECT_NE(NULL, strstr(read_text(CGROUP "memory.events"), "oom_kill 0"));
}

TEST_F(cgroup, sets_beyond_the_limit_are_refused)
{
	const int fd = counting_context(0);
	int set = 0, err;

	escape_the_oom_killer();
	set_limit(self->limit, cgroup_charge() + NR_SETS * LEAST);
	do
		err = create_set(fd, ++set, 0, 0);
	while (!err);
	set_limit(self->limit, BIT(40));

	EXPECT_EQ(-ENOMEM, err);
	EXPECT_GE(NR_SETS, set);
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "memory"));
	EXPECT_EQ(0, create_set(fd, set, 0, 0));
}

TEST_F(cgroup, load_beyond_the_limit_is_refused_and_can_be_retried)
{
	const int fd = context_with_sets();
	int err;

	escape_the_oom_killer();
	set_limit(self->limit, cgroup_charge() + NR_SETS * LEAST);
	err = load_self(fd);
	set_limit(self->limit, BIT(40));

	EXPECT_EQ(-ENOMEM, err);
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "memory"));
	ASSERT_EQ(0, load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(100), read_pmd(fd, 0, 1));
	close(fd);
	EXPECT_EQ(0, cgroup_excess_over(self->empty));
}

TEST_HARNESS_MAIN
