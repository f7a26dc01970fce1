// SPDX-License-Identifier: MIT
/* Counting sessions: on this thread, on others, on a CPU, in turns, and inherited. */
#include "guest.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

#define ROUNDS 100000

static void counts_are_exact(void)
{
	struct pfg_session *const session = open_session(" Instructions , BRANCHES", NULL);
	uint64_t instructions, branches;

	count_spin(session, 1);
	instructions = exact_count(session, 0);
	branches = exact_count(session, 1);
	CHECK_RANGE(instructions, SPIN_INSTRUCTIONS, 150);
	spin(ROUNDS);
	count_spin(session, 1 + ROUNDS);
	CHECK_EQ(exact_count(session, 0), 2 * instructions + ROUNDS * SPIN_INSTRUCTIONS);
	CHECK_EQ(exact_count(session, 1), 2 * branches + ROUNDS);
	CHECK(!strcmp(pfg_session_event(session, 1)->name, "branches"));
	CHECK(!pfg_session_event(session, 2));
	CHECK_EQ(fcntl(pfg_session_fd(session), F_GETFD), FD_CLOEXEC);
}

/* It counts nothing else. */
#define SLOTS_PMD (1ULL << 19)

static void every_counter_can_be_filled(void)
{
	const struct pfg_pmu *const pmu = pfg_pmu(&error);
	char list[512] = "cycles";
	struct pfg_session *session;
	int count = 1;

	OK(!pmu);
	if (pmu->vendor == PFG_INTEL) {
		strcat(list, ",ref-cycles");
		count++;
	}
	for (; count < __builtin_popcountll(pmu->pmds & ~SLOTS_PMD); count++)
		strcat(list, ",instructions");
	session = open_session(list, NULL);
	count_spin(session, ROUNDS);
	for (int i = 0; i < count; i++)
		CHECK_RANGE(exact_count(session, i), 2 * ROUNDS, 2 * ROUNDS + 150);
	pfg_close(session);
	strcat(list, ",instructions");
	CHECK_REFUSED(list, NULL, ENOSPC, "PFG_MULTIPLEX would let them take turns");
}

static void levels_follow_the_name_then_the_options(void)
{
	struct pfg_session *const session = open_session("instructions,instructions:u",
							 OPTIONS(.levels = PFG_KERNEL));

	count_spin(session, 10 * ROUNDS);
	CHECK_RANGE(exact_count(session, 0), 1, 2 * ROUNDS);
	CHECK_RANGE(exact_count(session, 1), 20 * ROUNDS, 20 * ROUNDS + 150);
}

static void what_never_ran_says_so(void)
{
	struct pfg_session *const session =
		open_session(branch_events(TOO_MANY_BRANCHES),
			     OPTIONS(.flags = PFG_MULTIPLEX, .switch_ns = 1e11));
	struct pfg_value values[TOO_MANY_BRANCHES + 1];

	OK(pfg_read(session, values, 1, &error));
	CHECK_EQ(values[0].state, PFG_NEVER_RAN);
	count_spin(session, ROUNDS);
	OK(pfg_read(session, values, TOO_MANY_BRANCHES, &error));
	CHECK_EQ(values[0].state, PFG_EXACT);
	CHECK_RANGE(values[0].count, ROUNDS, ROUNDS + 30);
	CHECK_EQ(values[TOO_MANY_BRANCHES - 1].state, PFG_NEVER_RAN);
	CHECK_EQ(pfg_read(session, values, TOO_MANY_BRANCHES + 1, &error), -EINVAL);
}

/* 30 events are more than one call takes, and on some PMUs 15 sets. */
static void events_that_take_turns_are_scaled(void)
{
	enum {
		EVENTS = 30,
		LONG_RUN = 300 * ROUNDS
	};
	struct pfg_value values[EVENTS], first;
	char list[512] = "branches";
	struct pfg_session *session;
	struct pfg_counter counter;
	const int per_set = __builtin_popcountll(pfg_pmu(NULL)->pmds & 0xffff);
	uint64_t seen = 0, active = 0;

	for (int i = 1; i < EVENTS; i++)
		strcat(list, ",branches");
	session = open_session(list, OPTIONS(.flags = PFG_MULTIPLEX, .switch_ns = 500000));
	count_spin(session, LONG_RUN);
	OK(pfg_read(session, values, EVENTS, &error));
	for (int i = 0; i < EVENTS; i++) {
		CHECK_EQ(values[i].state, PFG_SCALED);
		CHECK_RANGE(values[i].count, LONG_RUN * 0.97, LONG_RUN * 1.03);
		seen += i % per_set ? 0 : values[i].raw;
		active += i % per_set ? 0 : values[i].active_ns;
	}
	CHECK_RANGE(seen, LONG_RUN, LONG_RUN + 30);
	CHECK_EQ(active, values[0].total_ns);
	OK(pfg_read(session, &first, 1, &error));
	CHECK_EQ(first.count, values[0].count);
	CHECK_EQ(pfg_session_counter(session, 0, &counter, &error), -EINVAL);
}

