// SPDX-License-Identifier: GPL-2.0
/* Several threads or processes on one context or one target, and monitors that die. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "lib/race_fixture.h"

#define THREADS 6
#define PERIOD 4000
#define SIGNAL (SIGRTMIN + 2)

struct crowd {
	int fd;
	struct worker *worker;
	__u64 rounds;
	pthread_barrier_t barrier;
	atomic_int next_number, ready, in_call;
	atomic_ulong messages, successes, meetings;
};

/* Each takes a number, and a CPU by it. */
static int join_crowd(struct crowd *crowd)
{
	const int number = crowd->next_number++;

	pin_to_cpu(number % 2);
	return number;
}

/* These go around a call, to note whether another thread is in one too. */
static void enter_call(struct crowd *crowd)
{
	if (crowd->in_call++)
		crowd->meetings++;
}

static int leave_call(struct crowd *crowd, int result)
{
	crowd->in_call--;
	return result;
}

static void start_crowd(struct crowd *crowd, pthread_t *threads, void *(*run)(void *))
{
	pthread_barrier_init(&crowd->barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		MUST(-pthread_create(&threads[i], NULL, run, crowd));
}

static void await_crowd(pthread_t *threads)
{
	for (int i = 0; i < THREADS; i++)
		MUST(-pthread_join(threads[i], NULL));
}

static void run_crowds(struct crowd *crowd, void *(*run)(void *))
{
	pthread_t threads[THREADS];

	for (struct rounds rounds = plan_rounds(4); next_round(&rounds);) {
		crowd->successes = 0;
		crowd->meetings = 0;
		start_crowd(crowd, threads, run);
		await_crowd(threads);
		rounds.met += !!crowd->meetings;
	}
}

static void *read_and_restart(void *data)
{
	struct crowd *crowd = data;

	join_crowd(crowd);
	while (await_message(crowd->fd).msg_type == PFM_MSG_OVFL) {
		crowd->messages++;
		/* The second is owed only if it is so late that it robs another thread. */
		for (int i = 0; i < 2; i++) {
			int err;

			enter_call(crowd);
			err = leave_call(crowd, pfm_restart(crowd->fd));
			crowd->successes += !err;
			MUST(err == -EBUSY ? 0 : err);
		}
	}
	return NULL;
}

static bool share_messages(struct __test_metadata *_metadata, __u64 overflows)
{
	const __u32 rounds = (overflows * PERIOD + PERIOD / 2) / 4;
	struct crowd crowd = { .worker = worker_create(ANY_CPU) };
	pthread_t threads[THREADS];

	crowd.fd = notifying_context(PFM_FL_NOTIFY_BLOCK, PERIOD);
	count_on(crowd.fd, 0, 1, INSTRUCTIONS, USER);
	monitor(crowd.fd, crowd.worker->pid);
	start_crowd(&crowd, threads, read_and_restart);
	worker_run(crowd.worker, rounds);
	worker_exit(crowd.worker);
	await_crowd(threads);

	/* Early restarts can let the target outrun the readers. */
	EXPECT_EQ(crowd.successes, crowd.messages + status_of(crowd.fd).lost_messages);
	EXPECT_SAMPLES(overflows, crowd.successes);
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds) + EXIT_INSTRUCTIONS, read_pmd(crowd.fd, 0, 1));
	close(crowd.fd);
	return crowd.meetings;
}

TEST_F_TIMEOUT(race, each_message_and_restart_goes_to_one_thread, RACE_TIMEOUT)
{
	for (struct rounds rounds = plan_rounds(4); next_round(&rounds);)
		rounds.met += share_messages(_metadata, 10);
}

/* None of these calls may cost the target a count or a sample. */
static void *meddle(void *data)
{
	struct crowd *crowd = data;
	__u64 seed = first_seed() * THREADS + join_crowd(crowd), last = 0;

	for (__u64 i = 0; i < crowd->rounds; i++) {
		const struct pfarg_pmc pmc = {
			.reg_num = 1,
			.reg_flags = one_in(&seed, 2) ? PFM_REGFL_NO_EMUL64 : 0,
			.reg_value = selector(INSTRUCTIONS, USER),
		};
		const __u64 count = read_pmd(crowd->fd, 0, 1);

		if (count < last)
			fail("the count fell from %llu to %llu", last, count);
		last = count;

		enter_call(crowd);
		if (one_in(&seed, 4))
			MUST(pfm_write_pmcs(crowd->fd, &pmc, 1));
		else if (one_in(&seed, 2))
			MUST(pfm_start(crowd->fd, NULL));
		else if (status_of(crowd->fd).state != PFM_STATE_LOADED)
			fail("the context is no longer counting");
		leave_call(crowd, 0);
	}
	return NULL;
}

