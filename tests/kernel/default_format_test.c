// SPDX-License-Identifier: GPL-2.0
/* The "default" sampling format: its arguments, mapping, entries and full-buffer rule. */
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define HEADER sizeof(struct pfm_dfl_smpl_hdr)
#define ENTRY sizeof(struct pfm_dfl_smpl_entry)
#define ROOMY (16 * PAGE)
#define PERIOD 1000ULL

static __u64 largest_entry(void)
{
	return ENTRY + 8 * (pmu()->nr_general + pmu()->nr_fixed);
}

/* The size of a buffer that is full with so many bare entries, and not a byte larger. */
static __u64 size_for(__u64 entries)
{
	return HEADER + entries * ENTRY + largest_entry() - 1;
}

static void run_nops(int fd, __u64 rounds)
{
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, rounds, NULL));
}

TEST(name_must_match_exactly)
{
	const struct pfm_dfl_smpl_arg arg = { .buf_size = PAGE };
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "Default", &arg, sizeof(arg)));
	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "defaul", &arg, sizeof(arg)));
	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "default2", &arg, sizeof(arg)));
}

TEST(argument_must_have_its_size)
{
	const struct pfm_dfl_smpl_arg args[2] = { { .buf_size = PAGE } };
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "default", args, sizeof(*args) - 1));
	EXPECT_EQ(-EINVAL, pfm_create_context(&ctx, "default", args, sizeof(*args) + 1));
}

TEST(unreadable_argument_is_efault)
{
	const struct pfarg_ctx ctx = {};

	EXPECT_EQ(-EFAULT, pfm_create_context(&ctx, "default", (void *)8, 64));
}

TEST(buffer_must_hold_the_largest_entry)
{
	EXPECT_EQ(-EINVAL, create_default(0, 0));
	EXPECT_EQ(-EINVAL, create_default(0, HEADER + largest_entry() - 1));
	EXPECT_LE(0, create_default(0, HEADER + largest_entry()));
}

TEST(absurd_size_is_enomem)
{
	EXPECT_EQ(-ENOMEM, create_default(0, BIT(50)));
	EXPECT_EQ(-ENOMEM, create_default(0, UINT64_MAX));
}

TEST(new_header_describes_an_empty_buffer)
{
	const struct pfm_dfl_smpl_arg arg = { .buf_size = 5000, .buf_flags = 0xfeed };
	const struct pfarg_ctx ctx = {};
	const int fd = MUST(pfm_create_context(&ctx, "default", &arg, sizeof(arg)));
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, 5000);

	EXPECT_EQ(0, hdr->hdr_count);
	EXPECT_EQ(HEADER, hdr->hdr_cur_offs);
	EXPECT_EQ(0, hdr->hdr_overflows);
	EXPECT_EQ(5000, hdr->hdr_buf_size);
	EXPECT_EQ(largest_entry(), hdr->hdr_min_buf_space);
	EXPECT_EQ(0x10000, hdr->hdr_version);
	EXPECT_EQ(0xfeed, hdr->hdr_buf_flags);
}

TEST(no_mapping_without_a_buffer)
{
	EXPECT_EQ(-EINVAL, try_mapping(MUST(create_context(0)), PAGE, PROT_READ, MAP_PRIVATE));
}

TEST(mapping_ends_with_the_last_page)
{
	const int fd = MUST(create_default(0, PAGE + 1));

	EXPECT_EQ(0, try_mapping(fd, 2 * PAGE, PROT_READ, MAP_PRIVATE));
	EXPECT_EQ(-EINVAL, try_mapping(fd, 2 * PAGE + 1, PROT_READ, MAP_PRIVATE));
}

TEST(private_writable_mapping_is_einval)
{
	const int fd = MUST(create_default(0, PAGE));

	EXPECT_EQ(-EINVAL, try_mapping(fd, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE));
}

TEST(shared_writable_mapping_is_eacces)
{
	const int fd = MUST(create_default(0, PAGE));

	EXPECT_EQ(-EACCES, try_mapping(fd, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED));
}

TEST(mapping_cannot_become_writable_or_grow)
{
	void *hdr = (void *)map_default(MUST(create_default(0, PAGE)), PAGE);

	EXPECT_EQ(-EACCES, or_errno(mprotect(hdr, PAGE, PROT_READ | PROT_WRITE)));
	EXPECT_EQ(-EFAULT, or_errno((long)mremap(hdr, PAGE, 2 * PAGE, MREMAP_MAYMOVE)));
}

TEST(every_mapping_starts_at_the_header_and_is_live)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *private = map_default(fd, PAGE);
	const struct pfm_dfl_smpl_hdr *shared = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PAGE);

	ASSERT_NE(MAP_FAILED, shared);
	EXPECT_EQ(0, private->hdr_count + shared->hdr_count);
	run_nops(fd, 100);
	EXPECT_SAMPLES(10, private->hdr_count);
	EXPECT_SAMPLES(10, shared->hdr_count);
}

