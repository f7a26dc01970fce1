// SPDX-License-Identifier: MIT
/* Reads by RDPMC, and each case in which they must fall back on the kernel. */
#include "guest.h"

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#define ROUNDS 100000
#define RDPMC_SETTING "/sys/bus/event_source/devices/cpu/rdpmc"

static struct pfg_session *session;
static struct pfg_counter counter;

static void start_counter(const char *events, const struct pfg_options *options)
{
	session = start_session(events, options);
	OK(pfg_session_counter(session, 0, &counter, &error));
}

static void start_fast(void)
{
	start_counter("instructions", OPTIONS(.flags = PFG_FAST_READ));
}

static __attribute__((noinline)) uint64_t peek(void)
{
	uint64_t count;

	CHECK_EQ(pfg_peek(&counter, &count), 0);
	return count;
}

static __attribute__((noinline)) uint64_t peek_around_spin(uint64_t rounds)
{
	const uint64_t before = peek();

	spin(rounds);
	return peek() - before;
}

/* A peek that is preempted reads again, and counts that too. */
static uint64_t least_around_spin(uint64_t rounds)
{
	const uint64_t first = peek_around_spin(rounds), second = peek_around_spin(rounds);

	return first < second ? first : second;
}

/* Whether a read gets by without the descriptor, and so without the kernel */
static bool stays_in_user_space(void)
{
	struct pfg_view view = *counter.view;
	uint64_t value;

	view.fd = -1;
	return !pfg_view_read(&view, counter.pmd, &value);
}

static void check_peeks_are_exact(void)
{
	const uint64_t overhead = least_around_spin(1);

	CHECK_EQ(least_around_spin(1 + ROUNDS), overhead + ROUNDS * SPIN_INSTRUCTIONS);
	OK(pfg_stop(session, &error));
	CHECK_EQ(peek(), exact_count(session, 0));
}

static void a_fast_read_makes_no_system_call(void)
{
	start_fast();
	CHECK(stays_in_user_space());
	printf("# a read takes %" PRIu64 " instructions\n", peek_around_spin(1));
	check_peeks_are_exact();
	CHECK(stays_in_user_space());
}

static void without_the_flag_the_kernel_is_asked(void)
{
	start_counter("instructions", NULL);
	CHECK(!stays_in_user_space());
	check_peeks_are_exact();
}

/* The reader's own counter, running or left over, must not show through. */
static void *peek_from_elsewhere(void *unused)
{
	struct pfg_session *const own = start_session("instructions",
						      OPTIONS(.flags = PFG_FAST_READ));

	spin(10 * ROUNDS);
	CHECK(!stays_in_user_space());
	CHECK_RANGE(peek(), 2 * ROUNDS, 2 * ROUNDS + 5 * OVERHEAD);
	pfg_close(own);
	return unused;
}

static void another_thread_asks_the_kernel(void)
{
	start_fast();
	spin(ROUNDS);
	pthread_join(spawn(peek_from_elsewhere, NULL), NULL);
}

