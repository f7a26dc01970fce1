// SPDX-License-Identifier: GPL-2.0
/*
 * Random sets that end by time or by overflow, on a thread or a CPU.  No model can tell where a
 * slice ends, so this one takes the number of switches from the kernel.  From that it predicts the
 * active set and each set's runs, and bounds each set's time or count.  The counts' sum is exact.
 */
#include "lib/following.h"
#include "lib/racing.h"
#include "lib/crew_fixture.h"

#define MOST_SETS 4
#define STEPS 25
#define SHORTEST_SLICE (100 * MICROSECOND)
/* What the emulator may add to the average slice, for the interrupt and the other CPU's turn. */
#define LATENCY (300 * MICROSECOND)
#define EMULATED_INSTRUCTION_NS 8

struct model_set {
	__u64 slice; /* ns, or 0 if it ends by overflow */
	__u64 period;
	__u64 runs;
	__u64 used_up; /* runs that ended by themselves */
	__u64 renewals; /* of its slice or period, in the middle of a run */
};

struct model {
	int fd;
	bool whole_cpu;
	int nr_sets, active;
	struct model_set sets[MOST_SETS];
	__u64 instructions;
};

static __u64 seed, slices_ended;

static void add_random_set(struct model *model, int id)
{
	struct model_set *set = &model->sets[id];
	const __u64 timeout = one_in(&seed, 5) ? 1 : 1 + random_below(&seed, 2 * MILLISECOND);

	if (id && one_in(&seed, 3)) {
		set->period = 10000 + 2 * random_below(&seed, 20000);
		add_overflow_set(model->fd, id, set->period);
		return;
	}
	set->slice = timeout < SHORTEST_SLICE ? SHORTEST_SLICE : timeout;
	add_timed_set(model->fd, id, timeout);
	count_on(model->fd, id, 1, INSTRUCTIONS, USER);
}

static void activate(struct model *model, int id)
{
	model->active = id;
	model->sets[id].runs++;
}

static void load(struct model *model, const struct member *worker)
{
	activate(model, random_below(&seed, model->nr_sets));
	MUST(load_set_on(model->fd, model->active, model->whole_cpu ? 1 : worker->tid));
}

/* A load forgets the resets that overflows have left due, so the periods are written again. */
static void reload(struct model *model, const struct member *worker)
{
	MUST(pfm_unload_context(model->fd));
	for (int id = 0; id < model->nr_sets; id++) {
		struct pfarg_pmd pmd = periodic_pmd(id, 0, model->sets[id].period);

		if (!model->sets[id].period)
			continue;
		pmd.reg_ovfl_switch_cnt = 1;
		MUST(pfm_write_pmds(model->fd, &pmd, 1));
		model->sets[id].renewals++;
	}
	load(model, worker);
}

static void start(struct model *model)
{
	const struct pfarg_start named = { .start_set = random_below(&seed, model->nr_sets) };

	if (!one_in(&seed, 4)) {
		MUST(pfm_start(model->fd, NULL));
		return;
	}
	if (named.start_set != model->active)
		activate(model, named.start_set);
	else if (model->sets[model->active].slice)
		model->sets[model->active].renewals++;
	MUST(pfm_start(model->fd, &named));
}

/* Returns the number of switches. */
static __s64 follow_switches(struct model *model)
{
	__s64 switches = 0;

	for (int id = 0; id < model->nr_sets; id++)
		switches += set_info(model->fd, id).set_runs - model->sets[id].runs;
	for (__s64 i = 0; i < switches; i++) {
		model->sets[model->active].used_up++;
		slices_ended += !!model->sets[model->active].slice;
		activate(model, (model->active + 1) % model->nr_sets);
	}
	return switches;
}

static void check(struct __test_metadata *_metadata, const struct model *model)
{
	const __u64 skid = pmu_is_exact() ? 1 : MAX_SKID;
	__u64 sum = 0;

	EXPECT_EQ(model->active, status_of(model->fd).active_set);
	for (int id = 0; id < model->nr_sets; id++) {
		const struct pfarg_setinfo info = set_info(model->fd, id);
		const struct model_set *set = &model->sets[id];
		const __u64 count = read_pmd(model->fd, id, 1);

		sum += count;
		EXPECT_EQ(set->runs, info.set_runs);
		if (set->period) {
			EXPECT_BETWEEN(set->used_up * set->period, count,
				       (set->used_up + set->renewals + 1) * (set->period + skid));
			continue;
		}
		EXPECT_LE(set->used_up * set->slice, info.set_act_duration);
		/* An idle CPU wakes when the host lets it, so there only the work has a limit. */
		if (pmu_is_exact())
			EXPECT_GE((set->runs + set->renewals) * (set->slice + LATENCY),
				  model->whole_cpu ? count * EMULATED_INSTRUCTION_NS :
						     info.set_act_duration);
	}
	EXPECT_COUNT(model->instructions, sum);
}

static void take_step(struct __test_metadata *_metadata, struct model *model, struct member *worker)
{
	const __u64 spin = random_below(&seed, BIT(12 + random_below(&seed, 8)));
	const bool works = !one_in(&seed, 4);

	if (one_in(&seed, 10))
		reload(model, worker);
	if (one_in(&seed, 5))
		crew_run(worker, spin);
	if (!model->whole_cpu)
		crew_pin(worker, random_below(&seed, 2));

	start(model);
	if (works) {
		crew_run(worker, spin);
		model->instructions += ORDER_INSTRUCTIONS(spin);
	} else {
		sleep_ms(3);
	}
	MUST(pfm_stop(model->fd));

	/* A thread's time stands still while it sleeps. */
	if (follow_switches(model))
		EXPECT_TRUE(works || model->whole_cpu);
	check(_metadata, model);
}

TEST_F_TIMEOUT(crew, slices_agree_with_the_model, 1800)
{
	for (__u64 sequence = first_seed(); sequence < first_seed() + with_effort(4); sequence++) {
		struct model model = { .whole_cpu = sequence % 2 };

		seed = sequence;
		model.fd = MUST(create_context(model.whole_cpu ? PFM_FL_SYSTEM_WIDE : 0));
		model.nr_sets = 1 + random_below(&seed, MOST_SETS);
		for (int id = 0; id < model.nr_sets; id++)
			add_random_set(&model, id);
		crew_pin(self->first, 1);
		load(&model, self->first);

		for (int step = 0; step < STEPS; step++) {
			take_step(_metadata, &model, self->first);
			ASSERT_TRUE(__test_passed(_metadata))
			TH_LOG("PERFMON_SEED=%llu, step %d", sequence, step);
		}
		close(model.fd);
	}
	TH_LOG("%llu slices ended", slices_ended);
	EXPECT_LT(0, slices_ended);
}

TEST_HARNESS_MAIN
