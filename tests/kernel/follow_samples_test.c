// SPDX-License-Identifier: GPL-2.0
/* Summed contexts that sample: a family of threads, or a CPU beside its other users. */
#include "lib/following.h"
#include "lib/crew_fixture.h"

#define PERIOD 10000
#define SHORT_THREADS 50

static const struct pfm_ring_arg roomy = { .ring_size = ROOMY_RING };

/* Where a member stands in its order's spin, after so many instructions since its rest. */
static __u64 spin_address(__u64 instructions)
{
	/* The decrement has three bytes. */
	return (uintptr_t)act_spin + instructions % 2 * 3;
}

static __u64 counted(int fd)
{
	return read_pmd(fd, 0, 0) + PERIOD;
}

TEST_F(crew, the_loaded_thread_has_its_first_period_and_then_the_others)
{
	const int fd = sampling_follower(0, roomy, PERIOD);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD + 1);
	struct pfm_ring_hdr *hdr = map_rings(fd);

	pmd.reg_value = -3000;
	pmd.reg_smpl_pmds[0] = BIT(0);
	pmd.reg_smpl_eventid = 0x1234567890;
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	forbid_preemption(self->first->tid);
	for (int load = 1; load <= 2; load++) {
		__u64 time = now(CLOCK_MONOTONIC);

		monitor(fd, self->first->tid);
		crew_run(self->first, 3 * PERIOD);
		ASSERT_EQ(0, pfm_unload_context(fd));
		for (int i = 0; i < 6; i++) {
			const struct pfm_ring_entry *entry = next_sample(hdr);
			const __u64 position = 3000 + i * (PERIOD + 1);

			ASSERT_NE(NULL, entry);
			EXPECT_EQ(sizeof(*entry) + 8, entry->size);
			EXPECT_EQ(0, entry->flags | entry->set | entry->ovfl_pmd);
			EXPECT_EQ(self->first->tid, entry->tid);
			EXPECT_EQ(1, entry->cpu);
			EXPECT_EQ(i ? PERIOD + 1 : 3000, entry->period);
			EXPECT_EQ(pmd.reg_smpl_eventid, entry->eventid);
			EXPECT_COUNT(position, *PAYLOAD(entry));
			EXPECT_ADDRESS(spin_address(position), entry->ip);
			EXPECT_BETWEEN(time, entry->time, now(CLOCK_MONOTONIC));
			time = entry->time;
		}
		EXPECT_EQ(0, count_samples(hdr));
		EXPECT_EQ(6 * load, status_of(fd).overflows);
		EXPECT_COUNT(load * ORDER_INSTRUCTIONS(3 * PERIOD), read_pmd(fd, 0, 0) + 3000);
	}
}

TEST_F(crew, a_period_survives_stops)
{
	const int fd = sampling_follower(0, roomy, PERIOD);

	ASSERT_EQ(0, load_on(fd, self->first->tid));
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, pfm_start(fd, NULL));
		crew_run(self->first, PERIOD / 8);
		ASSERT_EQ(0, pfm_stop(fd));
		crew_run(self->first, PERIOD);
	}
	EXPECT_COUNT(20 * ORDER_INSTRUCTIONS(PERIOD / 8), counted(fd));
	EXPECT_EQ(5, count_samples(map_rings(fd)));
}

