// SPDX-License-Identifier: GPL-2.0
/* PMD 256 + r, and the renaming by which every PAPI finds the right event in a vector. */
#include <sys/ioctl.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define ALIAS(reg) (PFM_PMD_ALIAS + (reg))
#define PAPI_SIGNAL 36
#define EVENTS 3

/* The third register that PAPI would use: on Intel, one whose number is no position. */
static int third_pmd(void)
{
	return pmu()->nr_fixed ? PMD_FIXED : 2;
}

/* All three registers count user instructions.  No signal is sent, since O_ASYNC is not set. */
static int prepare(int fd, int signo)
{
	MUST(or_errno(fcntl(fd, F_SETSIG, signo)));
	for (int reg = 0; reg < pmu()->nr_general && reg < EVENTS; reg++)
		MUST(write_pmc(fd, 0, reg, selector(INSTRUCTIONS, USER)));
	if (pmu()->nr_fixed)
		MUST(write_pmc(fd, 0, PMC_FIXED, fixed_control(PMD_FIXED, USER)));
	return fd;
}

static int papi_context(void)
{
	return prepare(MUST(create_context(0)), PAPI_SIGNAL);
}

/* PAPI 3.6 passes the vector on.  Later ones look for a register of the lowest bit's number. */
static __u64 as_later_papi_reports(__u64 vector, const struct pfarg_pmd *array)
{
	for (int place = 0; place < EVENTS; place++)
		if (array[place].reg_num == __builtin_ctzll(vector))
			return BIT(place);
	return vector;
}

/* One run as PAPI makes it, with the array as the last run left it.  Returns the vector. */
static __u64 run_papi(int fd, struct pfarg_pmd *array, __u64 notifying, __u64 wrapping)
{
	__u64 vector;

	for (int place = 0; place < EVENTS; place++) {
		array[place].reg_flags = notifying & BIT(place) ? PFM_REGFL_OVFL_NOTIFY : 0;
		array[place].reg_value = wrapping & BIT(place) ? -PERIOD : place * BIT(32);
	}
	MUST(pfm_write_pmds(fd, array, EVENTS));
	MUST(load_self(fd));
	vector = overflow_once(fd, PERIOD).msg_ovfl_pmds[0];
	MUST(pfm_unload_context(fd));
	MUST(pfm_read_pmds(fd, array, EVENTS));
	return vector;
}

static void check_every_choice(struct __test_metadata *_metadata, const int *regs)
{
	struct pfarg_pmd array[EVENTS] = {};
	const int fd = papi_context();

	for (int place = 0; place < EVENTS; place++)
		array[place].reg_num = regs[place];

	for (__u64 notifying = 1; notifying < BIT(EVENTS); notifying++) {
		for (__u64 wrapping = 1; wrapping <= notifying; wrapping++) {
			__u64 vector;

			if (wrapping & ~notifying)
				continue;
			vector = run_papi(fd, array, notifying, wrapping);
			EXPECT_EQ(wrapping, vector);
			EXPECT_EQ(wrapping, as_later_papi_reports(vector, array));
			for (int place = 0; place < EVENTS; place++) {
				const int reg = regs[place];

				EXPECT_EQ(notifying & BIT(reg) ? ALIAS(reg) : reg,
					  array[place].reg_num);
				EXPECT_COUNT(wrapping & BIT(place) ? 0 : place * BIT(32) + PERIOD,
					     array[place].reg_value);
			}
		}
	}
	close(fd);
}

TEST(both_generations_find_the_event_in_every_order_of_registers)
{
	const int regs[EVENTS] = { 0, 1, third_pmd() };

	for (int first = 0; first < EVENTS; first++)
		for (int step = 1; step < EVENTS; step++)
			check_every_choice(_metadata,
					   (int[]){ regs[first], regs[(first + step) % EVENTS],
						    regs[(first + 2 * step) % EVENTS] });
}

/* Position 0 notifies, and PMD0 is in the next place. */
#define MISLEADING                                                    \
	{                                                             \
		{ .reg_num = 1, .reg_flags = PFM_REGFL_OVFL_NOTIFY }, \
		{                                                     \
			.reg_num = 0                                  \
		}                                                     \
	}

static int name_of_pmd0(int fd)
{
	struct pfarg_pmd array[] = MISLEADING;

	MUST(pfm_write_pmds(fd, array, 2));
	return array[1].reg_num;
}