static void errors_carry_the_kernels_reason(void)
{
	struct pfg_session *const session = open_session("cycles", NULL);
	const struct pfarg_pmc absent = { .reg_num = 9 };
	struct pfm_status status;

	CHECK_EQ(pfm_write_pmcs(pfg_session_fd(session), &absent, 1), -1);
	CHECK_EQ(pfg_explain(pfg_session_fd(session), "writing", &error), -EINVAL);
	OK(pfg_status(pfg_session_fd(session), &status, &error));
	CHECK_HAS(error.text, "writing: ");
	CHECK_HAS(error.text, "PMC9");
	CHECK_HAS(error.text, status.refusal);
	CHECK_REFUSED("cycles", OPTIONS(.flags = PFG_ON_THREAD, .target = 1 << 30), ESRCH,
		      "thread");
	CHECK_REFUSED("cycles", OPTIONS(.flags = PFG_ON_CPU, .target = 999), EINVAL, "CPU");
}

/* A child that runs rounds once it is sent a byte */
static pid_t fork_spinner(const int go[2], uint64_t rounds)
{
	const pid_t child = fork();

	if (child)
		return child;
	await_byte(go);
	spin(rounds);
	_exit(0);
}

static void another_process_is_counted_to_its_end(void)
{
	struct pfg_session *session;
	int go[2];
	pid_t child;

	CHECK(!pipe(go));
	child = fork_spinner(go, ROUNDS);
	session = start_session("branches", OPTIONS(.flags = PFG_ON_THREAD, .target = child));
	send_byte(go);
	CHECK_EQ(wait_for(child), 0);
	OK(pfg_stop(session, &error));
	CHECK_RANGE(exact_count(session, 0), ROUNDS, ROUNDS + OVERHEAD);
}

static void a_cpu_is_counted_from_another(void)
{
	struct pfg_session *session;

	move_to_cpu(0, 0);
	session = start_session("branches", OPTIONS(.flags = PFG_ON_CPU, .target = 1));
	spin(3 * ROUNDS);
	move_to_cpu(0, 1);
	spin(ROUNDS);
	move_to_cpu(0, 0);
	OK(pfg_stop(session, &error));
	CHECK_RANGE(exact_count(session, 0), ROUNDS, ROUNDS + OVERHEAD);
}

