// SPDX-License-Identifier: GPL-2.0
/* Which threads a context follows: PFM_FL_SKIP_* and PFM_FL_PROCESS. */
#include <linux/futex.h>
#include <sys/prctl.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "lib/crew_fixture.h"

#define CHAINS 3
#define MOST_SETTLERS 60

static const struct {
	long clone_flags;
	__u32 skipped_by;
} kinds[] = {
	{ NEW_THREAD, PFM_FL_SKIP_THREADS }, { NEW_THREAD | CLONE_VFORK, PFM_FL_SKIP_THREADS },
	{ NEW_FORK, PFM_FL_SKIP_FORKS },     { NEW_FORK | CLONE_VM, PFM_FL_SKIP_FORKS },
	{ NEW_VFORK, PFM_FL_SKIP_VFORKS },
};

/* The first member starts a task of each kind, and that starts one of the next kind. */
static void check_skips(struct __test_metadata *_metadata, struct member *first, __u32 skips)
{
	const int fd = following_context(skips);
	__u64 expected = 0, skipped = 0;
	char line[48];

	monitor(fd, first->tid);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t next = (i + 2) % ARRAY_SIZE(kinds);
		const bool has_child = !(skips & kinds[i].skipped_by);
		const bool has_grandchild = has_child && !(skips & kinds[next].skipped_by);
		struct member *child = crew_spawn(first, kinds[i].clone_flags);
		struct member *grandchild = crew_spawn(child, kinds[next].clone_flags);

		crew_run(grandchild, 100 << i);
		crew_exit(grandchild);
		crew_run(child, 3000 << i);
		crew_exit(child);
		crew_wait(first);

		expected += ORDER_INSTRUCTIONS(0);
		if (has_child)
			expected += BIRTH_INSTRUCTIONS + ORDER_INSTRUCTIONS(0) +
				    ORDER_INSTRUCTIONS(3000 << i) + END_INSTRUCTIONS;
		if (has_grandchild)
			expected += BIRTH_INSTRUCTIONS + ORDER_INSTRUCTIONS(100 << i) +
				    END_INSTRUCTIONS;
		skipped += !has_grandchild;
	}
	EXPECT_COUNT(expected, read_pmd(fd, 0, 0));
	EXPECT_EQ(skipped, status_of(fd).skipped_tasks);
	snprintf(line, sizeof(line), "pfm-skipped-tasks:\t%llu\n", skipped);
	EXPECT_NE(NULL, strstr(fdinfo_of(fd), line));
	close(fd);
}

TEST_F(crew, a_task_that_is_skipped_takes_its_descendants_along)
{
	for (__u32 skips = 0; skips <= SKIP_ALL; skips += PFM_FL_SKIP_THREADS)
		check_skips(_metadata, self->first, skips);
}

/* perf swaps the events of a parent and a child that it takes for alike. */
TEST_F(crew, one_context_skips_what_another_follows)
{
	const int alone = following_context(SKIP_ALL), all = following_context(0);
	struct member *pair[2] = { self->first };

	monitor(all, self->first->tid);
	monitor(alone, self->first->tid);
	pair[1] = crew_spawn(self->first, NEW_THREAD);
	crew_take_turns(pair, (__u64[]){ 100, 1600 }, 2, 50);
	EXPECT_COUNT(ORDER_INSTRUCTIONS(0) + TURNS_INSTRUCTIONS(50, 100), read_pmd(alone, 0, 0));
	EXPECT_COUNT(BIRTH_INSTRUCTIONS + TURNS_INSTRUCTIONS(50, 1600),
		     read_pmd(all, 0, 0) - read_pmd(alone, 0, 0));
	EXPECT_EQ(0, status_of(all).skipped_tasks);
}

