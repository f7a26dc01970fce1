// SPDX-License-Identifier: GPL-2.0
/* Counting across an exec: PFM_FL_START_ON_EXEC, and programs that gain privilege. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/wait.h>

#include "lib/accounts.h"
#include "lib/racing.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define AT_EXEC (PFM_FL_INHERIT | PFM_FL_START_ON_EXEC)
#define ROUNDS 5000

/* A child that stops, works, stops again and then execs.  perf counts it from there as well. */
FIXTURE(at_exec)
{
	pid_t child;
	int perf;
};

FIXTURE_SETUP(at_exec)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
		.enable_on_exec = 1,
		.exclude_kernel = 1,
	};

	self->child = MUST(or_errno(fork()));
	if (!self->child) {
		raise(SIGSTOP);
		loop_nops(ROUNDS, NULL);
		execl("/dev/null", "no program", NULL);
		raise(SIGSTOP);
		exec_spinner(ROUNDS);
	}
	MUST(or_errno(waitpid(self->child, NULL, WUNTRACED)));
	self->perf = MUST(or_errno(syscall(SYS_perf_event_open, &attr, self->child, -1, -1, 0)));
}

FIXTURE_TEARDOWN(at_exec)
{
	if (!waitpid(self->child, NULL, WNOHANG))
		kill(self->child, SIGKILL);
}

/* Until the child stops or ends. */
static void advance(pid_t child)
{
	MUST(or_errno(kill(child, SIGCONT)));
	MUST(or_errno(waitpid(child, NULL, WUNTRACED)));
}

static __u64 perf_count(int perf)
{
	__u64 count;

	if (read(perf, &count, sizeof(count)) != sizeof(count) || count < ROUNDS * NOPS_LENGTH)
		fail("perf has not counted the new program");
	return count;
}

TEST_F(at_exec, the_load_starts_it_and_only_the_new_program_counts)
{
	const int fd = counting_context(AT_EXEC);

	ASSERT_EQ(0, load_on(fd, self->child));
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_STARTED);
	advance(self->child);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, set_info(fd, 0).set_act_duration);
	advance(self->child);
	EXPECT_SAME_COUNT(perf_count(self->perf), read_pmd(fd, 0, 0));
	EXPECT_EQ(0, status_of(fd).privileged_execs);
}

TEST_F(at_exec, a_start_counts_at_once)
{
	const int fd = counting_context(AT_EXEC), plain = counting_context(0);

	monitor(fd, self->child);
	monitor(plain, self->child);
	advance(self->child);
	EXPECT_LT(ROUNDS * NOPS_LENGTH, read_pmd(fd, 0, 0));
	advance(self->child);
	EXPECT_SAME_COUNT(read_pmd(plain, 0, 0), read_pmd(fd, 0, 0));
}

TEST_F(at_exec, every_rotating_set_begins_there)
{
	const struct pfarg_setdesc second = { .set_id = 1 };
	const int fd = counting_context(AT_EXEC | PFM_FL_ROTATE);

	ASSERT_EQ(0, pfm_create_evtsets(fd, &second, 1));
	count_on(fd, 1, 0, INSTRUCTIONS, USER);
	ASSERT_EQ(0, load_on(fd, self->child));
	advance(self->child);
	advance(self->child);
	for (int set = 0; set < 2; set++) {
		EXPECT_SAME_COUNT(perf_count(self->perf), read_pmd(fd, set, 0));
		EXPECT_EQ(set_info(fd, set).set_act_duration,
			  set_info(fd, set).set_enabled_duration);
	}
}

TEST_F(at_exec, a_stop_holds_across_it)
{
	const int fd = counting_context(AT_EXEC);

	ASSERT_EQ(0, load_on(fd, self->child));
	ASSERT_EQ(0, pfm_stop(fd));
	advance(self->child);
	advance(self->child);
	perf_count(self->perf);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
}

TEST(einval_for_start_on_exec_without_inherit)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_START_ON_EXEC));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_START_ON_EXEC | PFM_FL_ROTATE));
}

FIXTURE(privilege)
{
	int fd;
};

FIXTURE_VARIANT(privilege)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(privilege, gated) {};
FIXTURE_VARIANT_ADD(privilege, inheriting) { PFM_FL_INHERIT };
FIXTURE_VARIANT_ADD(privilege, rotating) { PFM_FL_ROTATE };
FIXTURE_VARIANT_ADD(privilege, both) { PFM_FL_INHERIT | PFM_FL_ROTATE };
/* clang-format on */

/* With a second set where there can be one, since perf tells each of them. */
FIXTURE_SETUP(privilege)
{
	const struct pfarg_setdesc second = { .set_id = variant->flags != PFM_FL_INHERIT };

	change_setting(PARANOID, "2");
	self->fd = counting_context(variant->flags);
	ASSERT_EQ(0, pfm_create_evtsets(self->fd, &second, 1));
	count_on(self->fd, second.set_id, 0, INSTRUCTIONS, USER);
}

FIXTURE_TEARDOWN(privilege)
{
}

static void run_cat(pid_t cat, int input)
{
	exec_cat(input);
	close(input);
	if (wait_for(cat))
		fail("cat has failed");
}

TEST_F(privilege, the_target_that_gains_it_is_counted_once)
{
	int input;
	const pid_t cat = spawn_cat(true, &input);

	monitor(self->fd, cat);
	run_cat(cat, input);
	EXPECT_EQ(1, status_of(self->fd).privileged_execs);
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_TARGET_GONE);
}

TEST_F(privilege, a_child_that_gains_it_is_counted_if_it_was_monitored)
{
	struct pfarg_msg msg;
	int input;
	pid_t cat;

	monitor(self->fd, gettid());
	cat = spawn_cat(true, &input);
	run_cat(cat, input);
	EXPECT_EQ(!!(variant->flags & PFM_FL_INHERIT), status_of(self->fd).privileged_execs);
	EXPECT_FALSE(status_of(self->fd).flags & PFM_STATUS_TARGET_GONE);
	EXPECT_EQ(-EAGAIN, take_message(self->fd, &msg));
}

TEST_F(privilege, an_ordinary_exec_and_an_exit_are_not)
{
	int input;
	const pid_t cat = spawn_cat(false, &input);

	monitor(self->fd, cat);
	run_cat(cat, input);
	EXPECT_EQ(0, status_of(self->fd).privileged_execs);
}

TEST_F(privilege, nor_is_an_exec_after_the_unload)
{
	int input;
	const pid_t cat = spawn_cat(true, &input);

	monitor(self->fd, cat);
	ASSERT_EQ(0, pfm_unload_context(self->fd));
	run_cat(cat, input);
	EXPECT_EQ(0, status_of(self->fd).privileged_execs);
}

static void *replace_the_process(void *unused)
{
	exec_spinner(1);
}

TEST_F(privilege, nor_is_a_target_that_another_threads_exec_ends)
{
	const pid_t child = MUST(or_errno(fork()));
	pthread_t thread;

	if (!child) {
		monitor(self->fd, gettid());
		MUST(-pthread_create(&thread, NULL, replace_the_process, NULL));
		_exit(pause());
	}
	ASSERT_EQ(0, wait_for(child));
	EXPECT_EQ(0, status_of(self->fd).privileged_execs);
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_TARGET_GONE);
}

TEST_HARNESS_MAIN
