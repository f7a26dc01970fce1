// SPDX-License-Identifier: GPL-2.0
/* PFM_IOC_WRITE_EVENTS: core events without PMCs, and software events beside them. */
#include <sys/ioctl.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define ROUNDS 100
#define INVERTED_ONCE (BIT(23) | BIT(24))

static __u64 count_nops(int fd, int reg)
{
	MUST(write_pmd(fd, 0, reg, 0));
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, ROUNDS, NULL));
	MUST(pfm_unload_context(fd));
	return read_pmd(fd, 0, reg);
}

TEST(a_core_event_counts_as_its_selector_does)
{
	for (enum event event = INSTRUCTIONS; event <= BRANCHES; event++) {
		const int fd = MUST(create_context(0));

		count_on(fd, 0, 1, event, USER);
		count_event(fd, core_event(0, 0, event));
		EXPECT_COUNT(event == BRANCHES ? LOOP_BRANCHES(ROUNDS) : NOPS_INSTRUCTIONS(ROUNDS),
			     count_nops(fd, 0));
		EXPECT_SAME_COUNT(read_pmd(fd, 0, 1), read_pmd(fd, 0, 0));
		close(fd);
	}
}

/* Inverted, it counts the cycles that have no branch. */
TEST(the_code_can_have_a_counter_mask)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	struct pfarg_event event = core_event(0, 0, BRANCHES);

	event.code |= INVERTED_ONCE;
	count_event(fd, event);
	MUST(write_pmc(fd, 0, 1, selector(BRANCHES, USER) | INVERTED_ONCE));
	EXPECT_LT(LOOP_BRANCHES(ROUNDS), count_nops(fd, 1));
	EXPECT_SAME_COUNT(read_pmd(fd, 0, 1), read_pmd(fd, 0, 0));
}

TEST(levels_are_those_of_a_selector)
{
	for (__u16 levels = PFM_LEVEL_KERNEL; levels <= BOTH_LEVELS; levels++) {
		const int fd = MUST(create_context(PFM_FL_STRICT));
		struct pfarg_event event = core_event(0, 0, BRANCHES);
		struct step call = { .number = SYS_getpid, .spin = 100000 };

		event.levels = levels;
		count_event(fd, event);
		count_on(fd, 0, 1, BRANCHES, levels == BOTH_LEVELS ? USER_AND_KERNEL : KERNEL);
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, run_counted(fd, loop_syscall, 1, &call));
		/* The kernel starts and stops the two one after the other. */
		EXPECT_GT(100, llabs((__s64)(read_pmd(fd, 0, 1) - read_pmd(fd, 0, 0))));
		EXPECT_LT(0, read_pmd(fd, 0, 0));
		EXPECT_EQ(levels == BOTH_LEVELS, read_pmd(fd, 0, 0) > call.spin);
		close(fd);
	}
}

TEST(any_available_pmd_can_have_it)
{
	const __u64 available = set_info(MUST(create_context(0)), 0).set_avail_pmds[0];

	for (int reg = 0; reg < 64; reg++) {
		const int fd = MUST(create_context(PFM_FL_STRICT));
		const int err = write_event(fd, core_event(0, reg, BRANCHES));

		EXPECT_EQ(available & BIT(reg) ? 0 : -EINVAL, err);
		if (!err)
			EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), count_nops(fd, reg));
		close(fd);
	}
}

TEST(fixed_counters_have_codes_where_they_exist)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	struct pfarg_event event = core_event(0, 0, INSTRUCTIONS);

	for (int fixed = 0; fixed < pmu()->nr_fixed; fixed++) {
		event.code = (fixed + 1) << 8;
		ASSERT_EQ(0, write_event(fd, event));
		if (!fixed || pmu_is_emulated())
			EXPECT_COUNT(EMULATED_STEP(PMD_FIXED + fixed) * NOPS_INSTRUCTIONS(ROUNDS),
				     count_nops(fd, 0));
	}
	event.code = 0x0500;
	EXPECT_EQ(pmu()->intel ? -EINVAL : 0, write_event(fd, event));
}

