// SPDX-License-Identifier: GPL-2.0
/* Fewer rings than CPUs. */
#include <poll.h>
#include <sched.h>
#include <sys/sysinfo.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define ROOMY (64 * PAGE)
#define CAPACITY (SMALLEST_RING / sizeof(struct pfm_ring_entry))
#define PERIOD 1000ULL

static int create_rings(__u64 size, __u32 nr_rings)
{
	const struct pfm_ring_arg arg = { .ring_size = size, .nr_rings = nr_rings };

	return MUST(create_ring(0, &arg));
}

static int sample_into(int owner, const struct worker *worker, __u64 period)
{
	const struct pfm_ring_arg arg = { .flags = PFM_RING_FL_SHARE, .share_fd = owner };
	const int fd = MUST(create_ring(0, &arg));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, period, 0));
	monitor(fd, worker->pid);
	return fd;
}

static void run_both(struct worker *const pair[2], __u64 periods)
{
	for (int i = 0; i < 2; i++)
		worker_release(pair[i], periods * PERIOD / 4);
	for (int i = 0; i < 2; i++)
		worker_wait(pair[i]);
}

TEST(only_those_rings_take_memory)
{
	const long long before = read_number(SYSFS "smpl_buffer_mem_cur");
	const struct pfm_ring_hdr *hdr = map_rings(create_rings(ROOMY, 1));

	EXPECT_EQ(1, hdr->nr_rings);
	EXPECT_EQ(PAGE + ROOMY, hdr->map_size);
	EXPECT_EQ(PAGE + ROOMY, read_number(SYSFS "smpl_buffer_mem_cur") - before);
}

TEST(there_are_no_more_than_cpus)
{
	EXPECT_EQ(get_nprocs_conf(), map_rings(create_rings(SMALLEST_RING, UINT32_MAX))->nr_rings);
}

TEST(a_sharer_cannot_choose)
{
	const struct pfm_ring_arg arg = {
		.flags = PFM_RING_FL_SHARE,
		.share_fd = create_rings(SMALLEST_RING, 1),
		.nr_rings = 1,
	};

	EXPECT_EQ(-EINVAL, create_ring(0, &arg));
}

TEST(two_cpus_fill_one_ring_in_the_order_of_time)
{
	struct worker *const pair[2] = { worker_create(0), worker_create(1) };
	const int owner = create_rings(ROOMY, 1);
	struct pfm_ring_hdr *hdr = map_rings(owner);
	const struct pfm_ring_entry *entry;
	__u64 samples[2] = {}, time = 0;

	for (int i = 0; i < 2; i++)
		sample_into(owner, pair[i], PERIOD);
	run_both(pair, 2000);

	while ((entry = ring_take(hdr, 0))) {
		ASSERT_GT(2, entry->cpu);
		ASSERT_EQ(pair[entry->cpu]->pid, entry->tid);
		ASSERT_EQ(PERIOD, entry->period);
		ASSERT_LE(time, entry->time);
		time = entry->time;
		samples[entry->cpu]++;
	}
	EXPECT_SAMPLES(2000, samples[0]);
	EXPECT_SAMPLES(2000, samples[1]);
	EXPECT_EQ(0, hdr->rings[0].lost);
}

TEST(the_losses_of_both_are_counted)
{
	struct worker *const pair[2] = { worker_create(0), worker_create(1) };
	struct pollfd owner = { .fd = create_rings(SMALLEST_RING, 1), .events = POLLPRI };
	struct pfm_ring_hdr *hdr = map_rings(owner.fd);
	int fds[2];

	for (int i = 0; i < 2; i++)
		fds[i] = sample_into(owner.fd, pair[i], PERIOD);
	EXPECT_EQ(0, poll(&owner, 1, 0));
	run_both(pair, 500);

	EXPECT_EQ(1, poll(&owner, 1, 0));
	EXPECT_EQ(CAPACITY, ring_drain(hdr, 0));
	EXPECT_NEAR(1000 - CAPACITY, hdr->rings[0].lost, 2);
	EXPECT_EQ(hdr->rings[0].lost,
		  status_of(fds[0]).lost_samples + status_of(fds[1]).lost_samples);
}

/* Unless they are spread, CPUs 0 and 1 of four or more share the first ring. */
static void expect_a_ring_each(struct __test_metadata *_metadata, __u32 nr_rings)
{
	struct worker *const pair[2] = { worker_create(0), worker_create(1) };
	const int owner = create_rings(ROOMY, nr_rings);
	struct pfm_ring_hdr *hdr = map_rings(owner);

	for (int i = 0; i < 2; i++) {
		sample_into(owner, pair[i], PERIOD);
		worker_run(pair[i], (100 + 10 * i) * PERIOD / 4);
	}
	EXPECT_SAMPLES(100, ring_drain(hdr, 0));
	EXPECT_SAMPLES(110, ring_drain(hdr, 1));
}

TEST(the_online_cpus_get_a_ring_each)
{
	expect_a_ring_each(_metadata, get_nprocs());
}

TEST(so_do_the_creators)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	CPU_SET(1, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	expect_a_ring_each(_metadata, 2);
}

TEST_HARNESS_MAIN