TEST_F(crew, a_process_is_all_its_threads_by_any_of_their_ids)
{
	struct member *threads[3] = { self->first };
	struct member *old_child = crew_spawn(self->first, NEW_FORK);

	threads[1] = crew_spawn(threads[0], NEW_THREAD);
	threads[2] = crew_spawn(threads[1], NEW_THREAD);
	for (int named = 0; named < 3; named++) {
		const int fd = following_context(PFM_FL_PROCESS);
		__u64 expected = 0;

		monitor(fd, threads[named]->tid);
		crew_run(old_child, 5000);
		for (int i = 0; i < 3; i++) {
			crew_run(threads[i], 100 << i);
			crew_exit(crew_spawn(threads[i], i % 2 ? NEW_FORK : NEW_THREAD));
			expected += ORDER_INSTRUCTIONS(100 << i) + ORDER_INSTRUCTIONS(0) +
				    BIRTH_INSTRUCTIONS + END_INSTRUCTIONS;
		}
		ASSERT_EQ(0, pfm_stop(fd));
		crew_run(threads[1], 5000);
		EXPECT_COUNT(expected, read_pmd(fd, 0, 0));
		close(fd);
	}
}

static bool has_ended(int fd)
{
	struct pfarg_msg msg;
	const bool told = !take_message(fd, &msg) && msg.msg_type == PFM_MSG_END;

	if (told != !!(status_of(fd).flags & PFM_STATUS_TARGET_GONE))
		fail("the message and the status disagree about the end");
	return told;
}

TEST_F(crew, it_ends_with_its_last_thread_and_children_count_on)
{
	const int fd = following_context(PFM_FL_PROCESS);
	struct member *old = crew_spawn(self->first, NEW_THREAD), *young, *child;
	__u64 at_end;

	monitor(fd, old->tid);
	young = crew_spawn(old, NEW_THREAD);
	child = crew_spawn(old, NEW_FORK);
	crew_exit(old);
	EXPECT_FALSE(has_ended(fd));
	crew_exit(self->first);
	EXPECT_FALSE(has_ended(fd));
	crew_exit(young);
	EXPECT_TRUE(has_ended(fd));
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_DESCENDANTS);

	at_end = read_pmd(fd, 0, 0);
	crew_exit(child);
	EXPECT_COUNT(END_INSTRUCTIONS, read_pmd(fd, 0, 0) - at_end);
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_DESCENDANTS);
	EXPECT_EQ(0, status_of(fd).unread_messages);
}

TEST_F(crew, a_leader_that_has_exited_still_names_it)
{
	const int fd = following_context(PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS);
	struct member *thread = crew_spawn(self->first, NEW_THREAD);
	const pid_t leader = self->first->tid, tid = thread->tid;
	struct pfm_thread_counts counts;

	crew_exit(self->first);
	monitor(fd, leader);
	crew_run(thread, 1000);
	EXPECT_FALSE(has_ended(fd));
	crew_exit(thread);
	EXPECT_TRUE(has_ended(fd));
	ASSERT_EQ(1, take_threads(fd, &counts, 1));
	EXPECT_EQ(tid, counts.tid);
	EXPECT_COUNT(ORDER_INSTRUCTIONS(1000) + END_INSTRUCTIONS, counts.values[0]);

	/* Now it is a zombie and no more. */
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_GT(0, load_on(fd, leader));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
}

TEST_F(crew, another_users_process_is_eperm)
{
	const int fd = following_context(PFM_FL_PROCESS);

	change_setting(PARANOID, "2");
	act_as(OTHER_ACCOUNT);
	EXPECT_EQ(-EPERM, load_on(fd, self->first->tid));
	act_as(0);
	EXPECT_EQ(-ESRCH, load_on(fd, 0x3fffffff));
}

