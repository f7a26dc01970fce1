// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's measurement of itself outranks an observer's.  Both want every counter here, so the
 * observer must give them up for a while, and account for that time.
 */
#include "lib/following.h"
#include "../kselftest_harness.h"

#define SPIN 100000
/* Twice the longest time for which a stopped context keeps its counters. */
#define IDLE_MS 40

FIXTURE(yield)
{
	struct member *member;
	int own, observer;
};

FIXTURE_VARIANT(yield)
{
	__u32 flags; /* the observer's */
	bool running; /* the thread, during the observer's calls */
};

/* clang-format off */
FIXTURE_VARIANT_ADD(yield, asleep) {};
FIXTURE_VARIANT_ADD(yield, running) { 0, true };
FIXTURE_VARIANT_ADD(yield, rotating) { PFM_FL_INHERIT | PFM_FL_ROTATE };
/* clang-format on */

static int greedy_context(__u32 flags)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | flags));

	fill_counters(fd, 0);
	return fd;
}

FIXTURE_SETUP(yield)
{
	pin_to_cpu(0);
	self->member = crew_found(1);
	self->own = greedy_context(0);
	self->observer = greedy_context(variant->flags);
}

FIXTURE_TEARDOWN(yield)
{
	crew_dismiss();
}

static int own_call(FIXTURE_DATA(yield) * self, enum pfm_call call)
{
	return crew_call(self->member, pfm_number(call), self->own, 0, 0);
}

/* It keeps its counters as after a stop, unless a gated observer is waiting. */
static void unload_own(FIXTURE_DATA(yield) * self)
{
	MUST(own_call(self, PFM_CALL_UNLOAD_CONTEXT));
	if (status_of(self->observer).ctx_flags & PFM_FL_ROTATE)
		sleep_ms(IDLE_MS);
}

/* Rotating sets say it in their durations. */
static __u64 time_yielded(int fd)
{
	const struct pfm_status status = status_of(fd);
	const struct pfarg_setinfo info = set_info(fd, 0);

	if (status.ctx_flags & PFM_FL_ROTATE)
		return info.set_enabled_duration - info.set_act_duration;
	return status.time_yielded;
}

struct progress {
	__u64 own, observed, counting, yielded;
};

static struct progress progress(FIXTURE_DATA(yield) * self)
{
	/* The member is then off its CPU, and its clocks stand still. */
	sleep_ms(1);
	return (struct progress){
		.own = read_pmd(self->own, 0, 0),
		.observed = read_pmd(self->observer, 0, 0),
		.counting = set_info(self->observer, 0).set_act_duration,
		.yielded = time_yielded(self->observer),
	};
}

/* Runs a job, which only one of the two may count. */
static void expect_turn(struct __test_metadata *_metadata, FIXTURE_DATA(yield) * self, bool own)
{
	const struct progress before = progress(self);
	struct progress after;

	crew_run(self->member, 1000);
	after = progress(self);
	EXPECT_COUNT(own ? ORDER_BRANCHES(1000) : 0, after.own - before.own);
	EXPECT_COUNT(own ? 0 : ORDER_BRANCHES(1000), after.observed - before.observed);
	EXPECT_EQ(0, own ? after.counting - before.counting : after.yielded - before.yielded);
	EXPECT_LT(0, own ? after.yielded - before.yielded : after.counting - before.counting);
	EXPECT_FALSE(status_of(self->observer).flags & PFM_STATUS_COUNTERS_LOST);
	EXPECT_EQ(0, status_of(self->observer).time_without_counters);
	EXPECT_EQ(0, status_of(self->own).time_yielded);
}

/* Capitals are the thread's own calls. */
static int arrive(FIXTURE_DATA(yield) * self, char step, bool running)
{
	int err;

	if (step == 'L')
		return crew_load(self->member, self->own);
	if (step == 'S')
		return own_call(self, PFM_CALL_START);

	if (running)
		crew_keep_busy(self->member, 1000);
	err = step == 'l' ? load_on(self->observer, self->member->tid) :
			    pfm_start(self->observer, NULL);
	if (running)
		crew_halt(self->member);
	return err;
}

