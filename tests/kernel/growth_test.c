// SPDX-License-Identifier: GPL-2.0
/*
 * Ten times the size may cost ten times the instructions and memory, and little more.
 * Only the emulator can count every instruction of the machine; elsewhere memory alone is compared.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "lib/cgroup.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define FACTOR 10
/* Trees get deeper. */
#define MOST 12

#define MAX_CONTEXTS 10000
#define PERIOD 1000

typedef void job_fn(struct __test_metadata *_metadata, int size);

struct cost {
	__u64 instructions;
	long long bytes;
};

static struct cost cost;
static long long empty;

/* A job calls this at its fullest. */
static void weigh(void)
{
	cost.instructions += machine_instructions();
	cost.bytes = cgroup_charge() - empty;
	cost.instructions -= machine_instructions();
}

static void count_once(struct __test_metadata *_metadata, int fd)
{
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_short, 10, NULL));
	EXPECT_COUNT(SHORT_INSTRUCTIONS(10), read_pmd(fd, 0, 0));
}

/* Unloaded contexts keep their events, so all of these pile up on the one thread. */
static void contexts_on_one_thread(struct __test_metadata *_metadata, int count)
{
	static int fds[MAX_CONTEXTS];

	for (int i = 0; i < count; i++) {
		fds[i] = counting_context(0);
		count_once(_metadata, fds[i]);
		MUST(pfm_unload_context(fds[i]));
	}
	weigh();
	for (int i = 0; i < count; i++)
		close(fds[i]);
}

static sem_t counted, may_end;

static void *count_and_wait(void *metadata)
{
	const int fd = counting_context(0);

	count_once(metadata, fd);
	sem_post(&counted);
	sem_wait(&may_end);
	close(fd);
	return NULL;
}

static void contexts_on_their_own_threads(struct __test_metadata *_metadata, int count)
{
	static pthread_t threads[MAX_CONTEXTS];
	pthread_attr_t small;

	sem_init(&counted, 0, 0);
	sem_init(&may_end, 0, 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 8 * PAGE);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, pthread_create(&threads[i], &small, count_and_wait, _metadata));
		sem_wait(&counted);
	}
	EXPECT_EQ(count, read_number(SYSFS "task_sessions_count"));
	weigh();
	for (int i = 0; i < count; i++)
		sem_post(&may_end);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
}

/* Each set has one turn. */
static void sets(struct __test_metadata *_metadata, int count)
{
	const __u64 rounds = count * PERIOD / SHORT_LENGTH;
	const int fd = MUST(create_context(0));
	__u64 total = 0;

	for (int set = 0; set < count; set++)
		add_overflow_set(fd, set, PERIOD);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_short, rounds, NULL));
	for (int set = 0; set < count; set++)
		total += read_pmd(fd, set, 1);
	EXPECT_COUNT(SHORT_INSTRUCTIONS(rounds), total);
	weigh();
	close(fd);
}

/* Fills it and reads it, with the largest entries and as many to an interrupt as can be had. */
static void buffer(struct __test_metadata *_metadata, int size)
{
	const int nr_values = pmu()->nr_general + pmu()->nr_fixed;
	const int fd = MUST(create_default(0, size));
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, size);

	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		struct pfarg_pmd pmd = periodic_pmd(0, reg, PERIOD);

		pmd.reg_smpl_pmds[0] = set_info(fd, 0).set_avail_pmds[0];
		count_on(fd, 0, reg, INSTRUCTIONS, USER);
		MUST(pfm_write_pmds(fd, &pmd, 1));
	}
	MUST(load_self(fd));
	while (!hdr->hdr_overflows)
		MUST(run_counted(fd, loop_nops, 1000, NULL));

	EXPECT_EQ((size - sizeof(*hdr)) / hdr->hdr_min_buf_space, hdr->hdr_count);
	for (__u64 i = 0; i < hdr->hdr_count; i++)
		ASSERT_EQ(-PERIOD, default_entry(hdr, i, nr_values)->last_reset_val);
	weigh();
	munmap((void *)hdr, size);
	close(fd);
}

FIXTURE(growth)
{
	int unused;
};

FIXTURE_VARIANT(growth)
{
	job_fn *job;
	int large;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(growth, contexts) { contexts_on_one_thread, MAX_CONTEXTS };
FIXTURE_VARIANT_ADD(growth, threads) { contexts_on_their_own_threads, MAX_CONTEXTS };
FIXTURE_VARIANT_ADD(growth, sets) { sets, 1000 };
FIXTURE_VARIANT_ADD(growth, buffer) { buffer, 64 << 20 };
/* clang-format on */

FIXTURE_SETUP(growth)
{
	const struct rlimit many = { .rlim_cur = 2 * MAX_CONTEXTS, .rlim_max = 2 * MAX_CONTEXTS };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &many));
	ASSERT_EQ(0, setrlimit(RLIMIT_NPROC, &many));
	pin_to_cpu(0);
	cgroup_enter();
	empty = cgroup_charge();
}

FIXTURE_TEARDOWN_PARENT(growth)
{
	cgroup_remove();
}

static struct cost cost_of(struct __test_metadata *_metadata,
			   const FIXTURE_VARIANT(growth) * variant, int size)
{
	cost.instructions = -machine_instructions();
	variant->job(_metadata, size);
	cost.instructions += machine_instructions();
	TH_LOG("size %d: %llu instructions, %lld KiB", size, cost.instructions, cost.bytes / 1024);
	return cost;
}

TEST_F_TIMEOUT(growth, is_in_proportion, 600)
{
	const struct cost small = cost_of(_metadata, variant, variant->large / FACTOR);
	const struct cost large = cost_of(_metadata, variant, variant->large);

	EXPECT_LT(small.bytes, large.bytes);
	EXPECT_GE(MOST * small.bytes, large.bytes);
	EXPECT_GE(MOST * small.instructions, large.instructions);
}

TEST_HARNESS_MAIN
