// SPDX-License-Identifier: GPL-2.0
/*
 * Close, unload, stop, report and exit, against overflows in many threads and several contexts.
 * What a context says in the end must agree with itself: the threads' counts with the sums, and
 * the samples with the overflows.
 */
#include <pthread.h>

#include "lib/following.h"
#include "lib/race_fixture.h"

#define FOLLOWERS 2
#define PERIOD 20000

enum ending {
	CLOSE,
	UNLOAD,
	STOP,
	REPORT,
	KILL,
	NR_ENDINGS
};

struct follower {
	int fd; /* -1 once it is closed */
	__u64 instructions, faults; /* in the threads' last reports */
};

struct racer {
	enum ending ending;
	struct follower *follower;
	int gated;
	pid_t process;
	__u64 seed;
	struct span span;
};

static void open_follower(struct follower *follower, __u32 flags, pid_t target)
{
	const struct pfm_ring_arg arg = {
		.ring_size = SMALLEST_RING,
		.flags = PFM_RING_FL_RECORDS,
		.max_frames = 4,
	};
	const int fd = sampling_follower(PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS | flags, arg,
					 PERIOD);

	MUST(write_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
	sample_pmd(fd, 0, PMD_SOFT, 2);
	MUST(write_event(fd, software_event(0, PMD_SOFT + 1, PFM_SW_CONTEXT_SWITCHES)));
	sample_pmd(fd, 0, PMD_SOFT + 1, 3);
	*follower = (struct follower){ .fd = fd };
	monitor(fd, target);
}

static void take_reports(struct follower *follower)
{
	struct pfm_thread_counts counts;

	while (MUST(read_threads(follower->fd, &counts, 1))) {
		follower->instructions += counts.flags ? counts.values[0] : 0;
		follower->faults += counts.flags ? counts.values[PMD_SOFT] : 0;
	}
}

static void *run_racer(void *data)
{
	struct racer *racer = data;
	const int fd = racer->follower->fd;

	usleep(random_below(&racer->seed, 2000));
	racer->span.began = now(CLOCK_MONOTONIC);
	switch (racer->ending) {
	case CLOSE:
		racer->follower->fd = -1;
		MUST(or_errno(close(fd)));
		MUST(or_errno(close(racer->gated)));
		break;
	case UNLOAD:
		MUST(pfm_unload_context(fd));
		MUST(pfm_unload_context(racer->gated));
		break;
	case STOP:
		for (int i = 0; i < 3; i++) {
			MUST(pfm_stop(fd));
			MUST(pfm_start(fd, NULL));
		}
		break;
	case REPORT:
		for (int i = 0; i < 3; i++) {
			MUST(report_threads(fd));
			take_reports(racer->follower);
		}
		break;
	default:
		MUST(or_errno(kill(racer->process, SIGKILL)));
		await_end_of(racer->process);
	}
	racer->span.ended = now(CLOCK_MONOTONIC);
	return NULL;
}

static void audit(struct __test_metadata *_metadata, struct follower *follower)
{
	struct pfm_ring_hdr *rings = map_rings(follower->fd);
	struct pfm_status status;

	ASSERT_EQ(0, pfm_unload_context(follower->fd));
	take_reports(follower);
	status = status_of(follower->fd);
	EXPECT_EQ(follower->instructions, read_pmd(follower->fd, 0, 0) + PERIOD);
	EXPECT_EQ(follower->faults, read_pmd(follower->fd, 0, PMD_SOFT) + 2);
	EXPECT_EQ(0, status.lost_threads + status.privileged_execs);

	EXPECT_EQ(status.overflows, count_samples(rings) + status.lost_samples);
	munmap(rings, rings->map_size);
	close(follower->fd);
}

/* One member spins, one makes threads without end, and one children.  True if the endings met. */
static bool race(struct __test_metadata *_metadata, enum ending first, enum ending second,
		 __u64 *seed)
{
	struct member *spinner = crew_found(ANY_CPU);
	struct member *breeders[] = { crew_spawn(spinner, NEW_THREAD),
				      crew_spawn(spinner, NEW_THREAD) };
	struct follower followers[FOLLOWERS];
	struct racer racers[FOLLOWERS];
	pthread_t thread;

	crew_keep_busy(spinner, PERIOD);
	crew_breed(breeders[0], NEW_THREAD | CLONE_VFORK, new_life(PERIOD), UINT64_MAX);
	crew_breed(breeders[1], NEW_FORK | CLONE_VFORK, new_life(PERIOD), UINT64_MAX);
	for (int i = 0; i < FOLLOWERS; i++) {
		open_follower(&followers[i], i ? PFM_FL_ROTATE : 0, spinner->tid);
		racers[i] = (struct racer){
			.ending = i ? second : first,
			.follower = &followers[i],
			.gated = i ? software_context(0, PFM_SW_TASK_CLOCK) :
				     ring_context(0, SMALLEST_RING, 0, PERIOD),
			.process = spinner->pid,
			.seed = next_random(seed),
		};
		monitor(racers[i].gated, spinner->tid);
	}
	while (status_of(followers[1].fd).overflows < 10)
		sleep_ms(1);

	MUST(-pthread_create(&thread, NULL, run_racer, &racers[1]));
	run_racer(&racers[0]);
	MUST(-pthread_join(thread, NULL));

	for (int i = 0; i < FOLLOWERS; i++) {
		if (followers[i].fd < 0)
			continue;
		audit(_metadata, &followers[i]);
		close(racers[i].gated);
	}
	crew_dismiss();
	return spans_overlap(racers[0].span, racers[1].span);
}

TEST_F_TIMEOUT(race, every_pair_of_endings, RACE_TIMEOUT)
{
	const int pairs = NR_ENDINGS * NR_ENDINGS;
	struct rounds rounds = plan_rounds(pairs);

	for (__u64 number = self->seed; next_round(&rounds); number++) {
		/* Prime to the number of pairs, so that a short run has a mixture. */
		const int pair = number * 7 % pairs;

		rounds.met += race(_metadata, pair / NR_ENDINGS, pair % NR_ENDINGS, &self->seed);
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("endings %d and %d, PERFMON_SEED=%llu", pair / NR_ENDINGS, pair % NR_ENDINGS,
		       number);
	}
}

TEST_HARNESS_MAIN