TEST_F(yield, in_every_order_of_loads_and_starts)
{
	static const char *const orders[] = { "lsLS", "lLsS", "lLSs", "LlsS", "LlSs", "LSls" };

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		for (const char *step = orders[i]; *step; step++) {
			ASSERT_EQ(0, arrive(self, *step, variant->running))
			TH_LOG("at %c of %s", *step, orders[i]);
		}

		expect_turn(_metadata, self, true);
		unload_own(self);
		expect_turn(_metadata, self, false);
		ASSERT_EQ(0, pfm_unload_context(self->observer));
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("in the order %s", orders[i]);
	}
}

TEST_F(yield, the_observer_counts_while_the_thread_has_stopped_its_own)
{
	monitor(self->observer, self->member->tid);
	ASSERT_EQ(0, crew_load(self->member, self->own));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, own_call(self, PFM_CALL_START));
		expect_turn(_metadata, self, true);
		ASSERT_EQ(0, own_call(self, PFM_CALL_STOP));
		if (variant->running)
			crew_keep_busy(self->member, 1000);
		sleep_ms(IDLE_MS);
		if (variant->running)
			crew_halt(self->member);
		expect_turn(_metadata, self, false);
	}
	/* Each stretch has the turn, and one order's length for the start and the stop. */
	EXPECT_COUNT(3 * (ORDER_BRANCHES(1000) + ORDER_BRANCHES(0)), read_pmd(self->own, 0, 0));
}

TEST_F(yield, a_close_gives_the_counters_back)
{
	const int short_lived = greedy_context(0);

	monitor(self->observer, self->member->tid);
	ASSERT_EQ(0, crew_load(self->member, short_lived));
	ASSERT_EQ(0, pfm_start(short_lived, NULL));
	crew_run(self->member, 1000);
	EXPECT_COUNT(ORDER_BRANCHES(1000), read_pmd(short_lived, 0, 0));
	ASSERT_EQ(0, close(short_lived));
	expect_turn(_metadata, self, false);
}

TEST_F(yield, the_time_yielded_and_the_time_counted_add_up_to_the_threads)
{
	const int clock = software_context(0, PFM_SW_TASK_CLOCK);
	__u64 whole, own, yielded;

	monitor(self->observer, self->member->tid);
	monitor(clock, self->member->tid);
	crew_run(self->member, 2 * SPIN);
	ASSERT_EQ(0, crew_load(self->member, self->own));
	ASSERT_EQ(0, own_call(self, PFM_CALL_START));
	crew_run(self->member, 5 * SPIN);
	sleep_ms(IDLE_MS);
	unload_own(self);
	crew_run(self->member, 3 * SPIN);
	sleep_ms(1);

	whole = read_pmd(clock, 0, PMD_SOFT);
	own = set_info(self->own, 0).set_act_duration;
	yielded = time_yielded(self->observer);
	EXPECT_BETWEEN(whole * 98 / 100, yielded + set_info(self->observer, 0).set_act_duration,
		       whole * 102 / 100);
	EXPECT_BETWEEN(own * 98 / 100, yielded, whole * 2 / 3);
	EXPECT_BETWEEN(5 * SPIN, read_pmd(self->observer, 0, 0), 5 * SPIN + COUNT_SLACK);
	EXPECT_EQ(0, status_of(clock).time_yielded);
}

TEST_F(yield, a_stopped_observer_yields_no_time_and_is_not_started_by_the_return)
{
	monitor(self->observer, self->member->tid);
	ASSERT_EQ(0, crew_load(self->member, self->own));
	ASSERT_EQ(0, own_call(self, PFM_CALL_START));
	ASSERT_EQ(0, pfm_stop(self->observer));
	for (int i = 0; i < 2; i++) {
		const struct progress before = progress(self);

		crew_run(self->member, 1000);
		unload_own(self);
		EXPECT_EQ(before.observed, progress(self).observed);
		EXPECT_EQ(before.yielded, progress(self).yielded);
	}
	ASSERT_EQ(0, pfm_start(self->observer, NULL));
	expect_turn(_metadata, self, false);
}

TEST_F(yield, the_time_is_kept_if_the_thread_exits_meanwhile)
{
	__u64 observed;

	monitor(self->observer, self->member->tid);
	ASSERT_EQ(0, crew_load(self->member, self->own));
	ASSERT_EQ(0, own_call(self, PFM_CALL_START));
	observed = read_pmd(self->observer, 0, 0);
	crew_run(self->member, SPIN);
	crew_exit(self->member);
	EXPECT_EQ(PFM_MSG_END, await_message(self->observer).msg_type);
	EXPECT_EQ(observed, read_pmd(self->observer, 0, 0));
	EXPECT_LE(set_info(self->own, 0).set_act_duration * 9 / 10, time_yielded(self->observer));
}

