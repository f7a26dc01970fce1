// SPDX-License-Identifier: GPL-2.0
/* 10,000 short threads lose no sample and no count, in memory that follows those alive. */
#include <poll.h>

#include "lib/cgroup.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "../kselftest_harness.h"

#define BREEDERS 2
#define SPIN 2000
#define PERIOD 20011
/* What RCU has yet to free of the threads that have ended is far less than 10,000 would leave. */
#define MOST_GROWTH (2 << 20)

struct tally {
	__u64 threads, odd_threads, samples, births, exits;
};

/* clang-format off */
FIXTURE(many) {};
/* clang-format on */

FIXTURE_SETUP(many)
{
	pin_to_cpu(0);
	cgroup_enter();
}

FIXTURE_TEARDOWN_PARENT(many)
{
	cgroup_remove();
}

/* Inherited events are charged to no cgroup. */
static long long kernel_objects(void)
{
	return 1024 * atoll(strstr(read_text("/proc/meminfo"), "SUnreclaim:") + 11);
}

static void drain(int fd, struct pfm_ring_hdr *rings, struct tally *tally)
{
	static struct pfm_thread_counts counts[THREADS_AT_ONCE];
	const struct pfm_ring_entry *entry;
	int n;

	while ((n = MUST(read_threads(fd, counts, THREADS_AT_ONCE)))) {
		tally->threads += n;
		while (n--)
			tally->odd_threads += measured(LIFE_INSTRUCTIONS(SPIN), counts[n].values[0],
						       COUNT_SLACK) != LIFE_INSTRUCTIONS(SPIN);
	}
	while ((entry = oldest_entry(rings))) {
		const struct pfm_ring_record *record = (const void *)entry;

		if (!(entry->flags & PFM_RING_ENTRY_RECORD))
			tally->samples++;
		else
			*(record->type == PFM_RECORD_FORK ? &tally->births : &tally->exits) += 1;
	}
}

static void follow_threads(struct __test_metadata *_metadata, __u64 threads)
{
	const struct pfm_ring_arg arg = { .ring_size = 2 * ROOMY_RING,
					  .flags = PFM_RING_FL_RECORDS };
	const __u64 each = threads / BREEDERS;
	const __u64 total = threads * LIFE_INSTRUCTIONS(SPIN) +
			    BREEDERS * TURNS_INSTRUCTIONS(each, 0);
	const int fd = sampling_follower(PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS, arg, PERIOD);
	struct pollfd ready = { .fd = fd, .events = POLLPRI | POLLRDBAND };
	struct pfm_ring_hdr *rings = map_rings(fd);
	struct member *breeders[BREEDERS] = { crew_found(1) };
	struct act *life = new_life(SPIN);
	struct tally tally = {};
	struct pfm_status status;
	long long objects;

	breeders[1] = crew_spawn(breeders[0], NEW_THREAD);
	crew_pin(breeders[1], 0);
	monitor(fd, breeders[0]->tid);
	objects = kernel_objects();
	for (int i = 0; i < BREEDERS; i++)
		crew_breed(breeders[i], NEW_THREAD | CLONE_VFORK, life, each);
	while (!crew_rests(breeders[0]) || !crew_rests(breeders[1])) {
		MUST(or_errno(poll(&ready, 1, 100)));
		drain(fd, rings, &tally);
	}
	await_threads(breeders[0]->pid, BREEDERS);
	drain(fd, rings, &tally);

	status = status_of(fd);
	EXPECT_COUNT(total, read_pmd(fd, 0, 0) + PERIOD);
	EXPECT_EQ(threads, tally.threads);
	EXPECT_EQ(0, tally.odd_threads);
	EXPECT_EQ(threads, tally.births);
	EXPECT_EQ(threads, tally.exits);
	EXPECT_EQ(status.overflows, tally.samples);
	EXPECT_EQ(0, status.lost_samples + status.lost_records + status.lost_threads);
	/* Chance alone would make the deviation of 2,000 samples 40. */
	EXPECT_BETWEEN(total / PERIOD * 95 / 100 - 20, tally.samples,
		       total / PERIOD * 105 / 100 + 20);

	for (int naps = 0; naps < 50 && kernel_objects() - objects > MOST_GROWTH; naps++)
		sleep_ms(200);
	EXPECT_GE(MOST_GROWTH, kernel_objects() - objects);

	crew_dismiss();
	munmap(rings, rings->map_size);
	close(fd);
}

TEST_F_TIMEOUT(many, short_threads_lose_nothing_and_leave_nothing, 900)
{
	long long charge;

	/* What the test itself needs is charged from then on. */
	follow_threads(_metadata, 100);
	sleep_ms(100);
	charge = cgroup_charge();
	follow_threads(_metadata, BREEDERS * with_effort(10000 / BREEDERS));
	EXPECT_EQ(0, cgroup_excess_over(charge));
}

TEST_HARNESS_MAIN