TEST(mapping_keeps_the_context_alive)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = default_context(0, PAGE, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	take_places(worker->pid, 0, PLACES - 1);
	monitor(fd, worker->pid);
	close(fd);
	worker_run(worker, 5000);
	EXPECT_SAMPLES(20, hdr->hdr_count);
	EXPECT_EQ(-EEXIST, load_on(counting_context(0), worker->pid));
	munmap((void *)hdr, PAGE);
	EXPECT_EQ(0, load_on(counting_context(0), worker->pid));
}

TEST(entries_say_who_where_and_when)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);
	__u64 time = 0;

	pin_to_cpu(1);
	run_nops(fd, 1500);
	EXPECT_SAMPLES(151, hdr->hdr_count);
	EXPECT_EQ(HEADER + hdr->hdr_count * ENTRY, hdr->hdr_cur_offs);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(1500) % PERIOD - PERIOD, read_pmd(fd, 0, 0));
	for (__u64 i = 0; i < hdr->hdr_count; i++) {
		const struct pfm_dfl_smpl_entry *entry = default_entry(hdr, i, 0);

		EXPECT_ADDRESS(nops_address((i + 1) * PERIOD), entry->ip);
		ASSERT_EQ(gettid(), entry->pid);
		ASSERT_EQ(getpid(), entry->tgid);
		ASSERT_EQ(0, entry->ovfl_pmd);
		ASSERT_EQ(-PERIOD, entry->last_reset_val);
		ASSERT_EQ(1, entry->cpu);
		ASSERT_EQ(0, entry->set);
		ASSERT_LT(time, entry->tstamp);
		time = entry->tstamp;
	}
}

TEST(partial_buffer_is_not_announced)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	struct pfarg_msg msg;

	run_nops(fd, 100);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_SAMPLES(10, map_default(fd, PAGE)->hdr_count);
}

TEST(recorded_pmds_come_lowest_first_and_before_resets)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);

	count_on(fd, 0, 1, BRANCHES, USER);
	pmd.reg_smpl_pmds[0] = BIT(0) | BIT(1);
	MUST(pfm_write_pmds(fd, &pmd, 1));
	run_nops(fd, 500);
	EXPECT_SAMPLES(50, hdr->hdr_count);
	EXPECT_EQ(HEADER + hdr->hdr_count * (ENTRY + 16), hdr->hdr_cur_offs);
	for (__u64 i = 0; i < hdr->hdr_count; i++) {
		const __u64 *values = PAYLOAD(default_entry(hdr, i, 2));
		const __u64 in_loop = (i + 1) * PERIOD - RUN_INSTRUCTIONS_BEFORE_LOOP;

		EXPECT_COUNT(0, values[0]);
		EXPECT_COUNT(1 + in_loop / NOPS_LENGTH, values[1]);
	}
}

TEST(companion_takes_its_own_short_reset)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);
	struct pfarg_pmd pmds[] = {
		periodic_pmd(0, 0, PERIOD),
		{ .reg_num = 1, .reg_short_reset = 70, .reg_long_reset = 9000 },
	};

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	pmds[0].reg_smpl_pmds[0] = BIT(1);
	pmds[0].reg_reset_pmds[0] = BIT(1);
	MUST(pfm_write_pmds(fd, pmds, 2));
	run_nops(fd, 100);
	for (int i = 0; i < 10; i++)
		EXPECT_COUNT(PERIOD + (i ? 70 : 0), *PAYLOAD(default_entry(hdr, i, 1)));
}

TEST(first_short_and_long_periods_each_have_their_turn)
{
	const __u64 periods[] = { 700, 1100, 1100 };
	const int fd = default_context(0, size_for(3), PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);
	const struct pfarg_pmd pmd = {
		.reg_flags = PFM_REGFL_OVFL_NOTIFY,
		.reg_value = -700,
		.reg_short_reset = -1100,
		.reg_long_reset = -1900,
	};
	__u64 total = 0;

	MUST(pfm_write_pmds(fd, &pmd, 1));
	run_nops(fd, 100);
	for (int i = 0; i < 3; i++) {
		total += periods[i];
		EXPECT_EQ(-periods[i], default_entry(hdr, i, 0)->last_reset_val);
		EXPECT_ADDRESS(nops_address(total), default_entry(hdr, i, 0)->ip);
	}
	MUST(pfm_restart(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(-1900ULL, default_entry(hdr, 0, 0)->last_reset_val);
	EXPECT_ADDRESS(nops_address(1900), default_entry(hdr, 0, 0)->ip);
	EXPECT_ADDRESS(nops_address(3000), default_entry(hdr, 1, 0)->ip);
}

TEST(random_periods_are_longer_and_truly_reported)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);
	__u64 total = 0, ones = 0, zeros = 0;

	pmd.reg_flags = PFM_REGFL_RANDOM;
	pmd.reg_random_mask = 0xf5;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	run_nops(fd, 2000);
	EXPECT_EQ(-PERIOD, default_entry(hdr, 0, 0)->last_reset_val);
	for (__u64 i = 0; i < hdr->hdr_count; i++) {
		const struct pfm_dfl_smpl_entry *entry = default_entry(hdr, i, 0);
		const __u64 period = -entry->last_reset_val;

		total += period;
		ones |= period - PERIOD;
		zeros |= i ? ~(period - PERIOD) : 0;
		if (total < NOPS_INSTRUCTIONS(2000) - RUN_INSTRUCTIONS)
			EXPECT_ADDRESS(nops_address(total), entry->ip);
	}
	EXPECT_EQ(0xf5, ones);
	EXPECT_EQ(UINT64_MAX, zeros);
	MUST(pfm_read_pmds(fd, &pmd, 1));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(2000), total + pmd.reg_value - pmd.reg_last_reset_val);
}