TEST_F(yield, an_observer_that_fits_yields_nothing)
{
	const int observer = counting_context(variant->flags), own = counting_context(0);

	ASSERT_EQ(0, crew_load(self->member, own));
	monitor(observer, self->member->tid);
	ASSERT_EQ(0, crew_call(self->member, pfm_number(PFM_CALL_START), own, 0, 0));
	crew_run(self->member, 1000);
	ASSERT_EQ(0, crew_call(self->member, pfm_number(PFM_CALL_STOP), own, 0, 0));
	EXPECT_COUNT(ORDER_INSTRUCTIONS(1000) + ORDER_INSTRUCTIONS(0), read_pmd(own, 0, 0));
	EXPECT_COUNT(ORDER_INSTRUCTIONS(1000) + 2 * ORDER_INSTRUCTIONS(0),
		     read_pmd(observer, 0, 0));
	EXPECT_EQ(0, time_yielded(observer));
}

TEST_F(yield, the_observer_is_the_one_to_go_when_a_rival_takes_a_counter)
{
	const int last = pmu()->nr_general - 1;

	for (int reg = 1; reg <= last; reg++)
		ASSERT_EQ(0, write_event(self->observer, (struct pfarg_event){ .reg_num = reg }));
	ASSERT_EQ(0, write_event(self->own, (struct pfarg_event){ .reg_num = last }));
	monitor(self->observer, self->member->tid);
	crew_run(self->member, 1000);
	ASSERT_EQ(0, crew_load(self->member, self->own));
	ASSERT_EQ(0, own_call(self, PFM_CALL_START));
	EXPECT_EQ(0, time_yielded(self->observer));

	if (variant->running)
		crew_keep_busy(self->member, 1000);
	MUST(perf_open_branches(-1, 1, true));
	if (variant->running)
		crew_halt(self->member);
	expect_turn(_metadata, self, true);
	unload_own(self);
	expect_turn(_metadata, self, false);
}

/* Runs a job, which only the first of the two may count.  The other must still be waiting. */
static void expect_served(struct __test_metadata *_metadata, struct member *member, int served,
			  int waiting)
{
	const __u64 before[] = { read_pmd(served, 0, 0), read_pmd(waiting, 0, 0) };
	const __u64 yielded = status_of(waiting).time_yielded;

	crew_run(member, 1000);
	EXPECT_COUNT(ORDER_BRANCHES(1000), read_pmd(served, 0, 0) - before[0]);
	EXPECT_EQ(before[1], read_pmd(waiting, 0, 0));
	EXPECT_LT(yielded, status_of(waiting).time_yielded);
}

TEST(observers_that_have_yielded_are_served_oldest_first_and_before_a_newcomer)
{
	const int own = greedy_context(0), older = greedy_context(0), younger = greedy_context(0);
	struct member *member = crew_found(1);

	pin_to_cpu(0);
	ASSERT_EQ(0, crew_load(member, own));
	ASSERT_EQ(0, pfm_start(own, NULL));
	monitor(older, member->tid);
	monitor(younger, member->tid);
	expect_served(_metadata, member, own, older);

	crew_keep_busy(member, 1000);
	ASSERT_EQ(0, pfm_stop(own));
	EXPECT_EQ(-EBUSY, load_on(greedy_context(0), member->tid));
	crew_halt(member);
	expect_served(_metadata, member, older, younger);

	ASSERT_EQ(0, pfm_unload_context(older));
	crew_run(member, 2000);
	EXPECT_COUNT(ORDER_BRANCHES(2000), read_pmd(younger, 0, 0));
	crew_dismiss();
}

TEST(nobody_yields_to_a_context_that_needs_no_counter)
{
	const int own = software_context(0, PFM_SW_PAGE_FAULTS), observer = greedy_context(0);
	struct member *member = crew_found(1);

	pin_to_cpu(0);
	monitor(observer, member->tid);
	ASSERT_EQ(0, crew_load(member, own));
	ASSERT_EQ(0, pfm_start(own, NULL));
	crew_keep_busy(member, 1000);
	EXPECT_EQ(-EBUSY, load_on(greedy_context(0), member->tid));
	EXPECT_EQ(0, status_of(observer).time_yielded);
	crew_dismiss();
}

