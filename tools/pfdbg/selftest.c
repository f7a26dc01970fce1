// SPDX-License-Identifier: MIT
/* The self-test's checks, and its report. */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include <linux/perf_event.h>
#include <pfm-glue.h>

#include "libpfm-glue/create.h"
#include "selftest.h"

/* Many CPUs count an extra instruction or branch for each interrupt, and the calls add some. */
#define COUNT_TOLERANCE 0.001
/* perf_event starts first and stops last, and switching to the kernel takes user cycles too. */
#define CYCLE_TOLERANCE 0.02
/* A restart drops the skid, which under a hypervisor can be a twentieth of the period. */
#define OVERFLOW_TOLERANCE 0.07
/* Scaling by time takes the loop's speed to be constant. */
#define SCALING_TOLERANCE 0.2
/* A new process also faults in a few pages of its own code and data. */
#define FAULT_TOLERANCE 0.01

#define COUNTED LOOP_INSTRUCTIONS, COUNT_TOLERANCE, perf_count, false
#define SAMPLED LOOP_PERIODS, OVERFLOW_TOLERANCE, perf_samples, true

/* On Intel the first goes to a fixed counter and the second to a general one. */
static const struct loop_event instructions = { "instructions", PERF_COUNT_HW_INSTRUCTIONS,
						INSTRUCTION_PERIOD, LOOP_BRANCHES, false };
static const struct loop_event branches = { "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					    BRANCH_PERIOD, LOOP_BRANCHES, false };
static const struct loop_event cycles = { "cycles", PERF_COUNT_HW_CPU_CYCLES, 0, LOOP_BRANCHES,
					  false };
static const struct loop_event faults = { "page-faults", PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD,
					  LOOP_FAULTS, true };

/* The mildest first, so that a machine that hangs has printed as much as it can. */
static const struct check {
	const char *name;
	const struct loop_event *event;
	measure_fn *perfmon;
	uint64_t expected;
	double tolerance;
	measure_fn *perf;
	bool overflows;
} checks[] = {
	{ "software: count", &faults, perfmon_count, LOOP_FAULTS, FAULT_TOLERANCE, perf_count,
	  false },
	{ "software: overflow", &faults, perfmon_rearmed_overflows, LOOP_PERIODS, 0, NULL, false },
	{ "count: instructions", &instructions, perfmon_count, COUNTED },
	{ "count: branches", &branches, perfmon_count, LOOP_BRANCHES, COUNT_TOLERANCE, perf_count,
	  false },
	{ "count: cycles", &cycles, perfmon_count_beside_perf, 0, CYCLE_TOLERANCE, NULL, false },
	{ "count: every counter", &instructions, perfmon_count_on_all, COUNTED },
	{ "count: in user space", &instructions, perfmon_count_by_rdpmc, COUNTED },
	{ "count: two contexts", &instructions, perfmon_count_twice, COUNTED },
	{ "overflow: instructions", &instructions, perfmon_overflows, SAMPLED },
	{ "overflow: branches", &branches, perfmon_overflows, SAMPLED },
	{ "overflow: no event lost", &instructions, perfmon_count_over_restarts, LOOP_INSTRUCTIONS,
	  COUNT_TOLERANCE, perf_count, true },
	{ "overflow: re-arming", &instructions, perfmon_rearmed_overflows, SAMPLED },
	{ "overflow: slow handler", &instructions, perfmon_paused_overflows, SAMPLED },
	{ "sampling: in the loop", &instructions, perfmon_samples, SAMPLED },
	{ "sets: sum", &instructions, perfmon_sum_of_sets, COUNTED },
	{ "sets: scaled", &instructions, perfmon_scaled_set, LOOP_INSTRUCTIONS, SCALING_TOLERANCE,
	  perf_count, false },
};

static const char *const judgements[] = {
	[AGREES] = "ok",
	[UNCHECKED] = "unchecked",
	[BOTH_OFF] = "BOTH OFF",
	[FAILED] = "FAILED",
};

static void take_readings(const struct check *check, uint64_t stretch, struct readings *shared)
{
	struct loop_event event = *check->event;

	event.period *= stretch;
	event.rounds *= stretch;
	memset(shared, 0, sizeof(*shared));
	measure_apart(check->perfmon, &event, shared, &shared->perfmon);
	if (check->perf)
		measure_apart(check->perf, &event, shared, &shared->perf);
}

/* Slow interrupts make perf lower its limit, and those of this very check may have done so. */
static uint64_t take_unthrottled_readings(const struct check *check, struct readings *shared)
{
	uint64_t stretch = 0, needed;

	while ((needed = check->overflows ? stretch_needed_now() : 1) > stretch) {
		stretch = needed;
		take_readings(check, stretch, shared);
	}
	return stretch;
}

static enum judgement run_check(const struct check *check, struct readings *shared)
{
	uint64_t expected = check->expected, stretch;
	enum judgement judgement;

	printf("%-24s", check->name);
	fflush(stdout);
	stretch = take_unthrottled_readings(check, shared);
	/* A longer loop has more events, but as many of its longer periods. */
	if (check->perf != perf_samples)
		expected *= stretch;
	judgement = judge(shared, expected, check->tolerance);

	print_figure(shared->perfmon.taken, shared->perfmon.value);
	print_figure(shared->perf.taken, shared->perf.value);
	print_figure(expected, expected);
	printf(" %6.1f%%  %s\n", 100 * check->tolerance, judgements[judgement]);
	if (stretch > 1)
		printf("    the period is %llu, to suit perf's rate limit\n",
		       (unsigned long long)check->event->period * stretch);
	print_remarks(shared);
	return judgement;
}

static enum verdict summarise(const unsigned int *tally)
{
	printf("\n%u ok, %u failed, %u off in both, %u unchecked\n", tally[AGREES], tally[FAILED],
	       tally[BOTH_OFF], tally[UNCHECKED]);
	if (tally[BOTH_OFF])
		printf("Where both are off, suspect the CPU, its hypervisor or perf's driver.\n");
	if (tally[FAILED])
		printf("Please put all of this in a bug report, with the end of the kernel's log.\n");
	if (tally[FAILED] || tally[BOTH_OFF])
		return CAUSE_FOUND;
	return tally[UNCHECKED] ? CANNOT_TELL : NO_CAUSE_FOUND;
}

enum verdict selftest(void)
{
	struct readings *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned int tally[FAILED + 1] = { 0 };
	const struct pfg_pmu *pmu;
	struct pfg_error error;

	if (shared == MAP_FAILED)
		err(CANNOT_TELL, "cannot map memory");
	/* If it was inherited as ignored, waitpid() would fail. */
	signal(SIGCHLD, SIG_DFL);
	describe_machine();
	pmu = pfg_pmu(&error);
	if (!pmu || pfg_try_thread_context(&error)) {
		printf("\nNothing was tested: %s\n", error.text);
		return CANNOT_TELL;
	}
	printf("\n%-24s %10s %10s %10s %7s\n", "check", "perfmon", "perf_event", "expected",
	       "within");
	for (size_t i = 0; i < sizeof(checks) / sizeof(*checks); i++) {
		const bool is_possible = pmu->pmds || checks[i].event->is_software;

		tally[is_possible ? run_check(&checks[i], shared) : UNCHECKED]++;
	}
	if (!pmu->pmds)
		printf("\nThe other checks need hardware counters: %s\n", pfg_why_no_counters(pmu));
	report_costs(pmu->pmds, shared);
	return summarise(tally);
}
