// SPDX-License-Identifier: MIT
/* Sessions in a program with a pool of threads, with children, or that closes every descriptor. */
#include "tally.h"

#include <sys/mman.h>

#define THREADS 4
#define ROUNDS 250000
#define REGION (THREADS * ROUNDS)
#define MANY_EVENTS 10

/* The C library's work to start and end threads */
#define THREAD_OVERHEAD 20000

#define FIRST_FD 3
#define FILES 16

static pthread_barrier_t barrier;
static uint64_t rounds_of_region;

static void take_part(void)
{
	pthread_barrier_wait(&barrier);
	spin(rounds_of_region);
	pthread_barrier_wait(&barrier);
}

static void *serve(void *unused)
{
	for (;;)
		take_part();
	return unused;
}

static void make_pool(void)
{
	CHECK(!pthread_barrier_init(&barrier, NULL, THREADS));
	for (int i = 1; i < THREADS; i++)
		spawn(serve, NULL);
}

static void run_region(uint64_t rounds)
{
	rounds_of_region = rounds;
	take_part();
}

static void count_region(struct pfg_session *session, uint64_t rounds)
{
	OK(pfg_start(session, &error));
	run_region(rounds);
	OK(pfg_stop(session, &error));
}

static void every_region_has_the_whole_pool_and_nothing_else(void)
{
	struct pfg_session *const session = open_session("branches", OPTIONS(.flags = PFG_INHERIT));

	make_pool();
	for (int i = 1; i <= 3; i++) {
		run_region(ROUNDS);
		count_region(session, ROUNDS);
		CHECK_RANGE(exact_count(session, 0), i * REGION, i * REGION + THREAD_OVERHEAD);
	}
}

static void inherited_events_may_take_turns(void)
{
	struct pfg_session *const session =
		open_session(branch_events(MANY_EVENTS),
			     OPTIONS(.flags = PFG_INHERIT | PFG_MULTIPLEX));

	/* The threads' first steps take time in the kernel, which would skew the estimates. */
	make_pool();
	run_region(1);
	for (int i = 1; i <= 2; i++) {
		count_region(session, 30 * ROUNDS);
		check_estimates(session, MANY_EVENTS, i * 30 * REGION);
	}
}

static void *count_oneself(void *unused)
{
	struct pfg_session *const own = open_session("branches", OPTIONS(.flags = PFG_FAST_READ));

	count_spin(own, ROUNDS);
	CHECK_RANGE(exact_count(own, 0), ROUNDS, ROUNDS + OVERHEAD);
	pfg_close(own);
	return unused;
}

static void an_inheriting_session_leaves_each_thread_free_to_count_itself(void)
{
	struct pfg_session *const all = open_session("branches", OPTIONS(.flags = PFG_INHERIT));

	/* The first lookup of a name is long. */
	count_oneself(NULL);
	OK(pfg_start(all, &error));
	count_oneself(NULL);
	CHECK(!pthread_join(spawn(count_oneself, NULL), NULL));
	OK(pfg_stop(all, &error));
	CHECK_RANGE(exact_count(all, 0), 2 * ROUNDS, 2 * ROUNDS + 2 * THREAD_OVERHEAD);
}

static struct tally tallies[2];
static struct tally *forker;

static void close_both_and_sample(void)
{
	struct tally own = { 0 };

	for (size_t i = 0; i < COUNT_OF(tallies); i++) {
		CHECK_EQ(pfg_stop(tallies[i].session, &error), -EPERM);
		CHECK_EQ(pfg_start(tallies[i].session, &error), -EPERM);
		pfg_close(tallies[i].session);
	}
	open_tally(&own, "branches@20000");
	count_spin(own.session, ROUNDS);
	CHECK_EQ(own.samples[0], ROUNDS / 20000);
}

static void *sample_across_a_fork(void *arg)
{
	struct tally *const tally = arg;

	*tally = (struct tally){ 0 };
	open_tally(tally, "branches@30000");
	OK(pfg_start(tally->session, &error));
	spin(ROUNDS);
	pthread_barrier_wait(&barrier);
	if (tally == forker) {
		const pid_t child = fork();

		if (!child) {
			close_both_and_sample();
			_exit(0);
		}
		CHECK_EQ(wait_for(child), 0);
	}
	pthread_barrier_wait(&barrier);
	spin(ROUNDS);
	OK(pfg_stop(tally->session, &error));
	CHECK_RANGE(exact_count(tally->session, 0), 2 * ROUNDS, 2 * ROUNDS + OVERHEAD);
	CHECK_EQ(tally->samples[0], 2 * ROUNDS / 30000);
	pfg_close(tally->session);
	return NULL;
}