TEST(it_overrides_the_pmc_until_it_is_named_none)
{
	const int fd = counting_context(0);

	ASSERT_EQ(0, write_event(fd, core_event(0, 0, BRANCHES)));
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), count_nops(fd, 0));
	ASSERT_EQ(0, write_pmc(fd, 0, 0, 0));
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), count_nops(fd, 0));
	ASSERT_EQ(0, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER)));
	ASSERT_EQ(0, write_event(fd, (struct pfarg_event){ .source = PFM_SOURCE_NONE }));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_nops(fd, 0));
}

TEST(creating_the_set_again_forgets_it)
{
	const int fd = MUST(create_context(0));

	ASSERT_EQ(0, write_event(fd, core_event(0, 0, BRANCHES)));
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), count_nops(fd, 0));
	ASSERT_EQ(0, create_set(fd, 0, 0, 0));
	EXPECT_EQ(0, count_nops(fd, 0));
	EXPECT_EQ(NULL, strstr(fdinfo_of(fd), "pfm-event:"));
}

TEST(another_name_takes_effect_at_the_next_load)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));

	count_event(fd, core_event(0, 0, BRANCHES));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(-EBUSY, write_event(fd, core_event(0, 0, INSTRUCTIONS)));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, 0));
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, write_event(fd, core_event(0, 0, INSTRUCTIONS)));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_nops(fd, 0));
}

TEST(it_overflows_at_the_instruction)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | PFM_FL_OVFL_PMD));
	struct pfarg_msg msg;

	ASSERT_EQ(0, write_event(fd, core_event(0, 1, INSTRUCTIONS)));
	ASSERT_EQ(0, arm_pmd(fd, 0, 1, 5000, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, load_self(fd));
	msg = overflow_once(fd, 5000);
	EXPECT_EQ(BIT(1), msg.msg_ovfl_pmds[0]);
	EXPECT_ADDRESS(nops_address(5000), msg.msg_ovfl_ip);
}

TEST(more_events_than_counters_fail_the_load)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));

	fill_counters(fd, 0);
	if (pmu()->nr_fixed)
		count_event(fd, core_event(0, PMD_FIXED, BRANCHES));
	EXPECT_EQ(pmu()->nr_fixed ? -EINVAL : 0, load_self(fd));
}

/* The element before the bad one stays applied, and the one after it is not. */
static bool is_refused(struct pfarg_event bad, int error)
{
	const struct pfarg_event events[] = { core_event(0, 1, BRANCHES), bad,
					      software_event(0, PMD_SOFT + 1, PFM_SW_TASK_CLOCK) };
	const int fd = MUST(create_context(0));
	const int result = write_events(fd, events, ARRAY_SIZE(events));
	const struct pfm_status status = status_of(fd);
	const char *first = strstr(fdinfo_of(fd), "pfm-event:\tset=0 reg=1 ");

	close(fd);
	return result == -error && status.refusal_errno == error && status.refusal_element == 1 &&
	       status.refusal[0] && first && !strstr(first + 1, "pfm-event:");
}

#define EXPECT_EINVAL(good, field, value)             \
	do {                                          \
		struct pfarg_event bad = good;        \
		bad.field = value;                    \
		EXPECT_TRUE(is_refused(bad, EINVAL)); \
	} while (0)

TEST(einval_for_a_bad_core_event)
{
	const struct pfarg_event good = core_event(0, 0, BRANCHES);

	EXPECT_EINVAL(good, reg_set, 1);
	EXPECT_EINVAL(good, reg_num, PFM_MAX_PMDS);
	EXPECT_EINVAL(good, reg_num, PMD_SOFT);
	EXPECT_EINVAL(good, source, PFM_SOURCE_SOFTWARE + 1);
	EXPECT_EINVAL(good, levels, 0);
	EXPECT_EINVAL(good, levels, PFM_LEVEL_USER | 4);
	EXPECT_EINVAL(good, code, good.code | SEL_USER);
	EXPECT_EINVAL(good, code, good.code | SEL_KERNEL);
	EXPECT_EINVAL(good, code, good.code | SEL_INTERRUPT);
	EXPECT_EINVAL(good, code, good.code | SEL_ENABLE);
	EXPECT_EINVAL(good, code, good.code | BIT(63));
	EXPECT_EINVAL(good, extra, 1);
	for (size_t i = 0; i < ARRAY_SIZE(good.reserved); i++)
		EXPECT_EINVAL(good, reserved[i], 1);
}