TEST_F_TIMEOUT(race, calls_of_many_threads_lose_no_count, RACE_TIMEOUT)
{
	struct crowd crowd = { .worker = worker_create(ANY_CPU), .rounds = 4 };
	struct pfm_ring_hdr *rings;
	__u64 total, samples;

	crowd.fd = ring_context(0, SMALLEST_RING, 0, PERIOD);
	count_on(crowd.fd, 0, 1, INSTRUCTIONS, USER);
	monitor(crowd.fd, crowd.worker->pid);
	worker_release(crowd.worker, FOREVER);
	worker_await_progress(crowd.worker);
	run_crowds(&crowd, meddle);
	total = JOB_INSTRUCTIONS(worker_halt(crowd.worker));

	rings = map_rings(crowd.fd);
	samples = status_of(crowd.fd).lost_samples;
	for (unsigned int cpu = 0; cpu < rings->nr_rings; cpu++)
		samples += ring_drain(rings, cpu);
	munmap(rings, rings->map_size);
	EXPECT_COUNT(total, read_pmd(crowd.fd, 0, 1));
	EXPECT_SAMPLES(total / PERIOD, samples);
}

static void contend(struct crowd *crowd, int fd, pid_t target, int refusal)
{
	for (__u64 i = 0; i < crowd->rounds; i++) {
		int err;

		pthread_barrier_wait(&crowd->barrier);
		enter_call(crowd);
		err = leave_call(crowd, load_on(fd, target));
		crowd->successes += !err;
		MUST(err == -refusal ? 0 : err);

		pthread_barrier_wait(&crowd->barrier);
		if (crowd->successes != i + 1)
			fail("%lu loads in %llu contests", crowd->successes, i + 1);
		if (!err)
			MUST(pfm_unload_context(fd));
	}
}

static void *contend_for_the_context(void *data)
{
	struct crowd *crowd = data;

	join_crowd(crowd);
	contend(crowd, crowd->fd, gettid(), EBUSY);
	return NULL;
}

TEST_F_TIMEOUT(race, one_thread_gets_the_context, RACE_TIMEOUT)
{
	struct crowd crowd = { .fd = counting_context(0), .rounds = 2 };

	run_crowds(&crowd, contend_for_the_context);
	EXPECT_EQ(crowd.rounds, crowd.successes);
}

static void *contend_for_the_target(void *data)
{
	const int fd = counting_context(0);
	struct crowd *crowd = data;

	join_crowd(crowd);
	contend(crowd, fd, crowd->worker->pid, EEXIST);
	close(fd);
	return NULL;
}

TEST_F_TIMEOUT(race, one_context_gets_the_last_place, RACE_TIMEOUT)
{
	struct crowd crowd = { .worker = worker_create(ANY_CPU), .rounds = 2 };

	take_places(crowd.worker->pid, 0, PLACES - 1);
	run_crowds(&crowd, contend_for_the_target);
	EXPECT_EQ(crowd.rounds, crowd.successes);
}

/* It holds the only references: a descriptor and a mapping. */
static void __noreturn serve_until_killed(const struct worker *worker, atomic_ulong *restarts,
					  bool stalls)
{
	const int fd = default_context(PFM_FL_NOTIFY_BLOCK, 400, PERIOD);

	map_default(fd, 400);
	monitor(fd, worker->pid);
	for (;;) {
		await_message(fd);
		++*restarts;
		if (stalls)
			pause();
		MUST(pfm_restart(fd));
	}
}