TEST(only_a_context_like_papis_has_its_array_changed)
{
	EXPECT_EQ(ALIAS(0), name_of_pmd0(papi_context()));
	EXPECT_EQ(0, name_of_pmd0(MUST(create_context(0))));
	EXPECT_EQ(0, name_of_pmd0(prepare(MUST(create_context(0)), SIGIO)));
	EXPECT_EQ(0, name_of_pmd0(prepare(MUST(create_context(PFM_FL_OVFL_INDEX)), PAPI_SIGNAL)));
	EXPECT_EQ(0, name_of_pmd0(prepare(MUST(create_default(0, PAGE)), PAPI_SIGNAL)));
	change_setting(SYSFS "ovfl_vector", "pmd");
	EXPECT_EQ(0, name_of_pmd0(papi_context()));
}

TEST(the_ioctl_renames_too)
{
	struct pfarg_pmd array[] = MISLEADING;

	ASSERT_EQ(0, ioctl(papi_context(), PFM_IOC_WRITE_PMDS(2), array));
	EXPECT_EQ(ALIAS(0), array[1].reg_num);
}

TEST(a_read_only_array_is_accepted)
{
	static const struct pfarg_pmd array[] = MISLEADING;

	EXPECT_EQ(0, pfm_write_pmds(papi_context(), array, 2));
}

TEST(a_refused_write_renames_nothing)
{
	struct pfarg_pmd array[3] = MISLEADING;

	array[2].reg_num = 15;
	EXPECT_EQ(-EINVAL, pfm_write_pmds(papi_context(), array, 3));
	EXPECT_EQ(0, array[1].reg_num);
}

/* PAPI_reset() writes the array again. */
TEST(a_write_while_loaded_keeps_names_and_positions)
{
	struct pfarg_pmd array[] = MISLEADING;
	const int fd = papi_context();

	ASSERT_EQ(0, pfm_write_pmds(fd, array, 2));
	ASSERT_EQ(0, load_self(fd));
	array[0].reg_value = -PERIOD;
	ASSERT_EQ(0, pfm_write_pmds(fd, array, 2));
	EXPECT_EQ(ALIAS(0), array[1].reg_num);
	EXPECT_EQ(BIT(0), overflow_once(fd, PERIOD).msg_ovfl_pmds[0]);
}

/* PAPI_profil() after PAPI_overflow() compares the array with a buffer's entries. */
TEST(a_context_with_a_format_gives_the_true_number_back)
{
	struct pfarg_pmd pmd = { .reg_num = ALIAS(0), .reg_flags = PFM_REGFL_OVFL_NOTIFY };

	ASSERT_EQ(0, pfm_write_pmds(prepare(MUST(create_default(0, PAGE)), PAPI_SIGNAL), &pmd, 1));
	EXPECT_EQ(0, pmd.reg_num);
}

TEST(both_names_are_one_register)
{
	struct pfarg_pmd pmds[] = { { .reg_num = 1 }, { .reg_num = ALIAS(1) } };
	const int fd = MUST(create_context(0));

	ASSERT_EQ(0, write_pmd(fd, 0, ALIAS(1), 77));
	ASSERT_EQ(0, pfm_read_pmds(fd, pmds, 2));
	EXPECT_EQ(77, pmds[0].reg_value);
	EXPECT_EQ(77, pmds[1].reg_value);
	EXPECT_EQ(ALIAS(1), pmds[1].reg_num);
}

TEST(einval_for_the_alias_of_no_register)
{
	struct pfarg_pmd unwritten = { .reg_num = ALIAS(1) };
	const int fd = counting_context(0);

	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, ALIAS(15), 0));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, ALIAS(ALIAS(0)), 0));
	EXPECT_EQ(-EINVAL, write_pmc(fd, 0, ALIAS(0), 0));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(fd, &unwritten, 1));
}

TEST(einval_in_a_context_that_chose_a_form)
{
	struct pfarg_pmd pmd = { .reg_num = ALIAS(0) };

	EXPECT_EQ(-EINVAL, pfm_write_pmds(counting_context(PFM_FL_OVFL_INDEX), &pmd, 1));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(counting_context(PFM_FL_OVFL_PMD), &pmd, 1));
}

TEST_HARNESS_MAIN