TEST(einval_for_a_bad_software_event)
{
	const struct pfarg_event good = software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS);

	EXPECT_EINVAL(good, reg_num, 0);
	EXPECT_EINVAL(good, reg_num, PMD_SOFT - 1);
	EXPECT_EINVAL(good, reg_num, PMD_SOFT + PFM_NR_SOFTWARE_PMDS);
	EXPECT_EINVAL(good, levels, 0);
	EXPECT_EINVAL(good, code, PFM_SW_MAJOR_FAULTS + 1);
	EXPECT_EINVAL(good, code, BIT(32) | PFM_SW_PAGE_FAULTS);
	EXPECT_EINVAL(good, extra, 1);
}

TEST(the_array_is_checked_as_others_are)
{
	static const struct pfarg_event events[100];
	const int fd = MUST(create_context(0));

	EXPECT_EQ(0, write_events(fd, events, 0));
	EXPECT_EQ(-EFAULT, write_events(fd, (void *)8, 1));
	EXPECT_EQ(-E2BIG, write_events(fd, events, ARRAY_SIZE(events)));
	EXPECT_EQ(-EINVAL,
		  or_errno(ioctl(fd, PFM_IOC_WRITE_EVENTS(1) + BIT(_IOC_SIZESHIFT), events)));
}

TEST(the_kernel_level_needs_permission_at_the_write_and_at_the_load)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	struct pfarg_event event = core_event(0, 0, INSTRUCTIONS);

	event.levels = BOTH_LEVELS;
	count_event(fd, event);
	change_setting(PARANOID, "2");
	become_ordinary_user();
	EXPECT_TRUE(is_refused(event, EACCES));
	EXPECT_EQ(-EACCES, load_self(fd));
	ASSERT_EQ(0, write_event(fd, core_event(0, 0, INSTRUCTIONS)));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), count_nops(fd, 0));
}

TEST(the_any_thread_bit_needs_the_permission_for_a_cpu)
{
	struct pfarg_event event = core_event(0, 0, BRANCHES);

	event.code |= SEL_ANY_THREAD;
	change_setting(PARANOID, "1");
	become_ordinary_user();
	/* Where the bit is reserved, it is that. */
	EXPECT_TRUE(is_refused(event, EACCES) || is_refused(event, EINVAL));
}

TEST(fdinfo_shows_each_event)
{
	const int fd = software_context(0, PFM_SW_MINOR_FAULTS);

	ASSERT_EQ(0, create_set(fd, 7, 0, 0));
	count_event(fd, core_event(7, 1, INSTRUCTIONS));
	EXPECT_NE(NULL, strstr(fdinfo_of(fd),
			       "pfm-event:\tset=0 reg=24 source=2 levels=1 code=0x5 extra=0x0\n"));
	EXPECT_NE(NULL, strstr(fdinfo_of(fd),
			       "pfm-event:\tset=7 reg=1 source=1 levels=1 code=0xc0 extra=0x0\n"));
	EXPECT_NE(NULL, strstr(fdinfo_of(fd), "pfm-pmd:\tset=0 reg=24 position=0 enabled=1 "));
	EXPECT_NE(NULL, strstr(fdinfo_of(fd), "pfm-pmd:\tset=7 reg=1 position=1 enabled=1 "));
}

/* libpfm 3 uses every register that it is offered or finds described. */
TEST(software_pmds_are_hidden_until_one_is_named_and_never_offered)
{
	const int fd = MUST(create_context(0));
	const __u64 offered = set_info(fd, 0).set_avail_pmds[0];

	ASSERT_EQ(0, create_set(fd, 1, 0, 0));
	EXPECT_EQ(0, offered >> PMD_SOFT);
	EXPECT_EQ(-ENOENT, or_errno(access(SYSFS "pmu_desc/pmd24", F_OK)));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, PMD_SOFT, 0));
	ASSERT_EQ(0, write_event(fd, software_event(0, PMD_SOFT + 3, PFM_SW_TASK_CLOCK)));
	for (int i = 0; i < PFM_NR_SOFTWARE_PMDS; i++)
		EXPECT_EQ(0, write_pmd(fd, 0, PMD_SOFT + i, 0));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 1, PMD_SOFT, 0));
	EXPECT_EQ(offered, set_info(fd, 0).set_avail_pmds[0]);
}