static void any_thread_may_fork_and_the_parent_notices_nothing(void)
{
	CHECK(!pthread_barrier_init(&barrier, NULL, COUNT_OF(tallies)));
	for (forker = tallies; forker < tallies + COUNT_OF(tallies); forker++) {
		const pthread_t second = spawn(sample_across_a_fork, &tallies[1]);

		sample_across_a_fork(&tallies[0]);
		CHECK(!pthread_join(second, NULL));
	}
}

/* Each file's offset is its number. */
static void replace_descriptors_with_files(void)
{
	closefrom(FIRST_FD);
	for (int fd = FIRST_FD; fd < FIRST_FD + FILES; fd++) {
		CHECK_EQ(memfd_create("file", 0), fd);
		CHECK_EQ(lseek(fd, fd, SEEK_SET), fd);
	}
}

static void check_files_are_untouched(void)
{
	for (int fd = FIRST_FD; fd < FIRST_FD + FILES; fd++)
		CHECK_EQ(lseek(fd, 0, SEEK_CUR), fd);
}

static void a_closed_descriptor_is_named(void)
{
	struct pfg_session *const session = start_session("branches", NULL);
	struct pfg_value value;

	replace_descriptors_with_files();
	CHECK_EQ(pfg_read(session, &value, 1, &error), -EBADF);
	CHECK_HAS(error.text, "closed");
	CHECK_EQ(pfg_stop(session, &error), -EBADF);
	CHECK_EQ(pfg_start(session, &error), -EBADF);
}

static void close_spares_the_file_that_has_its_number(void)
{
	static const uint32_t flags[] = { 0, PFG_FAST_READ, PFG_INHERIT };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		struct pfg_session *const session = start_session("branches",
								  OPTIONS(.flags = flags[i]));

		replace_descriptors_with_files();
		pfg_close(session);
		check_files_are_untouched();
		count_oneself(NULL);
		closefrom(FIRST_FD);
	}
}

static void in_a_child_too(void)
{
	struct pfg_session *const session = start_session("branches", NULL);
	const pid_t child = fork();

	if (!child) {
		replace_descriptors_with_files();
		pfg_close(session);
		check_files_are_untouched();
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
}

static void close_spares_the_session_that_has_its_number(void)
{
	struct pfg_session *old, *heir;

	closefrom(FIRST_FD);
	old = open_session("instructions", NULL);
	closefrom(FIRST_FD);
	heir = open_session("branches", NULL);
	CHECK_EQ(pfg_session_fd(heir), FIRST_FD);
	pfg_close(old);
	count_spin(heir, ROUNDS);
	CHECK_RANGE(exact_count(heir, 0), ROUNDS, ROUNDS + OVERHEAD);
}

static void a_read_does_not_give_that_sessions_count(void)
{
	struct pfg_session *old;
	struct pfg_value value;

	closefrom(FIRST_FD);
	old = open_session("branches", NULL);
	closefrom(FIRST_FD);
	count_spin(open_session("branches", NULL), ROUNDS);
	CHECK_EQ(pfg_read(old, &value, 1, &error), -EBADF);
	CHECK_EQ(pfg_missed_samples(old, &value.count, &error), -EBADF);
}

int main(void)
{
	RUN(every_region_has_the_whole_pool_and_nothing_else);
	RUN(inherited_events_may_take_turns);
	RUN(an_inheriting_session_leaves_each_thread_free_to_count_itself);
	RUN(any_thread_may_fork_and_the_parent_notices_nothing);
	RUN(a_closed_descriptor_is_named);
	RUN(close_spares_the_file_that_has_its_number);
	RUN(in_a_child_too);
	RUN(close_spares_the_session_that_has_its_number);
	RUN(a_read_does_not_give_that_sessions_count);
	return finish_tests();
}
