// SPDX-License-Identifier: GPL-2.0
/* What perf's interrupt throttle does to overflows, at a low and fixed rate. */
#include "lib/accounts.h"
#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define ROOMY (64 * PAGE)
#define SWEEP 1500 /* instructions: longer than a call */

/* clang-format off */
FIXTURE(throttle) {};
/* clang-format on */

FIXTURE_SETUP(throttle)
{
	set_throttle("5000", "100");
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
	MUST(run_counted(fd, loop_nops, 30000, NULL));
	EXPECT_SAMPLES(3, ring_drain(hdr, 0));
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

/* Several times, since a tick in between would lift the throttle anyway. */
TEST_F(throttle, next_measurement_does_not_inherit_the_pause)
{
	const int fd = ring_context(0, ROOMY, 0, 2);

	MUST(load_self(fd));
	for (int i = 0; i < 5; i++) {
		const __u64 throttles = status_of(fd).throttles;

		MUST(arm_pmd(fd, 0, 0, 2, 0));
		MUST(run_counted(fd, loop_nops, 100, NULL));
		EXPECT_LT(throttles, status_of(fd).throttles);
		MUST(write_pmd(fd, 0, 0, 0));
		MUST(run_counted(fd, loop_nops, 100, NULL));
		EXPECT_COUNT(NOPS_INSTRUCTIONS(100), read_pmd(fd, 0, 0));
	}
}

/* The NMI watchdog may have the second counter. */
static int rings_with_two_counters(__u32 flags)
{
	if (!access(SYSCTL "nmi_watchdog", W_OK))
		change_setting(SYSCTL "nmi_watchdog", "0");
	return ring_context(flags, SMALLEST_RING, 0, BIT(40));
}

/* On a CPU no task switch comes to its aid, and perf's tick knows only a group's leader. */
TEST(counter_that_does_not_lead_resumes_at_each_tick)
{
	const int fd = rings_with_two_counters(PFM_FL_SYSTEM_WIDE);
	struct worker *worker = worker_create(1);

	/* Low enough for a debug kernel to reach with half of the emulator's time. */
	set_throttle("1000", "100");
	pin_to_cpu(0);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 1, 100, 0));
	monitor(fd, 1);
	worker_release(worker, FOREVER);
	for (int naps = 0; naps < 200 && status_of(fd).throttles < 3; naps++)
		sleep_ms(1);
	EXPECT_LE(3, status_of(fd).throttles);
}

static void spin_for(int rounds)
{
	while (rounds--)
		asm volatile("");
}

/* The driver does not load a counter to which it moves an event that is stopped. */
TEST(throttled_counter_can_be_moved)
{
	const int fd = rings_with_two_counters(PFM_FL_TOTALS);

	set_throttle("1000", "100");
	pin_to_cpu(0);
	count_on(fd, 0, 0, BRANCHES, USER);
	/* Several times, since a tick may lift the throttle before the move. */
	for (int i = 0; i < 5; i++) {
		const __u64 throttles = status_of(fd).throttles;
		int rival = MUST(perf_open_branches(0, -1, true));
		__u64 overflows;

		MUST(arm_pmd(fd, 0, 0, 100, 0));
		MUST(load_self(fd));
		MUST(pfm_start(fd, NULL));
		while (status_of(fd).throttles == throttles)
			spin_for(100);
		close(rival);
		rival = MUST(perf_open_branches(0, -1, false));

		/* No sleep, since a task switch would load the counter. */
		overflows = status_of(fd).overflows;
		spin_for(1000000);
		MUST(pfm_unload_context(fd));
		close(rival);
		ASSERT_LT(overflows + 2, status_of(fd).overflows);
		ASSERT_GT(2000000, read_pmd(fd, 0, 0));
	}
}

/*
 * The overflow moves through the code that reprograms its counter, and throttles it there.
 * The kernel warns if it then stops or starts that counter a second time.
 */
TEST(throttle_can_fall_on_any_instruction_of_a_start)
{
	const int fd = rings_with_two_counters(PFM_FL_TOTALS);
	struct step start = { pfm_number(PFM_CALL_START), { fd }, 1 };

	set_throttle("1", "100");
	pin_to_cpu(0);
	MUST(write_pmc(fd, 0, 0, selector(INSTRUCTIONS, KERNEL)));
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	for (int period = 2; period < 2 + SWEEP; period++) {
		MUST(arm_pmd(fd, 0, 0, period, 0));
		MUST(run_counted(fd, loop_syscall, 3, &start));
	}
	EXPECT_LT(0, status_of(fd).throttles);
	EXPECT_COUNT(SWEEP * step_instructions(3, 1), read_pmd(fd, 0, 1));
}

TEST_HARNESS_MAIN