TEST(random_mask_needs_its_flag)
{
	const int fd = default_context(0, ROOMY, PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);

	pmd.reg_random_mask = 0xff;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	run_nops(fd, 100);
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(-PERIOD, default_entry(hdr, i, 0)->last_reset_val);
}

TEST(simultaneous_overflows_give_ascending_entries)
{
	const int fd = MUST(create_default(0, ROOMY));
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, ROOMY);

	for (int reg = 1; reg >= 0; reg--) {
		count_on(fd, 0, reg, INSTRUCTIONS, USER);
		MUST(arm_pmd(fd, 0, reg, PERIOD, 0));
	}
	run_nops(fd, 100);
	EXPECT_SAMPLES(20, hdr->hdr_count);
	for (int i = 0; i < 20; i++) {
		EXPECT_EQ(i % 2, default_entry(hdr, i, 0)->ovfl_pmd);
		EXPECT_EQ(default_entry(hdr, i & ~1, 0)->tstamp, default_entry(hdr, i, 0)->tstamp);
	}
}

TEST(full_means_less_room_than_the_largest_entry)
{
	for (int spare = 0; spare <= 1; spare++) {
		const int fd = default_context(0, size_for(5) + spare, PERIOD);
		const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

		run_nops(fd, 100);
		EXPECT_EQ(5 + spare, hdr->hdr_count);
		EXPECT_EQ(1, hdr->hdr_overflows);
		MUST(pfm_unload_context(fd));
	}
}

TEST(full_buffer_masks_and_notifies_once)
{
	const int fd = default_context(0, size_for(5), PERIOD);
	struct pfarg_msg msg;

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	run_nops(fd, 100);
	EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
	EXPECT_COUNT(5 * PERIOD, read_pmd(fd, 0, 1));
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(PFM_MSG_OVFL, msg.msg_type);
	EXPECT_ADDRESS(nops_address(5 * PERIOD), msg.msg_ovfl_ip);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(full_buffer_saturates_without_notify)
{
	const int fd = default_context(0, size_for(5), PERIOD);
	struct pfarg_msg msg;

	MUST(arm_pmd(fd, 0, 0, PERIOD, 0));
	run_nops(fd, 100);
	EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_EQ(5, map_default(fd, PAGE)->hdr_count);
}

TEST(sample_after_the_filling_one_is_dropped_and_counted)
{
	const int fd = default_context(0, size_for(3), PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 1, PERIOD, 0));
	run_nops(fd, 100);
	EXPECT_EQ(3, hdr->hdr_count);
	EXPECT_EQ(2, hdr->hdr_overflows);
	EXPECT_EQ(1, status_of(fd).lost_samples);
}

TEST(restart_empties_but_keeps_the_tally)
{
	const int fd = default_context(0, size_for(5), PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	MUST(load_self(fd));
	for (int i = 1; i <= 3; i++) {
		MUST(run_counted(fd, loop_nops, 100, NULL));
		EXPECT_EQ(5, hdr->hdr_count);
		ASSERT_EQ(0, pfm_restart(fd));
		EXPECT_EQ(0, hdr->hdr_count);
		EXPECT_EQ(HEADER, hdr->hdr_cur_offs);
		EXPECT_EQ(i, hdr->hdr_overflows);
	}
}

TEST(samples_survive_unload_and_load)
{
	const int fd = default_context(0, ROOMY, PERIOD);

	run_nops(fd, 105);
	MUST(pfm_unload_context(fd));
	run_nops(fd, 105);
	EXPECT_SAMPLES(2 * NOPS_INSTRUCTIONS(105) / PERIOD, map_default(fd, PAGE)->hdr_count);
}

TEST(reloaded_full_buffer_takes_no_more)
{
	const int fd = default_context(0, size_for(5), PERIOD);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	run_nops(fd, 100);
	MUST(pfm_unload_context(fd));
	MUST(arm_pmd(fd, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	run_nops(fd, 100);
	EXPECT_EQ(5, hdr->hdr_count);
	EXPECT_EQ(1, status_of(fd).lost_samples);
	EXPECT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, hdr->hdr_count);
}

TEST_HARNESS_MAIN
