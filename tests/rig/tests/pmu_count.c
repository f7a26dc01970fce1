// SPDX-License-Identifier: GPL-2.0
/* Known code counts with error 0, for every event of the model that runs this. */
#include <signal.h>
#include <sys/wait.h>

#include "pmu_test.h"

#define ROUNDS 1000

/* What code is made of. An event is a weighted sum of these. */
struct mix {
	int instructions, rep_rounds;
	int taken, not_taken, near, far; /* the first two are conditional */
	int loads, stores, updates; /* an update both loads and stores */
};

#define INSTRUCTIONS .instructions = 1
#define CYCLES .instructions = 1, .rep_rounds = 1
#define CONDITIONAL .taken = 1, .not_taken = 1
#define TAKEN .taken = 1, .near = 1, .far = 1
#define BRANCHES TAKEN, .not_taken = 1
#define LOADS .loads = 1, .updates = 1
#define STORES .stores = 1, .updates = 1

/* Where the six slots of a cycle go. */
#define EACH_CYCLE(n) .instructions = n, .rep_rounds = n
#define EACH_TAKEN(n) .taken = n, .near = n, .far = n
#define FRONT_END EACH_TAKEN(3)
#define BACK_END EACH_CYCLE(5), EACH_TAKEN(-3), .not_taken = -2
#define ISSUED CYCLES, .not_taken = 2

static const struct event {
	unsigned int models;
	uint64_t config;
	struct mix weights;
} events[] = {
	{ INTEL | AMD, 0x00c0, { INSTRUCTIONS } },
	{ INTEL | AMD, 0x010000c0, { INSTRUCTIONS } }, /* cycles with at least one */
	{ INTEL | AMD, 0x018000c0, { .rep_rounds = 1 } }, /* cycles with none */
	{ INTEL | AMD, 0x020000c0, {} }, /* cycles with at least two */
	{ INTEL, 0x003c, { CYCLES } },
	{ INTEL, 0x013c, { CYCLES } },
	{ INTEL, 0x0300, { CYCLES } }, /* perf's name for the third fixed counter */
	{ INTEL, 0x00c4, { BRANCHES } },
	{ CORE2, 0x0088, { BRANCHES } },
	{ CORE2, 0x008b, { CONDITIONAL } },
	{ CORE2, 0x03c4, { .not_taken = 1 } },
	{ CORE2, 0x0cc4, { TAKEN } },
	{ CORE2, 0x01c0, { LOADS } },
	{ CORE2, 0x02c0, { STORES } },
	{ SKYLAKE, 0x01c0, { INSTRUCTIONS } },
	{ SKYLAKE, 0x01c4, { CONDITIONAL } },
	{ SKYLAKE | SPR, 0x10c4, { .not_taken = 1 } },
	{ SKYLAKE | SPR, 0x20c4, { .taken = 1, .near = 1 } },
	{ SKYLAKE | SPR, 0x40c4, { .far = 1 } },
	{ SKYLAKE | SPR, 0x81d0, { LOADS } },
	{ SKYLAKE | SPR, 0x82d0, { STORES } },
	{ SKYLAKE | SPR, 0x83d0, { LOADS, .stores = 1 } },
	{ SPR, 0x01c0, {} }, /* which Intel no longer lists */
	{ SPR, 0x01c4, { .taken = 1 } },
	{ SPR, 0x11c4, { CONDITIONAL } },
	{ SPR, 0x0400, { EACH_CYCLE(6) } }, /* perf's name for the fourth fixed counter */
	{ SPR, 0x01a4, { EACH_CYCLE(6) } },
	{ SPR, 0x02c2, { CYCLES } },
	{ SPR, 0x01c2, { .rep_rounds = 1 } },
	{ SPR, 0x01ae, { ISSUED } },
	{ SPR, 0x04a4, { .not_taken = 2 } },
	{ SPR, 0x08a4, { .not_taken = 1 } },
	{ SPR, 0x019c, { FRONT_END } },
	{ SPR, 0x02a4, { BACK_END } },
	{ SPR, 0x10a4, { LOADS, .stores = 1 } },
	{ SPR, 0x030002a4, { CYCLES, EACH_TAKEN(-1) } }, /* cycles with at least three */
	{ SPR, 0x048002a4, { BRANCHES } }, /* cycles with less than four */
	{ AMD, 0x0076, { CYCLES } },
	{ AMD, 0x00c2, { BRANCHES } },
	{ AMD, 0x00c4, { TAKEN } },
	{ AMD, 0x00c6, { .far = 1 } },
	{ ZEN | ZEN4, 0x00d1, { CONDITIONAL } },
	{ ZEN | ZEN4, 0x0129, { .loads = 1 } },
	{ ZEN | ZEN4, 0x0229, { .stores = 1 } },
	{ ZEN | ZEN4, 0x0429, { .updates = 1 } },
	{ ZEN4, 0x100000120, { CYCLES } },
	{ ZEN4, 0x00c1, { CYCLES } },
	{ ZEN4, 0x07aa, { ISSUED } },
	{ ZEN4, 0x1000001a0, { FRONT_END } },
	{ ZEN4, 0x100001ea0, { BACK_END } },
};

static int64_t weigh(const struct event *event, const struct mix *code)
{
	const struct mix *w = &event->weights;

	return w->instructions * code->instructions + w->rep_rounds * code->rep_rounds +
	       w->taken * code->taken + w->not_taken * code->not_taken + w->near * code->near +
	       w->far * code->far + w->loads * code->loads + w->stores * code->stores +
	       w->updates * code->updates;
}

