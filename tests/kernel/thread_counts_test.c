// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_THREAD_COUNTS: each followed thread's own counts. */
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "lib/crew_fixture.h"

#define TURNS 100
#define QUEUE_LIMIT 65536 /* for each set */
#define POLL_MARK 64

static struct pfm_thread_counts counts[2 * POLL_MARK];

/* PMD0 counts instructions, and PMD_SOFT faults. */
static int counts_context(__u32 flags)
{
	const int fd = following_context(PFM_FL_THREAD_COUNTS | flags);

	count_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	return fd;
}

static int take_all(int fd)
{
	return take_threads(fd, counts, ARRAY_SIZE(counts));
}

TEST_F(crew, an_exit_reports_who_it_was_and_what_it_counted)
{
	const int fd = counts_context(0);
	const pid_t first = self->first->tid;

	ASSERT_EQ(0, write_pmd(fd, 0, 0, 12345));
	monitor(fd, first);
	for (int forked = 0; forked < 2; forked++) {
		const __u64 before = now(CLOCK_MONOTONIC);
		struct member *member = crew_spawn(self->first, forked ? NEW_FORK : NEW_THREAD);
		const __u64 after = now(CLOCK_MONOTONIC);
		const pid_t tid = member->tid;

		crew_run(member, 1000);
		crew_touch(member, 7);
		EXPECT_EQ(0, take_all(fd));
		crew_exit(member);
		ASSERT_EQ(1, take_all(fd));
		EXPECT_EQ(tid, counts->tid);
		EXPECT_EQ(forked ? tid : first, counts->pid);
		EXPECT_EQ(forked ? first : getpid(), counts->parent_pid);
		EXPECT_EQ(0, counts->set);
		EXPECT_EQ(PFM_THREAD_EXITED, counts->flags);
		EXPECT_BETWEEN(before, counts->born, after);
		EXPECT_BETWEEN(after, counts->time, now(CLOCK_MONOTONIC));
		EXPECT_BETWEEN(1, counts->act_duration, counts->time - counts->born);
		EXPECT_EQ(counts->act_duration, counts->enabled_duration);
		EXPECT_COUNT(BIRTH_INSTRUCTIONS + ORDER_INSTRUCTIONS(1000) + ORDER_INSTRUCTIONS(0) +
				     7 * TOUCH_LENGTH + END_INSTRUCTIONS,
			     counts->values[0]);
		EXPECT_EQ(7 + forked * FORK_FAULTS, counts->values[PMD_SOFT]);
		counts->values[0] = 0;
		counts->values[PMD_SOFT] = 0;
		EXPECT_TRUE(is_zero(counts->values, sizeof(counts->values)));
	}
	crew_exit(self->first);
	ASSERT_EQ(1, take_all(fd));
	EXPECT_EQ(first, counts->tid);
	EXPECT_COUNT(2 * ORDER_INSTRUCTIONS(0) + END_INSTRUCTIONS, counts->values[0]);
}

/* perf swaps the events of two such threads, and does not take them off the counters. */
static void check_turns(struct __test_metadata *_metadata, struct member *first, int fd,
			int nr_sets)
{
	static const __u64 spins[] = { 500, 1000, 2000, 4000 };
	struct member *family[4] = { first };
	__u64 expected[4] = { 3 * ORDER_INSTRUCTIONS(0) };
	pid_t tids[4];

	monitor(fd, first->tid);
	for (int i = 1; i < 4; i++) {
		family[i] = crew_spawn(first, i == 3 ? NEW_FORK : NEW_THREAD);
		expected[i] = BIRTH_INSTRUCTIONS;
	}
	for (int i = 0; i < 4; i++) {
		tids[i] = family[i]->tid;
		expected[i] += TURNS_INSTRUCTIONS(TURNS, spins[i]);
	}
	crew_take_turns(family, spins, 4, TURNS);
	for (int i = 2; i < 4; i++) {
		crew_exit(family[i]);
		expected[i] += END_INSTRUCTIONS;
	}
	ASSERT_EQ(0, pfm_unload_context(fd));

	ASSERT_EQ(4 * nr_sets, take_all(fd));
	for (int i = 0; i < 4; i++) {
		__u64 count = 0, counting = 0, enabled = 0;

		for (int set = 0; set < nr_sets; set++) {
			const struct pfm_thread_counts *one = find_thread(counts, 4 * nr_sets,
									  tids[i], set);

			EXPECT_EQ(i < 2 ? PFM_THREAD_UNLOADED : PFM_THREAD_EXITED, one->flags);
			count += one->values[0];
			counting += one->act_duration;
			enabled = one->enabled_duration;
		}
		EXPECT_COUNT(expected[i], count);
		EXPECT_BETWEEN(enabled * 99 / 100, counting, enabled * 101 / 100);
	}
	for (int set = 0; set < nr_sets; set++) {
		__u64 sum = 0, counting = 0;

		for (int i = 0; i < 4; i++) {
			sum += find_thread(counts, 4 * nr_sets, tids[i], set)->values[0];
			counting += find_thread(counts, 4 * nr_sets, tids[i], set)->act_duration;
		}
		EXPECT_LT(0, sum);
		EXPECT_EQ(sum, read_pmd(fd, set, 0));
		EXPECT_EQ(counting, set_info(fd, set).set_act_duration);
	}
}

