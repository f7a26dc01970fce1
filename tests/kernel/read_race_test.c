// SPDX-License-Identifier: GPL-2.0
/* A summed context is read while its thread is being scheduled out on another CPU. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/support.h"
#include "../kselftest_harness.h"

#define READS 8000

static pid_t sleeper;
static atomic_uint yields;

/* Two of these take turns on CPU 1.  Only one is monitored. */
static void *work_and_yield(void *tid)
{
	__u64 state = 1;

	pin_to_cpu(1);
	if (tid)
		__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	for (;;) {
		loop_short(1 + next_random(&state) % 100, NULL);
		yields++;
		sched_yield();
	}
	return NULL;
}

/* The leader is read first, so a sibling with the same event can never be behind it. */
TEST(a_sibling_is_never_older_than_its_leader)
{
	const int fd = counting_context(PFM_FL_INHERIT);
	pthread_t thread;
	int behind = 0, met = 0;

	pin_to_cpu(0);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	ASSERT_EQ(0, pthread_create(&thread, NULL, work_and_yield, NULL));
	ASSERT_EQ(0, pthread_create(&thread, NULL, work_and_yield, &sleeper));
	while (!__atomic_load_n(&sleeper, __ATOMIC_ACQUIRE))
		sleep_ms(1);
	ASSERT_EQ(0, load_on(fd, sleeper));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	for (int i = 0; i < READS; i++) {
		struct pfarg_pmd pmds[2] = { { .reg_num = 0 }, { .reg_num = 1 } };
		const unsigned int before = yields;

		ASSERT_EQ(0, pfm_read_pmds(fd, pmds, 2));
		met += yields != before;
		behind += pmds[1].reg_value < pmds[0].reg_value;
	}
	TH_LOG("%d reads met a task switch", met);
	EXPECT_LT(0, met);
	EXPECT_LT(0, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, behind);
}

TEST_HARNESS_MAIN
