// SPDX-License-Identifier: GPL-2.0
/*
 * The arithmetic of wraps and resets, with random values from all 64 bits and periods down to 1.
 * random_test has more calls, but keeps to a few sizes of period.  PERFMON_SEED picks other values.
 */
#include "lib/racing.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define NR_PMDS 2

/* Both PMDs count user instructions. */
struct model {
	struct pfarg_pmd pmds[NR_PMDS];
	bool masked;
	bool restart_owed;
	__u64 reset_list;
	int messages;
};

static __u64 state;

static void __attribute__((constructor)) seed(void)
{
	state = first_seed();
}

static __u64 below(__u64 limit)
{
	return next_random(&state) % limit;
}

/* Mostly near a wrap, and from few enough choices that two PMDs often wrap together. */
static __u64 random_value(void)
{
	switch (below(8)) {
	case 0:
		return next_random(&state);
	case 1:
		return BIT(31 + below(33)) - below(500);
	case 2:
		return -BIT(31 + below(32)) - below(500);
	case 3:
	case 4:
		return -100 * (1 + below(2));
	default:
		return -2 - below(1000);
	}
}

static void write_random(struct model *model, int fd, int reg)
{
	struct pfarg_pmd *pmd = &model->pmds[reg];

	pmd->reg_num = reg;
	pmd->reg_flags = below(8) ? PFM_REGFL_OVFL_NOTIFY : 0;
	pmd->reg_value = random_value();
	pmd->reg_long_reset = random_value();
	pmd->reg_short_reset = random_value();
	pmd->reg_reset_pmds[0] = below(BIT(NR_PMDS));
	MUST(pfm_write_pmds(fd, pmd, 1));
	pmd->reg_last_reset_val = pmd->reg_value;
}

/* Returns the vector of the message, or 0 if none is due. */
static __u64 advance(struct model *model, __u64 events)
{
	__u64 vector = 0;

	if (model->masked)
		return 0;
	for (int reg = 0; reg < NR_PMDS; reg++)
		if (model->pmds[reg].reg_value && -model->pmds[reg].reg_value < events)
			events = -model->pmds[reg].reg_value;
	for (int reg = 0; reg < NR_PMDS; reg++) {
		struct pfarg_pmd *pmd = &model->pmds[reg];

		pmd->reg_value += events;
		if (pmd->reg_value)
			continue;
		vector |= BIT(reg);
		model->masked = true;
		model->reset_list |= BIT(reg) | pmd->reg_reset_pmds[0];
		model->restart_owed |= pmd->reg_flags & PFM_REGFL_OVFL_NOTIFY;
	}
	return model->restart_owed ? vector : 0;
}

static void unmask(struct model *model)
{
	model->masked = false;
	model->restart_owed = false;
	model->reset_list = 0;
}

static void run(struct __test_metadata *_metadata, struct model *model, int fd)
{
	const __u64 rounds = 1 + below(300);
	struct pfarg_msg msg = {};
	__u64 vector;

	/* perf cannot interrupt after a single event. */
	for (int reg = 0; reg < NR_PMDS; reg++)
		if (model->pmds[reg].reg_value == -1)
			write_random(model, fd, reg);
	vector = advance(model, SHORT_INSTRUCTIONS(rounds));
	ASSERT_EQ(0, run_counted(fd, loop_short, rounds, NULL));
	ASSERT_EQ(vector ? 0 : -EAGAIN, take_message(fd, &msg));
	ASSERT_EQ(vector, msg.msg_ovfl_pmds[0]);
	model->messages += !!vector;
}

static void restart(struct __test_metadata *_metadata, struct model *model, int fd)
{
	ASSERT_EQ(model->restart_owed ? 0 : -EBUSY, pfm_restart(fd));
	if (!model->restart_owed)
		return;
	for (int reg = 0; reg < NR_PMDS; reg++) {
		struct pfarg_pmd *pmd = &model->pmds[reg];

		if (model->reset_list & BIT(reg)) {
			pmd->reg_value = pmd->reg_long_reset;
			pmd->reg_last_reset_val = pmd->reg_long_reset;
		}
	}
	unmask(model);
}

/* Writing every PMD keeps them all in the new programming round. */
static void reload(struct model *model, int fd)
{
	MUST(pfm_unload_context(fd));
	for (int reg = 0; reg < NR_PMDS; reg++)
		write_random(model, fd, reg);
	MUST(load_self(fd));
	unmask(model);
}

TEST(long_resets)
{
	const int fd = counting_context(PFM_FL_OVFL_PMD);
	struct model model = {};

	if (!pmu_is_exact())
		SKIP(return, "the model has no skid");
	forbid_preemption(0);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	reload(&model, fd);
	for (int step = 0; step < 1500; step++) {
		const int choice = below(20);

		if (choice < 8)
			run(_metadata, &model, fd);
		else if (choice < 15)
			restart(_metadata, &model, fd);
		else if (choice < 19)
			write_random(&model, fd, below(NR_PMDS));
		else
			reload(&model, fd);
		for (int reg = 0; reg < NR_PMDS; reg++) {
			struct pfarg_pmd pmd = { .reg_num = reg };

			ASSERT_EQ(0, pfm_read_pmds(fd, &pmd, 1));
			ASSERT_EQ(model.pmds[reg].reg_value, pmd.reg_value)
			TH_LOG("step %d, choice %d, PMD%d", step, choice, reg);
			ASSERT_EQ(model.pmds[reg].reg_last_reset_val, pmd.reg_last_reset_val);
		}
	}
	EXPECT_LT(50, model.messages);
}

/* With short resets every event is in the value or in a period that was reported or missed. */
static void check_short_resets(struct __test_metadata *_metadata, __u32 flags)
{
	const int fd = counting_context(PFM_FL_REARM | flags);
	__u64 all_periods = 0;

	if (!pmu_is_exact())
		SKIP(return, "the model has no skid");
	ASSERT_EQ(0, load_self(fd));
	for (int step = 0; step < 40; step++) {
		const __u64 period = 1 + below(BIT(below(12))), first = 1 + below(4 * period);
		const struct pfarg_pmd pmd = {
			.reg_flags = PFM_REGFL_OVFL_NOTIFY,
			.reg_value = -first,
			.reg_short_reset = -period,
			.reg_long_reset = next_random(&state),
		};
		__u64 events = 0, periods = 0;
		struct pfm_status status;

		ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
		for (int part = 0; part < 3; part++) {
			const __u64 rounds = 1 + below(2 * period);

			ASSERT_EQ(0, run_counted(fd, loop_short, rounds, NULL));
			events += SHORT_INSTRUCTIONS(rounds);
			periods = events < first ? 0 : 1 + (events - first) / period;
			ASSERT_EQ(events - first - (flags & PFM_FL_TOTALS ? 0 : periods * period),
				  read_pmd(fd, 0, 0))
			TH_LOG("first %llu, period %llu, %llu events", first, period, events);
		}
		all_periods += periods;
		status = status_of(fd);
		ASSERT_EQ(all_periods, status.overflows + status.missed_overflows);
	}
}

TEST(short_resets)
{
	check_short_resets(_metadata, 0);
}

TEST(short_resets_read_as_totals)
{
	check_short_resets(_metadata, PFM_FL_TOTALS);
}

TEST_HARNESS_MAIN