static void a_forked_child_leaves_the_session_alone(void)
{
	struct pfg_session *session = start_session("branches", OPTIONS(.flags = PFG_FAST_READ));
	int go[2];
	pid_t child = fork();

	if (!child) {
		CHECK_EQ(pfg_stop(session, &error), -EPERM);
		CHECK_HAS(error.text, "parent process");
		pfg_close(session);
		counts_are_exact();
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
	spin(ROUNDS);
	CHECK_RANGE(exact_count(session, 0), ROUNDS, ROUNDS + OVERHEAD);

	/* The child's copy of the descriptor does not keep this thread taken. */
	CHECK(!pipe(go));
	child = fork_spinner(go, 1);
	pfg_close(session);
	counts_are_exact();
	send_byte(go);
	CHECK_EQ(wait_for(child), 0);
}

/* Through the low layer: a PMD that overflows masks its context, and the thread runs on. */
static void time_spent_masked_makes_a_count_an_estimate(void)
{
	const struct pfg_pmu *const pmu = pfg_pmu(&error);
	const struct pfarg_ctx ctx = { .ctx_flags = PFM_FL_OVFL_INDEX | PFM_FL_TOTALS };
	const struct pfarg_load load = { .load_pid = gettid() };
	const int fd = pfm_create_context(&ctx, NULL, NULL, 0);
	struct pfarg_pmd pmd = { .reg_value = -10 * ROUNDS };
	struct pfg_event event;
	struct pfg_value value;
	struct pfg_slot slot;

	OK(pfg_event_find("branches", &event, &error));
	CHECK_EQ(pfg_assign(pmu, &event, 1, 0, &slot, &error), 1);
	OK(pfg_program(fd, pmu, &event, &slot, 1, 0, &error));
	pmd.reg_num = slot.pmd;
	CHECK(!pfm_write_pmds(fd, &pmd, 1) && !pfm_load_context(fd, &load) && !pfm_start(fd, NULL));
	spin(40 * ROUNDS);
	CHECK(!pfm_stop(fd));
	OK(pfg_read_values(fd, &pmd, 1, &value, &error));
	CHECK_EQ(value.state, PFG_SCALED);
	CHECK_EQ(value.raw, 10 * ROUNDS);
	CHECK_RANGE(value.count, 36 * ROUNDS, 44 * ROUNDS);
}

static int count_descriptors(void)
{
	DIR *const directory = opendir("/proc/self/fd");
	int count = 0;

	CHECK(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static void *open_count_and_close(void *unused)
{
	for (int i = 1; i <= 5; i++) {
		struct pfg_session *const session = open_session("branches",
								 OPTIONS(.flags = PFG_FAST_READ));

		count_spin(session, i * ROUNDS);
		CHECK_RANGE(exact_count(session, 0), i * ROUNDS, i * ROUNDS + 30);
		pfg_close(open_session("branches", OPTIONS(.flags = PFG_FAST_READ)));
		pfg_close(session);
	}
	return unused;
}

/* They also race to be the library's first caller. */
static void threads_have_their_own_sessions(void)
{
	const int descriptors = count_descriptors();
	pthread_t threads[8];

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = spawn(open_count_and_close, NULL);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
	CHECK_EQ(count_descriptors(), descriptors);
}

static void *spin_and_yield(void *unused)
{
	for (int i = 0; i < 10; i++) {
		spin(ROUNDS);
		sched_yield();
	}
	return unused;
}

/* perf swaps the events of threads like these when it switches between them. */
static void inheriting_threads_share_one_cpu(void)
{
	struct pfg_session *session;
	pthread_t threads[2];
	uint64_t before = 0;

	move_to_cpu(0, 0);
	session = start_session("branches", OPTIONS(.flags = PFG_INHERIT));
	threads[0] = spawn(spin_and_yield, NULL);
	threads[1] = spawn(spin_and_yield, NULL);
	for (int i = 0; i < 10; i++) {
		const uint64_t now = exact_count(session, 0);

		CHECK_RANGE(now, before + (i ? ROUNDS : 0), 30 * ROUNDS);
		before = now;
		spin(ROUNDS);
		sched_yield();
	}
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	OK(pfg_stop(session, &error));
	CHECK_RANGE(exact_count(session, 0), 30 * ROUNDS, 30 * ROUNDS + 2 * OVERHEAD);
}

static void inherited_counts_are_read_while_children_run(void)
{
	volatile int *const stage = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct pfg_session *const session = start_session("branches",
							  OPTIONS(.flags = PFG_INHERIT));
	uint64_t first, stopped;
	int ready[2];
	pid_t child;

	move_to_cpu(0, 0);
	CHECK(!pipe(ready));
	child = fork();
	if (!child) {
		const pid_t grandchild = fork();

		move_to_cpu(0, 1);
		spin(ROUNDS);
		if (!grandchild)
			_exit(0);
		wait_for(grandchild);
		send_byte(ready);
		while (!*stage)
			spin(1000);
		spin(ROUNDS);
		_exit(0);
	}
	await_byte(ready);
	first = exact_count(session, 0);
	CHECK(first >= 2 * ROUNDS);
	/* This thread's own share of the growth is far less. */
	for (int tries = 0; exact_count(session, 0) < first + 10 * ROUNDS; tries++) {
		CHECK(tries < 200);
		usleep(1000);
	}
	OK(pfg_stop(session, &error));
	stopped = exact_count(session, 0);
	*stage = 1;
	CHECK_EQ(wait_for(child), 0);
	CHECK_EQ(exact_count(session, 0), stopped);
}

int main(void)
{
	RUN(counts_are_exact);
	RUN(every_counter_can_be_filled);
	RUN(levels_follow_the_name_then_the_options);
	RUN(what_never_ran_says_so);
	RUN(events_that_take_turns_are_scaled);
	RUN(time_spent_masked_makes_a_count_an_estimate);
	RUN(errors_carry_the_kernels_reason);
	RUN(another_process_is_counted_to_its_end);
	RUN(a_cpu_is_counted_from_another);
	RUN(a_forked_child_leaves_the_session_alone);
	RUN(threads_have_their_own_sessions);
	RUN(inheriting_threads_share_one_cpu);
	RUN(inherited_counts_are_read_while_children_run);
	return finish_tests();
}
