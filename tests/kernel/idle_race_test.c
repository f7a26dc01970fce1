// SPDX-License-Identifier: GPL-2.0
/*
 * A stopped context keeps its counters until they are wanted, or for a few task switches.  Here it
 * has them all, and its thread switches while a rival takes them or moves the thread.  Whenever a
 * start succeeds the count must be exact, and in the end perf must get the counters.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "lib/crew.h"
#include "lib/sampling.h"
#include "lib/race_fixture.h"

#define SPIN 5000
/* On both sides of the number that a stopped context keeps its counters for. */
#define MOST_SWITCHES 6

struct rival;
typedef void act_fn(struct rival *rival);

struct rival {
	act_fn *act;
	pid_t target;
	__u64 seed;
	pthread_t thread;
	atomic_uint phase; /* odd during an act */
	atomic_bool halted;
};

static void open_and_close(struct rival *rival, bool pinned)
{
	const int event = MUST(perf_open_branches(rival->target, -1, pinned));

	spin_at_random(&rival->seed, 20);
	close(event);
}

static void pass_with_an_event(struct rival *rival)
{
	open_and_close(rival, false);
}

static void pass_with_a_pinned_event(struct rival *rival)
{
	open_and_close(rival, true);
}

static int greedy_context(void)
{
	const int fd = MUST(create_context(0));

	fill_counters(fd, 0);
	return fd;
}

/* An observer yields to the thread's own context, and so is never refused. */
static void pass_with_a_context(struct rival *rival)
{
	const int fd = greedy_context();

	monitor(fd, rival->target);
	spin_at_random(&rival->seed, 20);
	if (one_in(&rival->seed, 2))
		MUST(pfm_stop(fd));
	close(fd);
}

static void move_to(pid_t thread, int cpu)
{
	crew_pin(&(struct member){ .tid = thread }, cpu);
}

static void migrate(struct rival *rival)
{
	move_to(rival->target, random_below(&rival->seed, last_cpu() + 1));
}

static void unplug(struct rival *rival)
{
	move_to(rival->target, last_cpu());
	usleep(random_below(&rival->seed, 2000));
	plug_last_cpu(false);
	plug_last_cpu(true);
}

static void *run_rival(void *data)
{
	struct rival *rival = data;

	pin_to_cpu(0);
	while (!rival->halted) {
		rival->phase++;
		rival->act(rival);
		rival->phase++;
		usleep(random_below(&rival->seed, 500));
	}
	return NULL;
}

static void start_rival(struct rival *rival, pid_t target)
{
	rival->target = target;
	MUST(-pthread_create(&rival->thread, NULL, run_rival, rival));
	while (!rival->phase)
		usleep(100);
}

static void halt_rival(struct rival *rival)
{
	rival->halted = true;
	MUST(-pthread_join(rival->thread, NULL));
}

static bool has_acted_since(const struct rival *rival, unsigned int phase)
{
	return phase % 2 || rival->phase != phase;
}

FIXTURE(idle)
{
	struct rival rival;
	__u64 seed;
};

FIXTURE_VARIANT(idle)
{
	act_fn *act;
	bool outranks; /* once it has the counters */
};

/* clang-format off */
FIXTURE_VARIANT_ADD(idle, event) { pass_with_an_event };
FIXTURE_VARIANT_ADD(idle, pinned_event) { pass_with_a_pinned_event, .outranks = true };
FIXTURE_VARIANT_ADD(idle, context) { pass_with_a_context };
FIXTURE_VARIANT_ADD(idle, migration) { migrate };
FIXTURE_VARIANT_ADD(idle, hotplug) { unplug };
/* clang-format on */

FIXTURE_SETUP(idle)
{
	self->seed = first_seed();
	self->rival = (struct rival){ .act = variant->act, .seed = next_random(&self->seed) };
	plug_last_cpu(true);
	race_begin();
}

FIXTURE_TEARDOWN(idle)
{
	crew_dismiss();
	race_end();
}

static void expect_whole(struct __test_metadata *_metadata, int fd)
{
	const struct pfm_status status = status_of(fd);

	EXPECT_EQ(0, status.time_without_counters + status.time_yielded + status.cpu_offlines);
}