/* _Fork() runs no atfork handlers. */
static void a_forked_child_asks_the_kernel(void)
{
	pid_t child;

	start_fast();
	spin(ROUNDS);
	child = _Fork();
	if (!child) {
		CHECK(!stays_in_user_space());
		peek_from_elsewhere(NULL);
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
	CHECK(stays_in_user_space());
}

static void *count_and_exit(void *unused)
{
	start_fast();
	spin(ROUNDS);
	return unused;
}

static void *peek_at_the_dead(void *unused)
{
	struct pfg_session *const own = start_session("instructions",
						      OPTIONS(.flags = PFG_FAST_READ));

	CHECK(counter.view->reader == __builtin_thread_pointer());
	spin(10 * ROUNDS);
	CHECK_RANGE(peek(), 2 * ROUNDS, 2 * ROUNDS + 5 * OVERHEAD);
	pfg_close(own);
	return unused;
}

/* The C library gives the second thread the first one's stack and thread pointer. */
static void a_dead_threads_heir_reads_its_final_count(void)
{
	pthread_join(spawn(count_and_exit, NULL), NULL);
	/* A join returns before the thread has quite gone. */
	for (struct pfm_status status = { .state = 1 }; status.state; usleep(100))
		OK(pfg_status(pfg_session_fd(session), &status, &error));
	pthread_join(spawn(peek_at_the_dead, NULL), NULL);
}

static atomic_ulong samples, disturbances;
static atomic_bool done;

static void count_sample(const struct pfg_sample *sample, void *arg)
{
	(void)sample;
	(void)arg;
	samples++;
}

/* Moves the main thread about, and has perf take a counter beside its own and give it back. */
static void *disturb(void *unused)
{
	struct perf_event_attr rival = { .size = sizeof(rival),
					 .config = PERF_COUNT_HW_INSTRUCTIONS };

	while (!done) {
		const int fd = syscall(SYS_perf_event_open, &rival, getpid(), -1, -1, 0);

		CHECK(fd >= 0);
		move_to_cpu(getpid(), disturbances % 2);
		usleep(200);
		close(fd);
		disturbances++;
	}
	return unused;
}

static void reads_never_jump_or_run_backwards(void)
{
	const pthread_t thread = spawn(disturb, NULL);
	uint64_t before, reads = 0;

	start_counter("instructions@50021",
		      OPTIONS(.flags = PFG_FAST_READ, .on_sample = count_sample));
	CHECK(stays_in_user_space());
	for (before = peek(); disturbances < 40 || samples < 100; reads++) {
		const uint64_t now = peek();

		/* The most is a read repeated around the signal handler. */
		CHECK_RANGE(now - before, 1, 400);
		before = now;
		if (reads % 1024 == 0)
			sched_yield();
	}
	done = true;
	pthread_join(thread, NULL);
	OK(pfg_stop(session, &error));
	CHECK_EQ(peek(), exact_count(session, 0));
	CHECK_EQ(samples, peek() / 50021);
}

static int general_counters(void)
{
	return __builtin_popcountll(pfg_pmu(NULL)->pmds & 0xffff);
}

static void losing_the_counters_is_an_error_not_a_number(void)
{
	struct perf_event_attr rival = { .size = sizeof(rival),
					 .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					 .pinned = 1 };
	struct pfg_value value;
	uint64_t count;

	move_to_cpu(0, 0);
	start_counter("branches", OPTIONS(.flags = PFG_FAST_READ));
	CHECK(stays_in_user_space());
	for (int i = 0; i < general_counters(); i++)
		CHECK(syscall(SYS_perf_event_open, &rival, -1, 0, -1, 0) >= 0);
	CHECK_EQ(pfg_peek(&counter, &count), -EBUSY);
	CHECK_EQ(pfg_read(session, &value, 1, &error), -EBUSY);
	CHECK_HAS(error.text, "took the counters");
}

static void another_tasks_counts_are_not_left_to_read(void)
{
	const int count = general_counters();
	char list[256] = "branches";
	int nonzero = 0;
	pid_t child;

	move_to_cpu(0, 0);
	start_counter("branches", OPTIONS(.flags = PFG_FAST_READ));
	for (int i = 1; i < count; i++)
		strcat(list, ",branches");
	child = fork();
	if (!child) {
		count_spin(open_session(list, NULL), ROUNDS);
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
	for (int i = 0; i < count; i++)
		nonzero += __builtin_ia32_rdpmc(i) != 0;
	CHECK_EQ(nonzero, 1);
}

static void set_rdpmc(const char *value)
{
	write_setting(RDPMC_SETTING, value);
}

static void perfs_rdpmc_setting_is_obeyed(void)
{
	set_rdpmc("0");
	start_fast();
	CHECK(!stays_in_user_space());
	check_peeks_are_exact();
}

static void a_new_setting_holds_from_the_next_start(void)
{
	set_rdpmc("1");
	start_fast();
	CHECK(stays_in_user_space());
	OK(pfg_stop(session, &error));
	set_rdpmc("0");
	OK(pfg_start(session, &error));
	CHECK(!stays_in_user_space());
	check_peeks_are_exact();
}

int main(void)
{
	RUN(a_fast_read_makes_no_system_call);
	RUN(without_the_flag_the_kernel_is_asked);
	RUN(another_thread_asks_the_kernel);
	RUN(a_forked_child_asks_the_kernel);
	RUN(a_dead_threads_heir_reads_its_final_count);
	RUN(reads_never_jump_or_run_backwards);
	RUN(losing_the_counters_is_an_error_not_a_number);
	RUN(another_tasks_counts_are_not_left_to_read);
	RUN(perfs_rdpmc_setting_is_obeyed);
	RUN(a_new_setting_holds_from_the_next_start);
	set_rdpmc("1");
	return finish_tests();
}