/* @round has the closing branch as taken; @rest corrects the last one. */
static uint64_t predict(const struct event *event, const struct mix *round, const struct mix *rest)
{
	return ROUNDS * weigh(event, round) + weigh(event, rest);
}

static void check_loop(struct __test_metadata *_metadata, loop_fn *loop, struct mix round)
{
	const struct mix rest = { .instructions = INSTRUCTIONS_AROUND_LOOP,
				  .taken = -1,
				  .not_taken = 1,
				  .near = 2,
				  .far = 1,
				  .loads = 1,
				  .stores = 1 };
	const size_t size = (size_t)ROUNDS * PAGE_SIZE;

	for (const struct event *event = events; event < events + ARRAY_SIZE(events); event++) {
		const struct perf_event_attr attr = user_event(PERF_TYPE_RAW, event->config);
		void *memory;
		int fd;

		if (!(event->models & this_model()))
			continue;
		fd = open_event(&attr, 0, -1);
		ASSERT_GE(fd, 0);
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
		ASSERT_NE(MAP_FAILED, memory);

		run_counted(fd, loop, ROUNDS, memory);
		EXPECT_EQ(predict(event, &round, &rest), read_count(fd))
		TH_LOG("event %#lx", event->config);
		munmap(memory, size);
		close(fd);
	}
}

TEST(straight_code)
{
	check_loop(_metadata, loop_nops, (struct mix){ .instructions = NOPS_LENGTH, .taken = 1 });
}

TEST(branches)
{
	const struct mix round = {
		.instructions = 16, .taken = 4, .not_taken = 3, .near = 5, .loads = 2, .stores = 2
	};

	check_loop(_metadata, loop_branches, round);
}

TEST(loads_and_stores)
{
	const struct mix round = {
		.instructions = 13, .taken = 1, .loads = 3, .stores = 2, .updates = 3
	};

	check_loop(_metadata, loop_memory, round);
}

TEST(rep_retires_once)
{
	check_loop(_metadata, loop_string,
		   (struct mix){ .instructions = 8, .rep_rounds = 50, .taken = 1, .stores = 50 });
}

TEST(faulting_instruction_counts_once)
{
	check_loop(_metadata, loop_faults,
		   (struct mix){ .instructions = 5, .taken = 1, .stores = 1 });
}

TEST(system_calls)
{
	check_loop(_metadata, loop_syscalls,
		   (struct mix){ .instructions = 4, .taken = 1, .far = 1 });
}

TEST(program_of_32_bits)
{
	const struct mix round = {
		.instructions = 6, .taken = 1, .far = 1, .loads = 1, .stores = 1
	};
	const struct mix rest = { .instructions = 4, .taken = -1, .not_taken = 1, .far = 1 };

	for (const struct event *event = events; event < events + ARRAY_SIZE(events); event++) {
		struct perf_event_attr attr = user_event(PERF_TYPE_RAW, event->config);
		int fd, status;
		pid_t child;

		if (!(event->models & this_model()))
			continue;
		child = fork();
		ASSERT_GE(child, 0);
		if (!child) {
			raise(SIGSTOP);
			execl(PROGRAM32, PROGRAM32, NULL);
			_exit(127);
		}
		ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));
		attr.enable_on_exec = 1;
		fd = open_event(&attr, child, -1);
		kill(child, SIGCONT);
		ASSERT_EQ(child, waitpid(child, &status, 0));
		ASSERT_EQ(0, status);
		EXPECT_EQ(predict(event, &round, &rest), read_count(fd))
		TH_LOG("event %#lx", event->config);
		close(fd);
	}
}

TEST(every_general_counter_at_once)
{
	const enum model model = this_model();
	const int nr_counters = model == CORE2	     ? 2 :
				model == SPR	     ? 8 :
				model & (ZEN | ZEN4) ? 6 :
						       4;
	struct perf_event_attr attr = user_event(PERF_TYPE_RAW, model & INTEL ? 0xc4 : 0xc2);
	int fds[8];

	for (int i = 0; i < nr_counters; i++) {
		fds[i] = open_event(&attr, 0, i ? fds[0] : -1);
		ASSERT_GE(fds[i], 0);
		attr.disabled = 0;
	}
	EXPECT_EQ(-1, open_event(&attr, 0, fds[0]));

	run_counted(fds[0], loop_nops, ROUNDS, NULL);
	for (int i = 0; i < nr_counters; i++)
		EXPECT_EQ(ROUNDS + 3, read_count(fds[i]));
}

/* perf refuses these events with ENXIO if its probe found that their registers lose values. */
TEST(extra_registers_from_skylake_on)
{
	static const uint64_t skylake[] = { 0x01b7, 0x01bb, 0x01c6 };
	static const uint64_t spr[] = { 0x012a, 0x012b, 0x01c6 };
	const uint64_t *configs = this_model() == SPR ? spr : skylake;

	if (!(this_model() & (SKYLAKE | SPR))) {
		EXPECT_EQ(-1, access(PMUS "cpu/format/offcore_rsp", F_OK));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(skylake); i++) {
		struct perf_event_attr attr = user_event(PERF_TYPE_RAW, configs[i]);

		attr.config1 = 0x11;
		EXPECT_GE(open_event(&attr, 0, -1), 0);
	}
}

TEST_HARNESS_MAIN