TEST_F(crew, threads_that_take_turns_on_a_cpu_keep_their_own)
{
	check_turns(_metadata, self->first, counts_context(0), 1);
}

TEST_F(crew, so_they_do_with_sets_that_rotate)
{
	const int fd = counts_context(PFM_FL_ROTATE);

	ASSERT_EQ(0, create_set(fd, 1, 0, 0));
	for (int set = 0; set < 2; set++) {
		fill_counters(fd, set);
		count_event(fd, core_event(set, 0, INSTRUCTIONS));
	}
	/* Where a fixed counter takes the instructions, the two still must not fit together. */
	for (int set = 0; set < 2 && pmu()->nr_fixed; set++)
		count_event(fd, core_event(set, PMD_FIXED, BRANCHES));
	check_turns(_metadata, self->first, fd, 2);
}

/* With inherit_stat, perf swaps the values back by itself. */
TEST_F(crew, and_beside_perfs_own_counts_for_each_thread)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.inherit = 1,
		.inherit_stat = 1,
		.exclude_kernel = 1,
	};
	const int perf =
		MUST(or_errno(syscall(SYS_perf_event_open, &attr, self->first->tid, -1, -1, 0)));
	const int fd = counts_context(0);
	__u64 count;

	check_turns(_metadata, self->first, fd, 1);
	ASSERT_EQ(sizeof(count), read(perf, &count, sizeof(count)));
	EXPECT_SAME_COUNT(count, read_pmd(fd, 0, 0));
}

TEST_F(crew, and_beside_another_such_context)
{
	const int other = counts_context(0), fd = counts_context(0);

	monitor(other, self->first->tid);
	check_turns(_metadata, self->first, fd, 1);
	ASSERT_EQ(0, pfm_unload_context(other));
	for (int i = 0; i < 4; i++) {
		const struct pfm_thread_counts one = take_thread(other);

		EXPECT_SAME_COUNT(find_thread(counts, 4, one.tid, 0)->values[0], one.values[0]);
	}
}

TEST_F(crew, a_report_has_the_living_that_have_run_and_changes_nothing)
{
	const int fd = counts_context(0);
	struct member *busy, *idle;

	ASSERT_EQ(0, load_on(fd, self->first->tid));
	busy = crew_spawn(self->first, NEW_THREAD);
	idle = crew_spawn(self->first, NEW_THREAD);
	MUST(crew_call(busy, SYS_prctl, PR_SET_NAME, (long)crew_share("busy", 5), 0));
	sleep_ms(5);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	for (int i = 1; i <= 3; i++) {
		crew_run(busy, 1000);
		ASSERT_EQ(0, i < 3 ? report_threads(fd) : pfm_unload_context(fd));
		ASSERT_EQ(1, take_all(fd));
		EXPECT_EQ(busy->tid, counts->tid);
		EXPECT_EQ(i < 3 ? 0 : PFM_THREAD_UNLOADED, counts->flags);
		EXPECT_STREQ("busy", counts->command);
		EXPECT_TRUE(is_zero(counts->command + 4, sizeof(counts->command) - 4));
		EXPECT_COUNT(i * ORDER_INSTRUCTIONS(1000), counts->values[0]);
	}
	crew_exit(busy);
	crew_exit(idle);
	EXPECT_EQ(0, take_all(fd));
}

/* The act's count of its own repeats brackets each value. */
TEST_F(crew, reports_are_up_to_date_while_threads_run)
{
	const __u64 length = LIFE_INSTRUCTIONS(500);
	const int fd = counts_context(0);
	struct member *pair[2];

	ASSERT_EQ(0, load_on(fd, self->first->tid));
	for (int i = 0; i < 2; i++)
		pair[i] = crew_spawn(self->first, NEW_THREAD);
	sleep_ms(5);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	for (int i = 0; i < 2; i++)
		crew_keep_busy(pair[i], 500);
	for (int report = 0; report < 10; report++) {
		const __u64 before[] = { crew_repeats(pair[0]), crew_repeats(pair[1]) };

		ASSERT_EQ(0, report_threads(fd));
		ASSERT_EQ(2, take_all(fd));
		for (int i = 0; i < 2; i++) {
			const __u64 most = (crew_repeats(pair[i]) + 1) * length;

			EXPECT_BETWEEN((before[i] - 1) * length,
				       find_thread(counts, 2, pair[i]->tid, 0)->values[0],
				       most + !pmu_is_exact() * most / 100);
		}
		sleep_ms(2);
	}
}

