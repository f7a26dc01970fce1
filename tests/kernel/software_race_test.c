// SPDX-License-Identifier: GPL-2.0
/*
 * An unload or a close, against software events that overflow every time: in the fault handler,
 * and in the scheduler with the run queue locked.  Each event that was counted must have been
 * reported, nothing may count afterwards, and the target must run on.
 */
#include "lib/following.h"
#include "lib/race_fixture.h"

#define PAGES 2

enum response {
	SAMPLES,
	INHERITED_SAMPLES,
	BLOCKS,
	SWITCHES_SETS,
	NR_RESPONSES
};

static int overflowing_context(enum response response, __u64 code)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING, .max_frames = 4 };
	const __u32 flags = PFM_FL_STRICT | PFM_FL_TOTALS |
			    (response == INHERITED_SAMPLES ? PFM_FL_INHERIT : 0) |
			    (response == BLOCKS ? PFM_FL_NOTIFY_BLOCK : 0);
	const int fd = MUST(response < BLOCKS ? create_ring(flags, &rings) : create_context(flags));

	for (int set = 0; set <= (response == SWITCHES_SETS); set++) {
		struct pfarg_pmd pmd = periodic_pmd(set, PMD_SOFT, 1);

		if (response == SWITCHES_SETS) {
			MUST(create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
			pmd.reg_ovfl_switch_cnt = 1;
		}
		pmd.reg_flags = response == BLOCKS ? PFM_REGFL_OVFL_NOTIFY : 0;
		MUST(write_event(fd, software_event(set, PMD_SOFT, code)));
		MUST(pfm_write_pmds(fd, &pmd, 1));
	}
	return fd;
}

static __u64 events_of(int fd, enum response response)
{
	return read_pmd(fd, 0, PMD_SOFT) + 1 +
	       (response == SWITCHES_SETS ? read_pmd(fd, 1, PMD_SOFT) + 1 : 0);
}

static void await_repeats(const struct member *member)
{
	const __u64 before = crew_repeats(member);

	while (crew_repeats(member) - before < 2)
		usleep(100);
}

static void audit(struct __test_metadata *_metadata, int fd, enum response response,
		  const struct member *target)
{
	const __u64 events = events_of(fd, response);
	const struct pfm_status status = status_of(fd);

	EXPECT_LT(0, events);
	EXPECT_EQ(events, status.overflows + status.missed_overflows);
	if (response < BLOCKS) {
		struct pfm_ring_hdr *rings = map_rings(fd);

		EXPECT_EQ(status.overflows, count_samples(rings) + status.lost_samples);
		munmap(rings, rings->map_size);
	}

	await_repeats(target);
	EXPECT_EQ(events, events_of(fd, response));
	EXPECT_EQ(status.overflows, status_of(fd).overflows);
}

/* The target keeps causing the event. */
static void race(struct __test_metadata *_metadata, struct member *target, __u64 code, __u64 *seed)
{
	struct rounds rounds = plan_rounds(2 * NR_RESPONSES * 4);

	for (__u64 i = *seed; next_round(&rounds); i++) {
		const enum response response = i % NR_RESPONSES;
		const int fd = overflowing_context(response, code);
		const bool closes = i / NR_RESPONSES % 2;
		__u64 before;

		monitor(fd, target->tid);
		while (!status_of(fd).overflows)
			usleep(100);
		/* The ending is to meet the next overflow, and not a target that sleeps already. */
		if (response == BLOCKS)
			ASSERT_EQ(0, pfm_restart(fd));
		spin_at_random(seed, 18);

		before = crew_repeats(target);
		ASSERT_EQ(0, closes ? close(fd) : pfm_unload_context(fd));
		rounds.met += crew_repeats(target) != before;

		if (closes) {
			await_repeats(target);
			continue;
		}
		audit(_metadata, fd, response, target);
		close(fd);
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("response %d", response);
	}
	crew_dismiss();
}

static struct act *endless_order(struct member *member, long number)
{
	struct act *order = crew_order(member);

	order->number = number;
	order->next = order;
	return order;
}

TEST_F_TIMEOUT(race, an_ending_meets_a_fault, RACE_TIMEOUT)
{
	struct member *target = crew_found(1);
	struct act *order = endless_order(target, SYS_madvise);

	pin_to_cpu(0);
	order->pages = PAGES;
	order->address = fresh_pages(PAGES);
	order->args[0] = (long)order->address;
	order->args[1] = PAGES * PAGE;
	order->args[2] = MADV_DONTNEED;
	crew_release(target);
	race(_metadata, target, PFM_SW_PAGE_FAULTS, &self->seed);
}

TEST_F_TIMEOUT(race, an_ending_meets_a_task_switch, RACE_TIMEOUT)
{
	struct member *target = crew_found(1);
	struct member *other = crew_spawn(target, NEW_THREAD);

	pin_to_cpu(0);
	endless_order(target, SYS_sched_yield);
	endless_order(other, SYS_sched_yield);
	crew_release(target);
	crew_release(other);
	race(_metadata, target, PFM_SW_CONTEXT_SWITCHES, &self->seed);
}

TEST_HARNESS_MAIN
