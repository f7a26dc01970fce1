// SPDX-License-Identifier: GPL-2.0
/* PID namespaces: ids come in as the caller sees them, and go out as the creator does. */
#include <sched.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

/* Returns only in a child that is process 1 of a new namespace. */
static void enter_namespace(void)
{
	pid_t child;

	MUST(or_errno(unshare(CLONE_NEWPID)));
	child = MUST(or_errno(fork()));
	if (child)
		_exit(wait_for(child));
}

static void overflow_on_self(int fd)
{
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 15, NULL));
}

TEST(message_and_status_use_inner_ids)
{
	struct pfarg_msg msg;
	struct worker *worker;
	int fd;

	enter_namespace();
	worker = worker_create(ANY_CPU);
	fd = notifying_context(0, 1000);
	monitor(fd, 2);
	worker_run(worker, 1000);
	msg = await_message(fd);
	EXPECT_EQ(2, msg.msg_ovfl_pid);
	EXPECT_EQ(2, msg.msg_ovfl_tid);
	EXPECT_EQ(2, status_of(fd).target);
}

TEST(samples_use_inner_ids)
{
	const struct pfm_dfl_smpl_entry *entry;
	const struct pfm_ring_entry *ring_entry;
	int fd;

	enter_namespace();
	pin_to_cpu(0);
	fd = default_context(0, PAGE, 1000);
	overflow_on_self(fd);
	entry = default_entry(map_default(fd, PAGE), 0, 0);
	EXPECT_EQ(1, entry->pid);
	EXPECT_EQ(1, entry->tgid);
	MUST(pfm_unload_context(fd));

	fd = ring_context(0, SMALLEST_RING, 0, 1000);
	overflow_on_self(fd);
	ring_entry = ring_take(map_rings(fd), 0);
	ASSERT_NE(NULL, ring_entry);
	EXPECT_EQ(1, ring_entry->pid);
	EXPECT_EQ(1, ring_entry->tid);
}

TEST(outer_id_means_nothing_inside)
{
	const pid_t outer = getpid();

	enter_namespace();
	EXPECT_EQ(-ESRCH, load_on(counting_context(0), outer));
}

TEST(outer_creator_gets_outer_ids)
{
	const int fd = notifying_context(0, 1000);
	pid_t child;

	MUST(or_errno(unshare(CLONE_NEWPID)));
	child = MUST(or_errno(fork()));
	if (!child) {
		overflow_on_self(fd);
		_exit(0);
	}
	ASSERT_EQ(0, wait_for(child));
	EXPECT_EQ(child, await_message(fd).msg_ovfl_tid);
}

TEST(task_outside_the_namespace_has_id_zero)
{
	struct pfarg_msg msg;
	int fd;

	pin_to_cpu(0);
	await_quiet();
	worker_release(worker_create(1), FOREVER);
	enter_namespace();
	fd = notifying_context(PFM_FL_SYSTEM_WIDE, 1000);
	monitor(fd, 1);
	msg = await_message(fd);
	EXPECT_EQ(PFM_MSG_OVFL, msg.msg_type);
	EXPECT_EQ(0, msg.msg_ovfl_pid);
	EXPECT_EQ(0, msg.msg_ovfl_tid);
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

TEST_HARNESS_MAIN
