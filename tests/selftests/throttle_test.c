// SPDX-License-Identifier: GPL-2.0
/* Floods of overflows under perf's interrupt throttle, which must be on. */
#include "accounts.h"
#include "sampling.h"
#include "../kselftest_harness.h"

#define ROOMY (64 * PAGE)

/* clang-format off */
FIXTURE(throttle) {};
/* clang-format on */

FIXTURE_SETUP(throttle)
{
	change_setting(SYSCTL "perf_event_max_sample_rate", "5000");
	change_setting(PARANOID, "2");
	become_ordinary_user();
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(throttle)
{
}

TEST_F(throttle, flood_is_cut_short_and_the_status_says_so)
{
	const int fd = default_context(0, ROOMY, 100);
	char path[32], line[48];

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 5000, NULL));
	EXPECT_GT(NOPS_INSTRUCTIONS(5000) / 100, map_default(fd, PAGE)->hdr_count);
	EXPECT_LT(0, status_of(fd).throttles);

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	snprintf(line, sizeof(line), "pfm-throttles:\t%llu\n", status_of(fd).throttles);
	EXPECT_NE(NULL, strstr(read_text(path), line));
}

TEST_F(throttle, sampling_resumes_afterwards)
{
	const int fd = ring_context(0, ROOMY, 0, 2);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	__u64 throttles;

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	throttles = status_of(fd).throttles;
	EXPECT_LT(0, throttles);
	ring_drain(hdr, 0);

	sleep_ms(20);
	MUST(arm_pmd(fd, 0, 0, 1000000, 0));
	MUST(run_counted(fd, loop_nops, 50000, NULL));
	EXPECT_SAMPLES(5, ring_drain(hdr, 0));
	EXPECT_EQ(throttles, status_of(fd).throttles);
}

TEST_F(throttle, notify_and_restart_lose_nothing)
{
	const int fd = notifying_context(0, 1000);
	struct pfarg_msg msg;

	MUST(load_self(fd));
	for (int i = 0; i < 300; i++) {
		MUST(run_counted(fd, loop_nops, 15, NULL));
		ASSERT_EQ(0, take_message(fd, &msg));
		EXPECT_ADDRESS(nops_address(1000), msg.msg_ovfl_ip);
		MUST(pfm_restart(fd));
	}
	EXPECT_EQ(0, status_of(fd).throttles);
}

TEST_HARNESS_MAIN
