// SPDX-License-Identifier: MIT
/*
 * What a child may do with the event sets that it was born with.  In the parent two threads each
 * have a running set; either of them forks, and neither may notice what the child does.
 */
#include <unistd.h>

#include "sampling.h"

/* In branches, one to a round. */
#define PERIOD 20000LL
#define PERIODS 5
#define ROUNDS (PERIODS * PERIOD + PERIOD / 8)

enum kind {
	COUNTING,
	OVERFLOWING,
	PROFILING,
	MULTIPLEXED,
	NR_KINDS
};

struct party {
	int set;
	struct histogram histogram;
};

static struct party parties[2];
static enum kind kind;
static int forker;
static void (*act_in_child)(struct party *own, struct party *other);
static pthread_barrier_t barrier;

static void set_up(struct party *party)
{
	*party = (struct party){ kind == MULTIPLEXED ? make_multiplexed_set() : SET(NULL),
				 { { 0 } } };
	OK(PAPI_add_event(party->set, PAPI_BR_INS));
	if (kind == OVERFLOWING)
		OK(arm_with(party->set, "PAPI_BR_INS", PERIOD, 0, count_call));
	if (kind == PROFILING)
		OK(profile(party->set, "PAPI_BR_INS", &party->histogram, PERIOD, 0));
	calls = 0;
}

static void stop_and_expect(struct party *party, int runs, long long slack)
{
	long long value;

	OK(PAPI_stop(party->set, &value));
	COUNTED(value, runs * ROUNDS, slack);
	CHECK_EQ(calls, kind == OVERFLOWING ? runs * PERIODS : 0);
	CHECK_EQ(samples_in_spin(&party->histogram), kind == PROFILING ? runs * PERIODS : 0);
}

static void *take_part(void *argument)
{
	struct party *const party = argument;

	OK(PAPI_register_thread());
	set_up(party);
	OK(PAPI_start(party->set));
	spin(ROUNDS);
	pthread_barrier_wait(&barrier);
	if (party == &parties[forker]) {
		const pid_t child = fork();

		if (!child) {
			act_in_child(party, &parties[!forker]);
			_exit(0);
		}
		expect_clean_exit(child);
	}
	pthread_barrier_wait(&barrier);
	spin(ROUNDS);
	/* What the child was told is not the parent's concern. */
	if (party == parties)
		clear_stderr();
	pthread_barrier_wait(&barrier);
	stop_and_expect(party, 2, 2 * SLACK);
	OK(PAPI_cleanup_eventset(party->set));
	if (party != parties)
		OK(PAPI_unregister_thread());
	return NULL;
}

static void fork_for_kinds(enum kind first, enum kind last,
			   void (*action)(struct party *own, struct party *other))
{
	act_in_child = action;
	OK(PAPI_thread_init(pthread_self));
	OK(pthread_barrier_init(&barrier, NULL, COUNT(parties)));
	for (kind = first; kind <= last; kind++) {
		for (forker = 0; forker < COUNT(parties); forker++) {
			const pthread_t second = spawn(take_part, &parties[1]);

			take_part(&parties[0]);
			OK(pthread_join(second, NULL));
			NO_WARNING();
		}
	}
}

static void fork_every_way(void (*action)(struct party *own, struct party *other))
{
	fork_for_kinds(0, NR_KINDS - 1, action);
}

/* The child has counted nothing, and the parent's count must not pass for its own. */
static void stop_with_zero(struct party *party)
{
	const long long samples = samples_in_spin(&party->histogram);
	long long value = -1;
	int state;

	OK(PAPI_read(party->set, &value));
	CHECK_EQ(value, 0);
	CHECK_EQ(warned_of("fork"), true);
	value = -1;
	OK(PAPI_stop(party->set, &value));
	CHECK_EQ(value, 0);
	OK(PAPI_state(party->set, &state));
	CHECK_EQ(state & (PAPI_RUNNING | PAPI_STOPPED), PAPI_STOPPED);
	CHECK_EQ(samples_in_spin(&party->histogram), samples);
}

