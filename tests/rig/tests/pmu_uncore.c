// SPDX-License-Identifier: GPL-2.0
/* The L3 and data-fabric counters of zen4 see what the CPUs of their socket do, and no other. */
#include "pmu_socket.h"

#define ROUNDS 100

/* In one round of loop_streams. */
#define STREAM_LOADS 2
#define STREAM_STORES 4
#define OTHER_ACCESSES 2

#define NR_L3_COUNTERS 6
#define L3_MISSES 0x0104
#define L3_HITS 0xfe04
#define L3_LOOKUPS 0xff04
#define L3_CORE(n) (1ULL << 56 | 1ULL << 46 | (uint64_t)(n) << 42) /* thread 0, all slices */
#define RDPMC_L3 10

#define NR_FABRIC_COUNTERS 16
#define CHANNEL_0_READS 0x0700fe1f
#define CHANNEL_0_WRITES 0x0700ff1f
#define CHANNEL_1_WRITES 0x0700ff5f

static char memory[32] __attribute__((aligned(32)));

static void stream_on(struct __test_metadata *_metadata, int cpu, uint64_t rounds)
{
	ASSERT_EQ(0, pin_to_cpu(cpu));
	run_counted(-1, loop_streams, rounds, memory);
}

/* CPU n makes ROUNDS << n rounds, so a count tells which CPUs it has seen. */
static void stream_everywhere(struct __test_metadata *_metadata)
{
	for (int cpu = 0; cpu < get_nprocs(); cpu++)
		stream_on(_metadata, cpu, ROUNDS << cpu);
}

static uint64_t rounds_of_socket(int socket)
{
	return (uint64_t)ROUNDS * ((1 << cpus_per_socket()) - 1) << (socket * cpus_per_socket());
}

static void check_every_counter(struct __test_metadata *_metadata, const char *pmu, int nr_counters,
				uint64_t config, unsigned int per_round)
{
	int fds[NR_SOCKETS][NR_FABRIC_COUNTERS];

	/* Each counter starts later than the one before, so that none can stand in for another. */
	for (int i = 0; i < nr_counters; i++) {
		for (int socket = 0; socket < NR_SOCKETS; socket++) {
			fds[socket][i] = open_socket_event(pmu, config, socket);
			ASSERT_GE(fds[socket][i], 0);
		}
		stream_everywhere(_metadata);
	}
	for (int i = 0; i < nr_counters; i++) {
		for (int socket = 0; socket < NR_SOCKETS; socket++) {
			EXPECT_EQ((nr_counters - i) * per_round * rounds_of_socket(socket),
				  read_count(fds[socket][i]))
			TH_LOG("counter %d of socket %d", i, socket);
			close(fds[socket][i]);
		}
	}
}

TEST(non_temporal_moves_miss_the_l3)
{
	check_every_counter(_metadata, "amd_l3", NR_L3_COUNTERS, L3_MISSES,
			    STREAM_LOADS + STREAM_STORES);
}

TEST(they_cross_the_fabric_to_channel_0)
{
	check_every_counter(_metadata, "amd_df", NR_FABRIC_COUNTERS, CHANNEL_0_WRITES,
			    STREAM_STORES);
	check_every_counter(_metadata, "amd_df", 1, CHANNEL_0_READS, STREAM_LOADS);
	check_every_counter(_metadata, "amd_df", 1, CHANNEL_1_WRITES, 0);
}

TEST(the_l3_can_watch_one_core)
{
	const int core = cpus_per_socket() - 1;
	const int fd = open_socket_event("amd_l3", L3_MISSES | L3_CORE(core), 1);

	ASSERT_GE(fd, 0);
	stream_everywhere(_metadata);
	EXPECT_EQ((STREAM_LOADS + STREAM_STORES) * ROUNDS << (cpus_per_socket() + core),
		  read_count(fd));
}

/* The kernel's accesses count too, but can only add: the least of some tries is the true one. */
static uint64_t least_count(uint32_t index, uint64_t rounds)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		const uint64_t before = __builtin_ia32_rdpmc(index);
		uint64_t count;

		run_counted(-1, loop_streams, rounds, memory);
		count = __builtin_ia32_rdpmc(index) - before;
		if (count < least)
			least = count;
	}
	return least;
}

TEST(every_other_access_hits)
{
	/* Read through a volatile, so that the compiler makes the same code for both lengths. */
	uint64_t (*volatile measure)(uint32_t index, uint64_t rounds) = least_count;

	ASSERT_TRUE(allow_every_rdpmc());
	ASSERT_EQ(0, pin_to_cpu(cpus_per_socket() - 1));
	ASSERT_GE(open_socket_event("amd_l3", L3_HITS, 0), 0);
	ASSERT_GE(open_socket_event("amd_l3", L3_LOOKUPS, 0), 0);
	EXPECT_EQ(100 * OTHER_ACCESSES, measure(RDPMC_L3, 101) - measure(RDPMC_L3, 1));
	EXPECT_EQ(100 * (OTHER_ACCESSES + STREAM_LOADS + STREAM_STORES),
		  measure(RDPMC_L3 + 1, 101) - measure(RDPMC_L3 + 1, 1));
}

TEST_HARNESS_MAIN
