// SPDX-License-Identifier: MIT
/*
 * Sessions beside others who hold counters.  The NMI watchdog counts cycles: on a fixed counter of
 * Skylake, which leaves all 4 general ones, and on one of Zen's 6.  These tests need root.
 */
#include "tally.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#define ROUNDS 100000
#define LONG_RUN 6000000
#define MANY_EVENTS 10

static void set_watchdog(bool on)
{
	write_setting("/proc/sys/kernel/nmi_watchdog", on ? "1" : "0");
}

static int counters_left(void)
{
	return __builtin_cpu_is("intel") ? 4 : 5;
}

static void check_all(const struct pfg_session *session, uint64_t rounds)
{
	for (int i = 0; i < counters_left(); i++)
		CHECK_RANGE(exact_count(session, i), rounds, rounds + OVERHEAD);
}

static void fill_the_counters(const struct pfg_options *options)
{
	struct pfg_session *const session = open_session(branch_events(counters_left()), options);

	count_spin(session, ROUNDS);
	check_all(session, ROUNDS);
	pfg_close(session);
}

static void every_counter_but_the_watchdogs_is_usable(void)
{
	set_watchdog(true);
	give_up_root();
	fill_the_counters(NULL);
	fill_the_counters(OPTIONS(.flags = PFG_INHERIT));
	fill_the_counters(OPTIONS(.flags = PFG_FAST_READ));
	fill_the_counters(OPTIONS(.flags = PFG_MULTIPLEX));
}

static void the_watchdog_may_come_after_the_first_session(void)
{
	set_watchdog(false);
	fill_the_counters(NULL);
	set_watchdog(true);
	fill_the_counters(NULL);
}

static void it_may_come_and_go_during_a_session(void)
{
	struct pfg_session *session;

	set_watchdog(false);
	session = start_session(branch_events(counters_left()), NULL);
	for (int i = 0; i < 3; i++) {
		spin(ROUNDS);
		set_watchdog(i % 2 == 0);
	}
	OK(pfg_stop(session, &error));
	check_all(session, 3 * ROUNDS);
}

static const char *one_event_too_many(void)
{
	return strcat(branch_events(counters_left()), ",cycles");
}

static void an_event_that_it_crowds_out_names_it(void)
{
	set_watchdog(true);
	CHECK_REFUSED(one_event_too_many(), NULL, ENOSPC, "watchdog");
}

static void even_if_it_came_late(void)
{
	set_watchdog(false);
	pfg_close(open_session(one_event_too_many(), NULL));
	set_watchdog(true);
	CHECK_REFUSED(one_event_too_many(), NULL, EBUSY, "watchdog");
}

static void its_counter_is_free_once_it_has_gone(void)
{
	struct pfg_session *session;

	set_watchdog(true);
	fill_the_counters(NULL);
	set_watchdog(false);
	session = open_session(one_event_too_many(), NULL);
	count_spin(session, ROUNDS);
	check_all(session, ROUNDS);
}

static void turns_make_room_for_a_late_watchdog(void)
{
	struct pfg_session *session;

	set_watchdog(false);
	fill_the_counters(NULL);
	set_watchdog(true);
	session = open_session(strcat(branch_events(MANY_EVENTS), ",cycles"),
			       OPTIONS(.flags = PFG_MULTIPLEX));
	count_spin(session, LONG_RUN);
	check_estimates(session, MANY_EVENTS, LONG_RUN);
}

/* On CPU 0, where the caller then stays */
static void pin_an_event(void)
{
	struct perf_event_attr rival = { .size = sizeof(rival),
					 .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					 .pinned = 1 };

	move_to_cpu(0, 0);
	CHECK(syscall(SYS_perf_event_open, &rival, -1, 0, -1, 0) >= 0);
}

static void take_turns_as_a_user(int events, uint32_t flags)
{
	struct pfg_session *session;

	give_up_root();
	session = open_session(branch_events(events), OPTIONS(.flags = PFG_MULTIPLEX | flags));
	count_spin(session, LONG_RUN);
	check_estimates(session, events, LONG_RUN);
}

