// SPDX-License-Identifier: GPL-2.0
/* perf walks a thread's events with interrupts off, so their number has limits. */
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define MOST_EVENTS 65536
#define MOST_SUMMED_EVENTS 4096
#define EVENTS_PER_CONTEXT 8192

/* It keeps its events on the thread, though it is unloaded. */
static int context_with_events(int events, pid_t thread)
{
	const int fd = MUST(create_context(0));

	for (int i = 0; i < events; i++) {
		if (i % 2 == 0)
			MUST(create_set(fd, i / 2, 0, 0));
		MUST(write_pmc(fd, i / 2, i % 2, selector(BRANCHES, USER)));
	}
	MUST(load_on(fd, thread));
	MUST(pfm_unload_context(fd));
	return fd;
}

/* Two events, of which there is room for one; and then, once @spare is closed, for both. */
static void check_limit(struct __test_metadata *_metadata, struct worker *worker, __u32 flags,
			int spare, const char *limit)
{
	const int fd = counting_context(flags), single = counting_context(flags);

	count_on(fd, 0, 1, BRANCHES, USER);
	EXPECT_EQ(-ENOSPC, load_on(fd, worker->pid));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, limit));
	EXPECT_EQ(0, load_on(single, worker->pid));
	close(single);
	EXPECT_EQ(0, load_self(counting_context(flags)));

	close(spare);
	monitor(fd, worker->pid);
	worker_run(worker, 1000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

TEST(the_contexts_of_one_target_have_65536_in_all)
{
	struct worker *worker = worker_create(ANY_CPU);

	for (int made = EVENTS_PER_CONTEXT; made < MOST_EVENTS; made += EVENTS_PER_CONTEXT)
		context_with_events(EVENTS_PER_CONTEXT, worker->pid);
	context_with_events(EVENTS_PER_CONTEXT - 2, worker->pid);
	check_limit(_metadata, worker, 0, context_with_events(1, worker->pid), "65536 events");
}

TEST(a_summed_context_allows_its_thread_4096)
{
	struct worker *worker = worker_create(ANY_CPU);

	context_with_events(MOST_SUMMED_EVENTS - 2, worker->pid);
	check_limit(_metadata, worker, PFM_FL_INHERIT,
		    MUST(perf_open_instructions(worker->pid, -1)), "4096 events");
}

TEST_HARNESS_MAIN
