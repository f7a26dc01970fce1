// SPDX-License-Identifier: MIT
/* Sessions on a thread that measures itself, and on its CPU.  They need root, and the watchdog. */
#include "guest.h"

#define ROUNDS 2000000

/* What the worker's orders and its own session add to its count */
#define WORKER_OVERHEAD 50000

static int orders[2], replies[2];

static int counters(void)
{
	return __builtin_cpu_is("intel") ? 4 : 5;
}

/* On CPU 1.  At its first order it spins under a session with so many events, later under none. */
static pid_t start_worker(int events)
{
	struct pfg_session *session;
	pid_t child;

	CHECK(!pipe(orders) && !pipe(replies));
	move_to_cpu(0, 0);
	OK(!pfg_pmu(&error));
	child = fork();
	if (child) {
		close(replies[1]);
		await_byte(replies);
		return child;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	move_to_cpu(0, 1);
	session = start_session(branch_events(events), NULL);
	send_byte(replies);
	await_byte(orders);
	spin(ROUNDS);
	CHECK_RANGE(exact_count(session, events - 1), ROUNDS, ROUNDS + OVERHEAD);
	pfg_close(session);
	for (;; spin(ROUNDS)) {
		send_byte(replies);
		await_byte(orders);
	}
}

static void have_worker_spin(void)
{
	send_byte(orders);
	await_byte(replies);
}

static struct pfg_session *observe(pid_t worker, const char *events)
{
	return start_session(events, OPTIONS(.flags = PFG_ON_THREAD, .target = worker));
}

static struct pfg_session *observe_cpu(const char *events)
{
	return start_session(events, OPTIONS(.flags = PFG_ON_CPU, .target = 1));
}

static void all_are_exact_if_the_counters_suffice(void)
{
	struct pfg_session *const sessions[] = { observe(start_worker(1), "branches"),
						 observe_cpu("branches"), observe_cpu("branches") };

	have_worker_spin();
	for (size_t i = 0; i < COUNT_OF(sessions); i++)
		CHECK_RANGE(exact_count(sessions[i], 0), ROUNDS, ROUNDS + WORKER_OVERHEAD);
}

static void check_half(const struct pfg_value *value, int64_t work)
{
	CHECK_EQ(value->state, PFG_SCALED);
	CHECK_RANGE(100 * value->coverage, 35, 65);
	CHECK_RANGE(value->count, work - work / 10, work + work / 10);
}

static void an_observer_shares_the_last_counter(void)
{
	struct pfg_session *const session = observe(start_worker(counters() - 1),
						    "branches,branches,task-clock");
	struct pfg_counter counter;
	struct pfg_value values[3];
	uint64_t count;

	have_worker_spin();
	OK(pfg_read(session, values, 3, &error));
	check_half(&values[0], ROUNDS);
	check_half(&values[1], ROUNDS);
	CHECK_EQ(values[2].state, PFG_EXACT);

	OK(pfg_session_counter(session, 1, &counter, &error));
	CHECK_EQ(pfg_peek(&counter, &count), -ENXIO);
	OK(pfg_session_counter(session, 2, &counter, &error));
	CHECK_EQ(pfg_peek(&counter, &count), 0);
	CHECK(count >= values[2].count);
}

static void it_waits_while_the_program_needs_them_all(void)
{
	struct pfg_session *const session = observe(start_worker(counters()), "branches");
	struct pfg_value value;

	have_worker_spin();
	have_worker_spin();
	OK(pfg_read(session, &value, 1, &error));
	check_half(&value, 2 * ROUNDS);
}

static void so_do_turns_of_a_given_length(void)
{
	const pid_t worker = start_worker(counters());
	struct pfg_session *const session =
		start_session(branch_events(counters() + 1),
			      OPTIONS(.flags = PFG_ON_THREAD | PFG_MULTIPLEX, .target = worker,
				      .switch_ns = 2000000));
	struct pfg_value value;

	have_worker_spin();
	have_worker_spin();
	OK(pfg_read(session, &value, 1, &error));
	CHECK_EQ(value.state, PFG_SCALED);
	CHECK_EQ(value.causes, PFG_CAUSE_YIELDED);
	CHECK_RANGE(100 * value.coverage, 18, 32);
	CHECK_RANGE(value.count, 1.8 * ROUNDS, 2.2 * ROUNDS);
}

/* The worker checks its own count. */
static void a_session_on_the_cpu_takes_nothing_from_the_program(void)
{
	struct pfg_session *session;
	struct pfg_value value;

	start_worker(counters());
	session = observe_cpu("branches");
	have_worker_spin();
	have_worker_spin();
	OK(pfg_read(session, &value, 1, &error));
	CHECK_EQ(value.state, PFG_SCALED);
	CHECK_RANGE(value.raw, ROUNDS * 0.8, ROUNDS + WORKER_OVERHEAD);
}

int main(void)
{
	write_setting("/proc/sys/kernel/nmi_watchdog", "1");
	RUN(all_are_exact_if_the_counters_suffice);
	RUN(an_observer_shares_the_last_counter);
	RUN(it_waits_while_the_program_needs_them_all);
	RUN(so_do_turns_of_a_given_length);
	RUN(a_session_on_the_cpu_takes_nothing_from_the_program);
	return finish_tests();
}