TEST_F_TIMEOUT(idle, the_threads_own_start_is_exact, RACE_TIMEOUT)
{
	const int fd = greedy_context(), last = pmu()->nr_general - 1;
	struct rounds rounds = plan_rounds(40);
	__u64 expected = 0;

	pin_to_cpu(1);
	ASSERT_EQ(0, load_self(fd));
	start_rival(&self->rival, gettid());
	while (next_round(&rounds)) {
		const unsigned int phase = self->rival.phase;
		int err;

		for (int naps = random_below(&self->seed, MOST_SWITCHES); naps; naps--)
			usleep(100);
		err = run_counted(fd, loop_short, SPIN, NULL);
		rounds.met += has_acted_since(&self->rival, phase);
		if (err != -EBUSY || !variant->outranks) {
			ASSERT_EQ(0, err);
			expected += LOOP_BRANCHES(SPIN);
		}
		EXPECT_COUNT(expected, read_pmd(fd, 0, 0));
		ASSERT_TRUE(__test_passed(_metadata));
	}
	halt_rival(&self->rival);

	ASSERT_EQ(0, run_counted(fd, loop_short, SPIN, NULL));
	EXPECT_COUNT(expected + LOOP_BRANCHES(SPIN), read_pmd(fd, 0, last));
	expect_whole(_metadata, fd);
}

/* The member sleeps so often, and then rests.  This returns at once. */
static void order_naps(struct member *member, const struct timespec *nap, __u64 naps)
{
	struct act *order = crew_order(member);

	order->number = SYS_nanosleep;
	order->args[0] = (long)nap;
	order->next = order;
	order->limit = naps;
	crew_release(member);
}

static void expect_perf_to_count(struct __test_metadata *_metadata, struct member *member)
{
	const int event = MUST(perf_open_branches(member->tid, -1, false));
	__u64 count = 0;

	crew_run(member, SPIN);
	EXPECT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	EXPECT_COUNT(ORDER_BRANCHES(SPIN), count);
	close(event);
}

/* A pinned event that is there first makes the context lose its counters, and it must say so. */
static void expect_exact_job(struct __test_metadata *_metadata, int fd, struct member *member,
			     bool may_lose)
{
	struct pfarg_pmd before = {}, after = {};
	int err;

	crew_wait(member);
	err = pfm_read_pmds(fd, &before, 1);
	crew_run(member, SPIN);
	err = err ?: pfm_read_pmds(fd, &after, 1);
	if (err == -EBUSY && may_lose)
		return;
	ASSERT_EQ(0, err);
	EXPECT_COUNT(ORDER_BRANCHES(SPIN), after.reg_value - before.reg_value);
	expect_whole(_metadata, fd);
}

TEST_F_TIMEOUT(idle, another_thread_starts_or_closes_it, RACE_TIMEOUT)
{
	struct member *member = crew_found(1);
	const struct timespec *nap = crew_share(&(struct timespec){ .tv_nsec = 50 * MICROSECOND },
						sizeof(*nap));
	struct rounds rounds = plan_rounds(16);
	int fd;

	pin_to_cpu(0);
	start_rival(&self->rival, member->tid);
	while (next_round(&rounds)) {
		const unsigned int phase = self->rival.phase;
		const bool closes = one_in(&self->seed, 3);
		int err;

		fd = greedy_context();
		err = crew_load(member, fd);
		if (!err) {
			order_naps(member, nap, MOST_SWITCHES);
			spin_at_random(&self->seed, 20);
			rounds.met += crew_repeats(member) < MOST_SWITCHES &&
				      has_acted_since(&self->rival, phase);
			err = closes ? 0 : pfm_start(fd, NULL);
		}
		if (err != -EBUSY || !variant->outranks)
			ASSERT_EQ(0, err);
		if (!err && !closes)
			expect_exact_job(_metadata, fd, member, variant->outranks);
		close(fd);
		ASSERT_TRUE(__test_passed(_metadata));
	}
	halt_rival(&self->rival);

	fd = greedy_context();
	ASSERT_EQ(0, crew_load(member, fd));
	expect_perf_to_count(_metadata, member);
}

TEST_HARNESS_MAIN