TEST_F(crew, the_queue_outlasts_the_unload_and_not_the_next_load)
{
	const int fd = counts_context(0);

	for (int load = 0; load < 2; load++) {
		monitor(fd, self->first->tid);
		EXPECT_EQ(0, take_all(fd));
		crew_exit(crew_spawn(self->first, NEW_THREAD));
		ASSERT_EQ(0, pfm_unload_context(fd));
		EXPECT_COUNT(BIRTH_INSTRUCTIONS + END_INSTRUCTIONS, take_thread(fd).values[0]);
	}
	EXPECT_COUNT(ORDER_INSTRUCTIONS(0), take_thread(fd).values[0]);
}

static int poll_band(int fd, int timeout)
{
	struct pollfd ready = { .fd = fd, .events = POLLRDBAND };

	MUST(or_errno(poll(&ready, 1, timeout)));
	return ready.revents;
}

TEST_F(crew, poll_wakes_at_64_and_reads_take_the_oldest)
{
	const int fd = counts_context(0);
	__u64 time = 0;

	monitor(fd, self->first->tid);
	crew_breed(self->first, NEW_THREAD | CLONE_VFORK, new_life(1), POLL_MARK - 1);
	crew_wait(self->first);
	await_threads(self->first->pid, 1);
	EXPECT_EQ(0, poll_band(fd, 0));
	crew_breed(self->first, NEW_THREAD, new_life(100000), 1);
	EXPECT_EQ(POLLRDBAND, poll_band(fd, -1));

	EXPECT_EQ(0, read_threads(fd, counts, 0));
	EXPECT_EQ(-EFAULT, read_threads(fd, (void *)8, 1));
	ASSERT_EQ(THREADS_AT_ONCE, read_threads(fd, counts, THREADS_AT_ONCE));
	EXPECT_EQ(0, poll_band(fd, 0));
	ASSERT_EQ(THREADS_AT_ONCE, read_threads(fd, counts + THREADS_AT_ONCE, THREADS_AT_ONCE));
	ASSERT_EQ(2, read_threads(fd, counts + 2 * THREADS_AT_ONCE, THREADS_AT_ONCE));
	for (int i = 0; i < POLL_MARK; i++) {
		EXPECT_LE(time, counts[i].time);
		time = counts[i].time;
		EXPECT_COUNT(LIFE_INSTRUCTIONS(i + 1 < POLL_MARK ? 1 : 100000),
			     counts[i].values[0]);
	}
}