TEST(a_follower_that_does_not_rotate_keeps_its_counters)
{
	const int observer = greedy_context(PFM_FL_INHERIT), own = greedy_context(0);
	struct member *member = crew_found(1);

	monitor(observer, member->tid);
	EXPECT_EQ(-EBUSY, crew_load(member, own));
	crew_run(member, 1000);
	EXPECT_COUNT(ORDER_BRANCHES(0) + ORDER_BRANCHES(1000), read_pmd(observer, 0, 0));
	crew_dismiss();
}

/* As a program under a tool does, which measures itself in a thread that the tool follows. */
TEST(a_rotating_follower_yields_on_a_descendant_alone)
{
	const int observer = greedy_context(PFM_FL_INHERIT | PFM_FL_ROTATE | PFM_FL_THREAD_COUNTS);
	const int own = greedy_context(0);
	struct member *first = crew_found(1), *thread;
	struct pfm_thread_counts counts;
	__u64 before;

	monitor(observer, first->tid);
	thread = crew_spawn(first, NEW_THREAD);
	ASSERT_EQ(0, crew_load(thread, own));
	ASSERT_EQ(0, pfm_start(own, NULL));
	before = read_pmd(observer, 0, 0);
	crew_run(thread, SPIN);
	crew_run(first, 1000);
	EXPECT_COUNT(ORDER_BRANCHES(SPIN), read_pmd(own, 0, 0));
	EXPECT_COUNT(ORDER_BRANCHES(1000), read_pmd(observer, 0, 0) - before);
	crew_exit(thread);
	counts = take_thread(observer);
	EXPECT_LE(set_info(own, 0).set_act_duration * 9 / 10,
		  counts.enabled_duration - counts.act_duration);
	crew_dismiss();
}

TEST(the_observers_period_goes_on_where_it_stopped)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING };
	const int observer = MUST(create_ring(PFM_FL_TOTALS, &rings)), own = greedy_context(0);
	struct member *member = crew_found(1);

	fill_counters(observer, 0);
	ASSERT_EQ(0, arm_pmd(observer, 0, 0, 10000, 0));
	monitor(observer, member->tid);
	for (int i = 0; i < 7; i++) {
		crew_run(member, 3000);
		ASSERT_EQ(0, crew_load(member, own));
		ASSERT_EQ(0, pfm_start(own, NULL));
		crew_run(member, 20000);
		ASSERT_EQ(0, pfm_unload_context(own));
	}
	EXPECT_EQ(2, count_samples(map_rings(observer)));
	EXPECT_SAME_COUNT(read_pmd(observer, 0, 1), read_pmd(observer, 0, 0) + 10000);
	EXPECT_COUNT(7 * ORDER_BRANCHES(20000), read_pmd(own, 0, 0));
	crew_dismiss();
}

TEST(a_gated_context_on_the_cpu_outranks_the_threads_own_and_a_rotating_one_does_not)
{
	const int gated = greedy_context(PFM_FL_SYSTEM_WIDE), own = greedy_context(0);
	const int rotating = greedy_context(PFM_FL_SYSTEM_WIDE | PFM_FL_ROTATE);
	struct member *member = crew_found(1);

	pin_to_cpu(0);
	await_quiet();
	monitor(gated, 1);
	EXPECT_EQ(-EBUSY, crew_load(member, own));
	EXPECT_COUNT(ORDER_BRANCHES(0), read_pmd(gated, 0, 0));
	ASSERT_EQ(0, pfm_unload_context(gated));

	monitor(rotating, 1);
	ASSERT_EQ(0, crew_load(member, own));
	ASSERT_EQ(0, pfm_start(own, NULL));
	crew_run(member, SPIN);
	EXPECT_COUNT(ORDER_BRANCHES(SPIN), read_pmd(own, 0, 0));
	EXPECT_GT(COUNT_SLACK, read_pmd(rotating, 0, 0));
	EXPECT_LE(set_info(own, 0).set_act_duration * 9 / 10, time_yielded(rotating));
	crew_dismiss();
}

TEST_HARNESS_MAIN