/* Credentials belong to threads, and the C library is what keeps them alike. */
TEST_F(crew, so_is_one_with_a_thread_that_is_not_the_callers)
{
	const int fd = following_context(PFM_FL_PROCESS), one = following_context(0);
	struct member *ours = crew_spawn(self->first, NEW_THREAD);

	change_setting(PARANOID, "2");
	MUST(crew_call(ours, SYS_setresuid, OTHER_ACCOUNT, OTHER_ACCOUNT, OTHER_ACCOUNT));
	MUST(crew_call(ours, SYS_prctl, PR_SET_DUMPABLE, 1, 0));
	act_as(OTHER_ACCOUNT);
	EXPECT_EQ(0, load_on(one, ours->tid));
	EXPECT_EQ(-EPERM, load_on(fd, ours->tid));
	act_as(0);
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
	monitor(fd, ours->tid);
	crew_run(ours, 1000);
	EXPECT_COUNT(ORDER_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

/* It waits on the first of two futexes, then works and exits. */
static struct act *new_settler(void)
{
	static const __u32 futexes[2];
	struct act *settle = new_act(0, SYS_futex, new_life(1000));

	settle->args[0] = (long)crew_share(futexes, sizeof(futexes));
	settle->args[1] = FUTEX_WAIT;
	return settle;
}

/* Moves them to the second futex, which counts them. */
static void await_settlers(const struct act *settle, int count)
{
	const __u32 *futexes = (const __u32 *)settle->args[0];

	while (count -= MUST(or_errno(syscall(SYS_futex, futexes, FUTEX_CMP_REQUEUE, 0, count,
					      futexes + 1, 0))))
		sleep_ms(1);
}

static void wake_settlers(const struct act *settle, int count)
{
	if (syscall(SYS_futex, (const __u32 *)settle->args[0] + 1, FUTEX_WAKE, count) != count)
		fail("something else has woken a thread");
}

/* The kernel takes a process's threads a few hundred at a time. */
TEST_F_TIMEOUT(crew, a_large_process_is_covered_whole, 600)
{
	const int fd = following_context(PFM_FL_PROCESS), threads = with_effort(600);
	struct act *settle = new_settler();

	crew_breed(self->first, NEW_THREAD, settle, threads);
	crew_wait(self->first);
	await_settlers(settle, threads);
	monitor(fd, self->first->tid);
	wake_settlers(settle, threads);
	await_threads(self->first->pid, 1);
	EXPECT_COUNT(threads * LIFE_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

/*
 * During the load, one member creates threads that settle down, and in each chain a thread creates
 * the next and exits.  Then the chains settle too, and all who have settled do the same work.
 */
static void check_attach(struct __test_metadata *_metadata, struct member *first, __u64 *seed)
{
	const int fd = following_context(PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS);
	static struct pfm_thread_counts counts[MOST_SETTLERS + CHAINS + 2];
	struct act *settle = new_settler();
	struct act *link = new_act(0, SYS_clone, new_life(0));
	int settlers, n;

	make_spawner(link, NEW_THREAD, link);
	crew_breed(first, NEW_THREAD, link, CHAINS);
	crew_breed(first, NEW_THREAD, settle, MOST_SETTLERS);
	for (__u64 due = random_below(seed, MOST_SETTLERS / 2); crew_repeats(first) < due;)
		usleep(100);

	ASSERT_EQ(0, load_on(fd, first->tid));
	__atomic_store_n(&link->child, settle, __ATOMIC_RELAXED);
	settlers = crew_halt(first) + CHAINS;
	await_settlers(settle, settlers);
	await_threads(first->pid, 1 + settlers);

	ASSERT_EQ(0, pfm_start(fd, NULL));
	wake_settlers(settle, settlers);
	await_threads(first->pid, 1);
	EXPECT_COUNT(settlers * LIFE_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
	n = take_threads(fd, counts, ARRAY_SIZE(counts));
	for (int i = 0; i < n; i++)
		EXPECT_COUNT(LIFE_INSTRUCTIONS(1000),
			     find_thread(counts, n, counts[i].tid, 0)->values[0]);
	EXPECT_EQ(settlers, n);
	EXPECT_FALSE(has_ended(fd));
	close(fd);
}

TEST_F_TIMEOUT(crew, threads_born_during_the_load_are_counted_once, 600)
{
	const unsigned long both_cpus = 3;
	__u64 seed = first_seed();

	for (__u64 i = 0; i < with_effort(6) && __test_passed(_metadata); i++) {
		if (i == 1)
			ASSERT_EQ(0, sched_setaffinity(self->first->tid, sizeof(both_cpus),
						       (const cpu_set_t *)&both_cpus));
		check_attach(_metadata, self->first, &seed);
	}
}

TEST_HARNESS_MAIN