TEST_F_TIMEOUT(race, blocked_target_runs_on_when_its_monitor_dies, RACE_TIMEOUT)
{
	atomic_ulong *restarts = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct worker *worker = worker_create(ANY_CPU);

	for (__u64 i = 0; i < with_effort(4); i++) {
		const bool stalls = i % 2;
		pid_t child;

		*restarts = 0;
		worker_release(worker, FOREVER);
		child = MUST(or_errno(fork()));
		if (!child)
			serve_until_killed(worker, restarts, stalls);
		while (!*restarts)
			sleep_ms(2);
		if (stalls)
			worker_await_sleep(worker);
		else
			sleep_ms(random_below(&self->seed, 10));

		kill(child, SIGKILL);
		ASSERT_EQ(128 + SIGKILL, wait_for(child));
		worker_await_progress(worker);
		worker_halt(worker);
	}
}

static void __noreturn block_other(int from_other, int to_other)
{
	const int fd = notifying_context(PFM_FL_NOTIFY_BLOCK, PERIOD);
	pid_t pid = getpid();
	char loaded = 1;

	MUST(or_errno(write(to_other, &pid, sizeof(pid))));
	MUST(or_errno(read(from_other, &pid, sizeof(pid))));
	MUST(load_on(fd, pid));
	MUST(pfm_start(fd, NULL));
	MUST(or_errno(write(to_other, &loaded, 1)));
	MUST(or_errno(read(from_other, &loaded, 1)));
	close(to_other);
	loop_nops(2 * PERIOD / NOPS_LENGTH, NULL);
	/* Only the other's death gets it this far. */
	_exit(await_message(fd).msg_type != PFM_MSG_OVFL);
}

TEST_F_TIMEOUT(race, two_that_block_each_other_can_be_killed, RACE_TIMEOUT)
{
	struct worker pair[2];
	int pipes[2][2];

	ASSERT_EQ(0, pipe(pipes[0]));
	ASSERT_EQ(0, pipe(pipes[1]));
	for (int i = 0; i < 2; i++) {
		const pid_t child = MUST(or_errno(fork()));

		if (!child) {
			close(pipes[i][1]);
			block_other(pipes[i][0], pipes[!i][1]);
		}
		pair[i].pid = child;
	}
	close(pipes[0][1]);
	close(pipes[1][1]);
	for (int i = 0; i < 2; i++) {
		struct pollfd hangup = { .fd = pipes[i][0] };

		ASSERT_EQ(1, poll(&hangup, 1, -1));
	}
	worker_await_sleep(&pair[0]);
	worker_await_sleep(&pair[1]);

	kill(pair[0].pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, wait_for(pair[0].pid));
	EXPECT_EQ(0, wait_for(pair[1].pid));
}

static void *overflow_during_exec(void *data)
{
	struct crowd *crowd = data;

	pin_to_cpu(1);
	MUST(load_self(crowd->fd));
	crowd->ready = 1;
	while (crowd->ready != 2)
		;
	MUST(pfm_start(crowd->fd, NULL));
	for (;;)
		loop_nops(100, NULL);
	return NULL;
}

/* The signal is the process's, so the thread that execs is the first to be offered it. */
static void __noreturn exec_beside_a_sampler(int fd)
{
	struct crowd crowd = { .fd = fd };
	pthread_t thread;

	handle_signal(SIGNAL, tallying_handler);
	request_signal(crowd.fd, SIGNAL);
	pin_to_cpu(0);
	MUST(-pthread_create(&thread, NULL, overflow_during_exec, &crowd));
	while (!crowd.ready)
		sleep_ms(1);
	crowd.ready = 2;
	exec_spinner(1);
}

TEST_F_TIMEOUT(race, exec_survives_another_threads_overflow, RACE_TIMEOUT)
{
	for (struct rounds rounds = plan_rounds(4); next_round(&rounds);) {
		const __u64 longest = BIT(12 + random_below(&self->seed, 10));
		const __u64 period = PERIOD + random_below(&self->seed, longest);
		const int fd = notifying_context(0, period);
		const pid_t child = MUST(or_errno(fork()));

		if (!child)
			exec_beside_a_sampler(fd);
		ASSERT_EQ(0, wait_for(child))
		TH_LOG("the period was %llu", period);
		/* The sampler started as the exec did, and died in it. */
		rounds.met += !!status_of(fd).overflows;
		close(fd);
	}
}

TEST_HARNESS_MAIN