static void stop_both(struct party *own, struct party *other)
{
	calls = 0;
	spin(ROUNDS);
	stop_with_zero(own);
	stop_with_zero(other);
	CHECK_EQ(calls, 0);
}

static void a_child_stops_them_and_is_told_that_it_has_no_count(void)
{
	fork_every_way(stop_both);
}

static void restart(struct party *party)
{
	OK(PAPI_stop(party->set, NULL));
	party->histogram = (struct histogram){ 0 };
	calls = 0;
	OK(PAPI_start(party->set));
	spin(ROUNDS);
	stop_and_expect(party, 1, SLACK);
}

static void restart_own(struct party *own, struct party *other)
{
	(void)other;
	restart(own);
}

static void a_child_restarts_its_own_threads_set(void)
{
	fork_every_way(restart_own);
}

/* Its own is still running, as far as PAPI knows. */
static void restart_other(struct party *own, struct party *other)
{
	(void)own;
	restart(other);
}

static void a_child_restarts_the_set_of_another_thread(void)
{
	fork_every_way(restart_other);
}

static void restart_both(struct party *own, struct party *other)
{
	restart(own);
	restart(other);
}

static void a_child_restarts_one_after_the_other(void)
{
	fork_every_way(restart_both);
}

static void reset_and_write(struct party *own, struct party *other)
{
	OK(PAPI_reset(own->set));
	OK(PAPI_reset(other->set));
	OK(PAPI_write(own->set, (long long[128]){ 0 }));
}

static void a_childs_reset_is_its_own(void)
{
	fork_every_way(reset_and_write);
}

static void destroy_both(struct party *own, struct party *other)
{
	struct party *const both[] = { own, other };

	for (int i = 0; i < COUNT(both); i++) {
		OK(PAPI_stop(both[i]->set, NULL));
		OK(PAPI_cleanup_eventset(both[i]->set));
		OK(PAPI_destroy_eventset(&both[i]->set));
	}
	CHECK_EQ(count_contexts(), 0);
}

static void a_child_destroys_them(void)
{
	fork_every_way(destroy_both);
}

static void shut_down(struct party *own, struct party *other)
{
	(void)own, (void)other;
	PAPI_shutdown();
	CHECK_EQ(count_contexts(), 0);
}

static void a_child_shuts_down(void)
{
	fork_every_way(shut_down);
}

static void begin_again(struct party *own, struct party *other)
{
	shut_down(own, other);
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	set_up(own);
	OK(PAPI_start(own->set));
	spin(ROUNDS);
	stop_and_expect(own, 1, SLACK);
}

static void a_child_shuts_down_and_begins_again(void)
{
	fork_for_kinds(OVERFLOWING, OVERFLOWING, begin_again);
}

static void a_childs_stop_leaves_it_in_an_inheriting_parents_count(void)
{
	const int set = SET("PAPI_BR_INS");
	long long value;
	pid_t child;

	inherit(set);
	OK(PAPI_start(set));
	child = fork();
	if (!child) {
		OK(PAPI_stop(set, &value));
		spin(10 * ROUNDS);
		measure(set, 10 * ROUNDS, &value);
		COUNTED(value, 10 * ROUNDS, SLACK);
		_exit(0);
	}
	expect_clean_exit(child);
	spin(ROUNDS);
	OK(PAPI_stop(set, &value));
	COUNTED(value, 21 * ROUNDS, LIBC_SLACK);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_child_stops_them_and_is_told_that_it_has_no_count),
		TEST(a_child_restarts_its_own_threads_set),
		TEST(a_child_restarts_the_set_of_another_thread),
		TEST(a_child_restarts_one_after_the_other),
		TEST(a_childs_reset_is_its_own),
		TEST(a_child_destroys_them),
		TEST(a_child_shuts_down),
		TEST(a_child_shuts_down_and_begins_again),
		TEST(a_childs_stop_leaves_it_in_an_inheriting_parents_count),
	};

	return run_tests(tests, COUNT(tests));
}