TEST(software_events_take_no_counter)
{
	static const __u32 kinds[] = { 0, PFM_FL_USER_READ, PFM_FL_INHERIT, PFM_FL_ROTATE };

	prefault();
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		const int fd = MUST(create_context(PFM_FL_STRICT | kinds[kind]));

		fill_counters(fd, 0);
		for (int i = 0; i < PFM_NR_SOFTWARE_PMDS; i++)
			count_event(fd, software_event(0, PMD_SOFT + i, PFM_SW_PAGE_FAULTS));
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, touch_counted(fd, 50));
		for (int reg = 0; reg < pmu()->nr_general; reg++)
			EXPECT_COUNT(LOOP_BRANCHES(50), read_pmd(fd, 0, reg));
		for (int i = 0; i < PFM_NR_SOFTWARE_PMDS; i++)
			EXPECT_EQ(50, read_pmd(fd, 0, PMD_SOFT + i));
		close(fd);
	}
}

static int mixed(int fd)
{
	prefault();
	count_event(MUST(fd), core_event(0, 0, INSTRUCTIONS));
	count_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	return fd;
}

/* An instruction that faults counts when it is tried again. */
static __u64 before_fault(int number)
{
	return RUN_INSTRUCTIONS_BEFORE_LOOP + TOUCH_LENGTH * (number - 1);
}

TEST(an_overflow_of_either_kind_masks_the_other)
{
	const int fd = mixed(create_context(PFM_FL_STRICT));

	ASSERT_EQ(0, arm_pmd(fd, 0, PMD_SOFT, 10, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 30));
	EXPECT_COUNT(before_fault(10), read_pmd(fd, 0, 0));

	ASSERT_EQ(0, pfm_restart(fd));
	ASSERT_EQ(0, write_pmd(fd, 0, PMD_SOFT, 0));
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, before_fault(100) + 2, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, touch_counted(fd, 300));
	EXPECT_NEAR(100, read_pmd(fd, 0, PMD_SOFT), MAX_SKID / TOUCH_LENGTH);
}

static void check_samples(struct __test_metadata *_metadata, __u32 flags)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING };
	const int fd = mixed(create_ring(PFM_FL_STRICT | PFM_FL_TOTALS | flags, &rings));
	struct pfarg_pmd faults = periodic_pmd(0, PMD_SOFT, 10);
	struct pfarg_pmd instructions = periodic_pmd(0, 0, before_fault(100) + 2);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;

	faults.reg_smpl_pmds[0] = BIT(0);
	ASSERT_EQ(0, pfm_write_pmds(fd, &faults, 1));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 35));
	for (int i = 1; i <= 3; i++) {
		entry = next_sample(hdr);
		ASSERT_NE(NULL, entry);
		EXPECT_EQ(PMD_SOFT, entry->ovfl_pmd);
		EXPECT_COUNT(before_fault(10 * i), *PAYLOAD(entry));
	}

	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, write_pmd(fd, 0, PMD_SOFT, 0));
	instructions.reg_smpl_pmds[0] = BIT(PMD_SOFT);
	ASSERT_EQ(0, pfm_write_pmds(fd, &instructions, 1));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, touch_counted(fd, 300));
	entry = next_sample(hdr);
	ASSERT_NE(NULL, entry);
	EXPECT_EQ(0, entry->ovfl_pmd);
	EXPECT_NEAR(100, *PAYLOAD(entry), MAX_SKID / TOUCH_LENGTH);
}

TEST(a_sample_of_either_kind_records_the_other)
{
	check_samples(_metadata, 0);
}

TEST(so_it_does_in_a_context_that_follows)
{
	check_samples(_metadata, PFM_FL_INHERIT);
}

TEST(the_view_serves_the_hardware_pmd_beside_a_software_one)
{
	const int fd = mixed(create_context(PFM_FL_STRICT | PFM_FL_USER_READ));
	const struct pfm_view *view = map_view(fd);
	__u64 before, after, faults;

	monitor(fd, gettid());
	ASSERT_TRUE(view_read(view, 0, &before));
	loop_nops(ROUNDS, NULL);
	ASSERT_TRUE(view_read(view, 0, &after));
	EXPECT_FALSE(view_read(view, PMD_SOFT, &faults));
	EXPECT_BETWEEN(ROUNDS * NOPS_LENGTH, after - before, ROUNDS * NOPS_LENGTH + COUNT_SLACK);
}

TEST_HARNESS_MAIN