static void turns_make_room_for_a_pinned_event(void)
{
	pin_an_event();
	take_turns_as_a_user(MANY_EVENTS, 0);
}

static void so_do_inherited_turns(void)
{
	pin_an_event();
	take_turns_as_a_user(MANY_EVENTS, PFG_INHERIT);
}

static void so_do_events_that_would_otherwise_fit(void)
{
	pin_an_event();
	take_turns_as_a_user(counters_left(), 0);
}

static void a_session_on_the_cpu_makes_room_for_turns(void)
{
	struct pfg_session *cpu;
	struct pfg_value value;

	move_to_cpu(0, 0);
	pfg_close(open_session("branches", NULL));
	cpu = start_session("branches", OPTIONS(.flags = PFG_ON_CPU));
	take_turns_as_a_user(MANY_EVENTS, 0);
	OK(pfg_read(cpu, &value, 1, &error));
	CHECK_EQ(value.state, PFG_SCALED);
	CHECK(value.raw < LONG_RUN);
}

static void a_latecomer_that_ends_the_turns_is_told(void)
{
	struct pfg_session *const session = start_session(branch_events(MANY_EVENTS),
							  OPTIONS(.flags = PFG_MULTIPLEX));
	struct pfg_value value;

	spin(LONG_RUN / 10);
	pin_an_event();
	spin(LONG_RUN / 10);
	CHECK_EQ(pfg_read(session, &value, 1, &error), -EBUSY);
	CHECK_HAS(error.text, "took the counters");
	CHECK_EQ(value.state, PFG_SHORT);
	CHECK_EQ(value.causes, PFG_CAUSE_COUNTERS_TAKEN);
}

static void pin_from_callback(struct tally *tally)
{
	tally->then = NULL;
	pin_an_event();
}

/* The kernel sees only a start that is refused. */
static void so_is_one_that_comes_during_a_callback(void)
{
	struct tally tally = { .then = pin_from_callback };
	struct pfg_session *const session = open_session(branch_events(counters_left() - 1),
							 OPTIONS(.flags = PFG_FAST_READ));
	struct pfg_counter counter;
	struct pfg_value value;
	uint64_t count;

	move_to_cpu(0, 0);
	OK(pfg_session_counter(session, 0, &counter, &error));
	open_tally(&tally, "branches@2000000");
	OK(pfg_start(tally.session, &error));
	count_spin(session, LONG_RUN);
	spin(LONG_RUN / 2);
	CHECK_EQ(pfg_peek(&counter, &count), -EBUSY);
	CHECK_EQ(pfg_read(session, &value, 1, &error), -EBUSY);
	CHECK_HAS(error.text, "took the counters");
	CHECK_EQ(value.state, PFG_SHORT);
	CHECK_RANGE(value.raw, 2000000 - OVERHEAD, 2000000 + OVERHEAD);
	CHECK_RANGE(value.count, LONG_RUN - LONG_RUN / 20, LONG_RUN + LONG_RUN / 20);
}

int main(void)
{
	RUN(every_counter_but_the_watchdogs_is_usable);
	RUN(the_watchdog_may_come_after_the_first_session);
	RUN(it_may_come_and_go_during_a_session);
	RUN(an_event_that_it_crowds_out_names_it);
	RUN(even_if_it_came_late);
	RUN(its_counter_is_free_once_it_has_gone);
	RUN(turns_make_room_for_a_late_watchdog);
	set_watchdog(true);
	RUN(turns_make_room_for_a_pinned_event);
	RUN(so_do_inherited_turns);
	RUN(so_do_events_that_would_otherwise_fit);
	RUN(a_session_on_the_cpu_makes_room_for_turns);
	RUN(a_latecomer_that_ends_the_turns_is_told);
	RUN(so_is_one_that_comes_during_a_callback);
	return finish_tests();
}