/* They take turns on one CPU, where perf would swap their events if it could. */
TEST_F(crew, each_sample_has_its_threads_ids_count_address_and_chain)
{
	const struct pfm_ring_arg rings = { .ring_size = ROOMY_RING, .max_frames = 8 };
	const int fd = sampling_follower(0, rings, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct member *family[4] = { self->first };
	__u64 done[4] = { 2 * ORDER_INSTRUCTIONS(0), BIRTH_INSTRUCTIONS,
			  BIRTH_INSTRUCTIONS + ORDER_INSTRUCTIONS(0), BIRTH_INSTRUCTIONS };
	__u64 samples, total = 0;

	monitor(fd, self->first->tid);
	family[1] = crew_spawn(family[0], NEW_THREAD);
	family[2] = crew_spawn(family[0], NEW_FORK);
	family[3] = crew_spawn(family[2], NEW_THREAD);
	samples = count_samples(hdr);
	for (int turn = 0; turn < 12; turn++) {
		const int i = turn % 4;
		const __u64 spin = (2 + i) * PERIOD + 123, before = done[i];
		const struct pfm_ring_entry *entry;
		__u64 its_samples = 0;

		crew_run(family[i], spin);
		done[i] += ORDER_INSTRUCTIONS(spin);
		for (; (entry = next_sample(hdr)); its_samples++) {
			const __u64 *value = PAYLOAD(entry), *frames = value + 1;

			EXPECT_EQ(family[i]->tid, entry->tid);
			EXPECT_EQ(family[i]->pid, entry->pid);
			EXPECT_EQ(PERIOD, entry->period);
			EXPECT_BETWEEN(before, *value, done[i] + COUNT_SLACK);
			if (*value > before + 2 * ACT_LENGTH && *value < done[i] - 3 * ACT_LENGTH)
				EXPECT_ADDRESS(spin_address(*value - before), entry->ip);
			ASSERT_EQ(1 + CREW_FRAMES, entry->nr_frames);
			EXPECT_EQ(entry->ip, frames[0]);
			EXPECT_EQ(0, memcmp(crew_frames, frames + 1, sizeof(crew_frames)));
		}
		EXPECT_BETWEEN(2 * (2 + i) - !pmu_is_exact(), its_samples, 2 * (2 + i) + 1);
		samples += its_samples;
	}
	for (int i = 0; i < 4; i++)
		total += done[i];
	EXPECT_COUNT(total, counted(fd));
	EXPECT_EQ(samples, status_of(fd).overflows);
	EXPECT_EQ(0, status_of(fd).missed_overflows + status_of(fd).lost_samples);
}

/* The CPU goes straight from one to the other. */
TEST_F(crew, values_stay_with_threads_that_yield_to_each_other)
{
	const int fd = sampling_follower(0, roomy, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	__u64 last[2] = {}, samples = 0, total = 0;
	const struct pfm_ring_entry *entry;
	struct member *pair[2];

	monitor(fd, self->first->tid);
	for (int i = 0; i < 2; i++)
		pair[i] = crew_spawn(self->first, NEW_THREAD);
	count_samples(hdr);
	crew_take_turns(pair, (__u64[]){ 300, 3000 }, 2, 200);

	for (; (entry = next_sample(hdr)); samples++) {
		const int i = entry->tid == pair[1]->tid;
		const __u64 spin = pair[i]->order.spin;
		const __u64 in_act = (*PAYLOAD(entry) - BIRTH_INSTRUCTIONS) %
				     LIFE_INSTRUCTIONS(spin);

		ASSERT_EQ(pair[i]->tid, entry->tid);
		EXPECT_LT(last[i], *PAYLOAD(entry));
		last[i] = *PAYLOAD(entry);
		if (in_act > 3 * ACT_LENGTH && in_act < SPIN_LENGTH * spin)
			EXPECT_ADDRESS(spin_address(in_act), entry->ip);
	}
	for (int i = 0; i < 2; i++) {
		const __u64 own = BIRTH_INSTRUCTIONS + TURNS_INSTRUCTIONS(200, pair[i]->order.spin);

		/* The period passes between them, so the shorter may miss many in a row. */
		EXPECT_BETWEEN(i ? own * 9 / 10 : 1, last[i], own + !pmu_is_exact() * own / 100);
		total += own;
	}
	EXPECT_BETWEEN(total / PERIOD - 2, samples, total / PERIOD + 3);
}

/*
 * Fifty threads do 89% of the work, each 0.8 of a period.  Were their first periods drawn at
 * random, the 40 samples that are due would have a deviation of 2.8.
 */
static void check_short_threads(struct __test_metadata *_metadata, struct member *first)
{
	const __u64 period = 10 * PERIOD;
	const int fd = sampling_follower(0, roomy, period);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 of_first = 0, of_others = 0, weight = 0;

	monitor(fd, first->tid);
	crew_breed(first, NEW_THREAD | CLONE_VFORK, new_life(period * 8 / 10 / SPIN_LENGTH),
		   SHORT_THREADS);
	crew_run(first, 5 * period / SPIN_LENGTH);
	while ((entry = next_sample(hdr))) {
		*(entry->tid == first->tid ? &of_first : &of_others) += 1;
		weight += entry->period;
	}
	EXPECT_BETWEEN(4, of_first, 6);
	EXPECT_BETWEEN(40 - 8, of_others, 40 + 8);
	/* A profile that weighs samples by their periods must be as fair. */
	EXPECT_BETWEEN((45 - 8) * period, weight, (45 + 8) * period);
}

TEST_F(crew, threads_shorter_than_a_period_get_their_share)
{
	check_short_threads(_metadata, self->first);
}

TEST_F(crew, so_they_do_between_other_tasks)
{
	crew_keep_busy(crew_spawn(self->first, NEW_FORK), 1000);
	check_short_threads(_metadata, self->first);
}

TEST_F(crew, the_other_threads_of_a_process_get_their_share_too)
{
	const int fd = sampling_follower(PFM_FL_PROCESS, roomy, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct member *threads[MAX_MEMBERS - 1];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = crew_spawn(self->first, NEW_THREAD);
	for (int load = 0; load < 8; load++) {
		monitor(fd, self->first->tid);
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			crew_run(threads[i], PERIOD / 2 / SPIN_LENGTH);
		ASSERT_EQ(0, pfm_unload_context(fd));
	}
	/* 64 halves of a period. */
	EXPECT_BETWEEN(32 - 12, count_samples(hdr), 32 + 12);
}

TEST_F(crew, random_periods_add_up_in_each_thread)
{
	const int fd = sampling_follower(0, roomy, PERIOD);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct member *members[2] = { self->first };

	pmd.reg_flags = PFM_REGFL_RANDOM;
	pmd.reg_random_mask = 0xfe;
	pmd.reg_smpl_pmds[0] = BIT(0);
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	monitor(fd, self->first->tid);
	members[1] = crew_spawn(self->first, NEW_FORK);
	for (int i = 0; i < 2; i++) {
		const struct pfm_ring_entry *entry;
		__u64 extra = 0, last;

		forbid_preemption(members[i]->tid);
		count_samples(hdr);
		crew_run(members[i], 30 * PERIOD);
		entry = next_sample(hdr);
		ASSERT_NE(NULL, entry);
		for (last = *PAYLOAD(entry); (entry = next_sample(hdr)); last = *PAYLOAD(entry)) {
			EXPECT_COUNT(entry->period, *PAYLOAD(entry) - last);
			extra |= entry->period - PERIOD;
		}
		EXPECT_EQ(0xfe, extra);
	}
}

/* An overflow on the system call's instruction, or with skid near it, interrupts the kernel. */
TEST_F(crew, user_level_samples_show_no_kernel_address)
{
	const struct pfm_ring_arg rings = { .ring_size = ROOMY_RING, .max_frames = 8 };
	const int fd = sampling_follower(0, rings, 40 * ACT_LENGTH + 1);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 after_calls = 0;
	struct act *order;
	struct member *thread;

	monitor(fd, self->first->tid);
	thread = crew_spawn(self->first, NEW_THREAD);
	order = crew_order(thread);
	order->next = order;
	order->limit = 100 * 40;
	crew_release(thread);
	crew_wait(thread);
	while ((entry = next_sample(hdr))) {
		EXPECT_TRUE(is_in_crew_code(entry->ip));
		EXPECT_EQ(1 + CREW_FRAMES, entry->nr_frames);
		EXPECT_EQ(entry->ip, PAYLOAD(entry)[1]);
		after_calls += entry->ip == (uintptr_t)act_return;
	}
	EXPECT_LT(0, after_calls);
}

TEST_F(crew, kernel_level_samples_have_kernel_frames_and_then_the_users)
{
	const struct pfm_ring_arg rings = { .ring_size = ROOMY_RING, .max_frames = 64 };
	const int fd = sampling_follower(0, rings, 20 * PERIOD);
	struct pfarg_event event = core_event(0, 0, INSTRUCTIONS);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	struct member *thread;

	event.levels = PFM_LEVEL_KERNEL;
	ASSERT_EQ(0, write_event(fd, event));
	ASSERT_EQ(0, load_on(fd, self->first->tid));
	thread = crew_spawn(self->first, NEW_THREAD);
	crew_keep_busy(thread, 0);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	while (status_of(fd).overflows < 5)
		sleep_ms(2);
	ASSERT_EQ(0, pfm_stop(fd));
	while ((entry = next_sample(hdr))) {
		const __u64 *end = PAYLOAD(entry) + 1 + entry->nr_frames;

		EXPECT_EQ(thread->tid, entry->tid);
		EXPECT_TRUE(is_kernel_address(entry->ip) || is_in_crew_code(entry->ip));
		EXPECT_EQ(entry->ip, PAYLOAD(entry)[1]);
		EXPECT_TRUE(is_in_crew_code(end[-1 - CREW_FRAMES]));
		EXPECT_EQ(0, memcmp(crew_frames, end - CREW_FRAMES, sizeof(crew_frames)));
	}
}

TEST_F(crew, faults_of_threads_and_children_are_sampled)
{
	const int fd = MUST(create_ring(PFM_FL_STRICT | PFM_FL_INHERIT, &roomy));
	struct pfm_ring_hdr *hdr = map_rings(fd);

	ASSERT_EQ(0, write_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
	sample_pmd(fd, 0, PMD_SOFT, 10);
	monitor(fd, self->first->tid);
	for (int i = 0; i < 4; i++) {
		struct member *member = crew_spawn(self->first, i % 2 ? NEW_FORK : NEW_THREAD);
		const __u64 at_birth = i % 2 ? FORK_FAULTS : 0;
		const struct pfm_ring_entry *entry;
		__u64 samples = 0, last = 0;

		count_samples(hdr);
		crew_touch(member, 100);
		for (; (entry = next_sample(hdr)); samples++) {
			EXPECT_EQ(member->tid, entry->tid);
			EXPECT_EQ((uintptr_t)act_touch, entry->ip);
			EXPECT_BETWEEN(samples ? last + 10 : at_birth + 1, *PAYLOAD(entry),
				       samples ? last + 10 : at_birth + 10);
			last = *PAYLOAD(entry);
		}
		EXPECT_EQ(10, samples);
	}
}

TEST_F(crew, a_full_ring_counts_what_it_loses)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING };
	const int fd = sampling_follower(0, rings, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfm_status status;

	monitor(fd, self->first->tid);
	crew_run(crew_spawn(self->first, NEW_THREAD), 100 * PERIOD);
	status = status_of(fd);
	EXPECT_BETWEEN(199, status.overflows, 201 + 2 * !pmu_is_exact());
	EXPECT_LT(0, status.lost_samples);
	EXPECT_EQ(status.lost_samples, hdr->rings[1].lost);
	EXPECT_EQ(status.overflows, count_samples(hdr) + status.lost_samples);
}

TEST_F(crew, a_throttled_descendant_is_told_of_and_samples_again)
{
	const int fd = sampling_follower(0, roomy, 100);
	struct member *thread;
	__u64 overflows;

	set_throttle("1000", "100");
	monitor(fd, self->first->tid);
	thread = crew_spawn(self->first, NEW_THREAD);
	crew_keep_busy(thread, 1000);
	for (int naps = 0; naps < 200 && status_of(fd).throttles < 3; naps++)
		sleep_ms(1);
	EXPECT_LE(3, status_of(fd).throttles);
	overflows = status_of(fd).overflows;
	for (int naps = 0; naps < 200 && status_of(fd).overflows == overflows; naps++)
		sleep_ms(1);
	EXPECT_LT(overflows, status_of(fd).overflows);
}

static void check_rotation(struct __test_metadata *_metadata, struct member *member, __u32 flags)
{
	const int fd = MUST(create_ring(PFM_FL_STRICT | PFM_FL_ROTATE | flags, &roomy));
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 samples[2] = {}, branches, sum = 0;

	for (int set = 0; set < 2; set++) {
		ASSERT_EQ(0, create_set(fd, set, 0, 0));
		fill_counters(fd, set);
		sample_pmd(fd, set, set, PERIOD);
	}
	ASSERT_EQ(0, load_on(fd, flags & PFM_FL_SYSTEM_WIDE ? 1 : member->tid));
	if (flags)
		member = crew_spawn(member, NEW_FORK);
	await_quiet();
	ASSERT_EQ(0, pfm_start(fd, NULL));
	crew_keep_busy(member, 1000);
	while (read_pmd(fd, 0, 1) < 5 * PERIOD || read_pmd(fd, 1, 0) < 5 * PERIOD)
		sleep_ms(5);
	branches = 2 * ACT_BRANCHES + crew_halt(member) * (ACT_BRANCHES + 1000);
	ASSERT_EQ(0, pfm_stop(fd));

	while ((entry = next_sample(hdr))) {
		ASSERT_GT(2, entry->set);
		EXPECT_EQ(entry->set, entry->ovfl_pmd);
		EXPECT_EQ(member->tid, entry->tid);
		samples[entry->set]++;
	}
	for (int set = 0; set < 2; set++) {
		const __u64 count = read_pmd(fd, set, set) + PERIOD;

		EXPECT_BETWEEN(count / PERIOD - !pmu_is_exact(), samples[set],
			       count / PERIOD + !!(flags & PFM_FL_INHERIT));
		EXPECT_LT(set_info(fd, set).set_act_duration,
			  set_info(fd, set).set_enabled_duration);
		sum += count;
	}
	EXPECT_COUNT(branches, sum);
}

TEST_F(crew, rotating_sets_sample_while_they_count)
{
	check_rotation(_metadata, self->first, 0);
}

TEST_F(crew, so_they_do_in_a_child)
{
	check_rotation(_metadata, self->first, PFM_FL_INHERIT);
}

TEST_F(crew, and_on_a_cpu)
{
	check_rotation(_metadata, self->first, PFM_FL_SYSTEM_WIDE);
}

TEST_F(crew, an_unload_ends_the_samples_of_descendants)
{
	const int fd = sampling_follower(0, roomy, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct member *child;

	monitor(fd, self->first->tid);
	child = crew_spawn(self->first, NEW_FORK);
	ASSERT_EQ(0, pfm_unload_context(fd));
	monitor(fd, self->first->tid);
	count_samples(hdr);
	crew_run(child, 2 * PERIOD);
	EXPECT_EQ(0, count_samples(hdr));
}

TEST(einval_for_what_only_a_gated_context_can_do)
{
	const int fd = sampling_follower(0, roomy, PERIOD);
	const struct pfarg_pmd good = periodic_pmd(0, 0, PERIOD);
	struct pfarg_pmd bad[] = { good, good, good, good };

	bad[0].reg_flags = PFM_REGFL_OVFL_NOTIFY;
	bad[1].reg_reset_pmds[0] = BIT(1);
	bad[2].reg_ovfl_switch_cnt = 1;
	bad[3].reg_short_reset = 0;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, pfm_write_pmds(fd, &bad[i], 1));
		EXPECT_EQ(0, status_of(fd).refusal_element);
	}
	EXPECT_EQ(-EINVAL, create_ring(PFM_FL_INHERIT | PFM_FL_NOTIFY_BLOCK, &roomy));
	EXPECT_EQ(-EINVAL, create_ring(PFM_FL_ROTATE | PFM_FL_NOTIFY_BLOCK, &roomy));
}

TEST_F(crew, ebusy_for_a_new_period_while_loaded)
{
	const int fd = sampling_follower(0, roomy, PERIOD);

	count_event(fd, core_event(0, 1, BRANCHES));
	monitor(fd, self->first->tid);
	EXPECT_EQ(-EBUSY, arm_pmd(fd, 0, 0, 2 * PERIOD, 0));
	EXPECT_EQ(-EBUSY, write_pmd(fd, 0, 0, 0));
	EXPECT_EQ(-EBUSY, arm_pmd(fd, 0, 1, PERIOD, 0));
	EXPECT_EQ(0, write_pmd(fd, 0, 1, 7));
	crew_run(self->first, 2 * PERIOD + 1000);
	EXPECT_EQ(4, count_samples(map_rings(fd)));
	EXPECT_COUNT(7 + ORDER_BRANCHES(2 * PERIOD + 1000), read_pmd(fd, 0, 1));
}

TEST_HARNESS_MAIN