TEST_F(crew, beyond_its_limit_the_queue_counts_what_it_drops)
{
	const int nr_sets = 2, fd = counts_context(PFM_FL_ROTATE);
	__u64 queued = 0;
	int n;

	for (int set = 1; set < nr_sets; set++) {
		ASSERT_EQ(0, create_set(fd, set, 0, 0));
		count_event(fd, software_event(set, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	}
	monitor(fd, self->first->tid);
	crew_run(self->first, 1);
	for (int i = 0; i < QUEUE_LIMIT; i++)
		ASSERT_EQ(0, report_threads(fd));
	EXPECT_EQ(0, status_of(fd).lost_threads);
	crew_exit(crew_spawn(self->first, NEW_THREAD));
	EXPECT_EQ(nr_sets, status_of(fd).lost_threads);
	EXPECT_NE(NULL, strstr(fdinfo_of(fd), "pfm-lost-threads:\t2\n"));
	EXPECT_COUNT(ORDER_INSTRUCTIONS(1) + ORDER_INSTRUCTIONS(0) + BIRTH_INSTRUCTIONS +
			     END_INSTRUCTIONS,
		     read_pmd(fd, 0, 0));

	while ((n = MUST(read_threads(fd, counts, THREADS_AT_ONCE))))
		queued += n;
	EXPECT_EQ(QUEUE_LIMIT * nr_sets, queued);
	crew_exit(self->first);
	EXPECT_EQ(nr_sets, take_all(fd));
}

static pid_t stopped_child(void)
{
	const pid_t child = MUST(or_errno(fork()));

	if (child)
		MUST(or_errno(waitpid(child, NULL, WUNTRACED)));
	else
		raise(SIGSTOP);
	return child;
}

static const char *command_of(const char *argument)
{
	const int fd = counts_context(SKIP_ALL | PFM_FL_START_ON_EXEC);
	const pid_t child = stopped_child();

	if (!child)
		_exit(execl("/bin/true", "true", "one two", argument, NULL));
	MUST(load_on(fd, child));
	MUST(or_errno(kill(child, SIGCONT)));
	if (wait_for(child) || take_all(fd) != 1 || counts->values[0] != read_pmd(fd, 0, 0))
		fail("true(1) has failed, or has not been reported once and whole");
	close(fd);
	return counts->command;
}

TEST(an_exit_has_the_arguments_as_far_as_they_fit)
{
	char argument[2 * PFM_THREAD_COMMAND_LEN] = "";

	EXPECT_STREQ("true one two \xff\n", command_of("\xff\n"));
	memset(argument, 'x', sizeof(argument) - 1);
	EXPECT_EQ(PFM_THREAD_COMMAND_LEN - 1,
		  strnlen(command_of(argument), PFM_THREAD_COMMAND_LEN));
	EXPECT_EQ(0, strncmp("true one two xxx", counts->command, 16));
}

static int work_and_exec_in_a_child(void)
{
	const pid_t child = MUST(or_errno(fork()));

	sched_yield();
	loop_nops(5000, NULL);
	if (!child)
		exec_spinner(1000);
	return wait_for(child);
}

/* On one CPU, perf swaps the events of the parent, which waits for an exec, with a child's. */
TEST(each_child_of_a_target_that_never_execs_starts_at_its_own)
{
	const int fd = counts_context(PFM_FL_START_ON_EXEC);
	pid_t parent;

	pin_to_cpu(0);
	parent = stopped_child();
	if (!parent)
		_exit(work_and_exec_in_a_child() || work_and_exec_in_a_child());
	ASSERT_EQ(0, load_on(fd, parent));
	ASSERT_EQ(0, kill(parent, SIGCONT));
	ASSERT_EQ(0, wait_for(parent));
	ASSERT_EQ(2, take_all(fd));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(parent, counts[i].parent_pid);
		EXPECT_BETWEEN(1000 * NOPS_LENGTH, counts[i].values[0], 5000 * NOPS_LENGTH);
	}
	EXPECT_EQ(counts[0].values[0] + counts[1].values[0], read_pmd(fd, 0, 0));
}

static void *replace_the_process(void *unused)
{
	exec_spinner(1000);
}

TEST(an_exec_by_another_thread_than_the_first_loses_no_count)
{
	const int fd = counts_context(0);
	const pid_t child = stopped_child();
	pthread_t thread;

	if (!child) {
		MUST(-pthread_create(&thread, NULL, replace_the_process, NULL));
		_exit(pause());
	}
	monitor(fd, child);
	ASSERT_EQ(0, kill(child, SIGCONT));
	ASSERT_EQ(0, wait_for(child));
	ASSERT_EQ(2, take_all(fd));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(child, counts[i].tid);
		EXPECT_EQ(PFM_THREAD_EXITED, counts[i].flags);
	}
	EXPECT_LT(1000 * NOPS_LENGTH, counts[1].values[0]);
	EXPECT_EQ(read_pmd(fd, 0, 0), counts[0].values[0] + counts[1].values[0]);
	EXPECT_EQ(0, status_of(fd).privileged_execs);
}

TEST(a_descendant_that_gains_privilege_is_reported_then_and_keeps_it)
{
	const int fd = counts_context(0);
	char path[32];
	int input;
	pid_t cat;

	change_setting(PARANOID, "2");
	monitor(fd, gettid());
	cat = spawn_cat(true, &input);
	exec_cat(input);
	snprintf(path, sizeof(path), "/proc/%d/status", cat);
	EXPECT_NE(NULL, strstr(read_text(path), "Uid:\t65534\t65533\t"));
	ASSERT_EQ(1, take_all(fd));
	EXPECT_EQ(cat, counts->tid);
	EXPECT_EQ(PFM_THREAD_PRIVILEGED, counts->flags);
	/* The dynamic linker alone would take more. */
	EXPECT_BETWEEN(1, counts->values[0], 20000);
	close(input);
	ASSERT_EQ(0, wait_for(cat));
	EXPECT_EQ(0, take_all(fd));
	EXPECT_EQ(1, status_of(fd).privileged_execs);
}

TEST(einval_without_the_flag)
{
	const int fds[] = { following_context(0), counting_context(0) };

	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, load_self(fds[i]));
		EXPECT_EQ(-EINVAL, read_threads(fds[i], counts, 1));
		EXPECT_EQ(-EINVAL, report_threads(fds[i]));
		EXPECT_NE(NULL, strstr(status_of(fds[i]).refusal, "PFM_FL_THREAD_COUNTS"));
	}
}

TEST_HARNESS_MAIN
