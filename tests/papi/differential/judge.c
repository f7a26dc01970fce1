// SPDX-License-Identifier: MIT
/* Comparing what a library gave with what is known. */
#include <limits.h>
#include <string.h>

#include "judge.h"

const char *const fault_names[NR_FAULTS] = {
	[NO_FAULT] = "right",
	[COUNT_LOW] = "a count is low",
	[COUNT_HIGH] = "a count is high",
	[CALLS_FEW] = "too few overflows",
	[CALLS_MANY] = "too many overflows",
	[WRONG_ADDRESSES] = "overflows at wrong addresses",
	[REFUSAL] = "a call is refused",
	[LEAK] = "descriptors stay open",
	[ACCIDENT] = "the program does not finish",
	[NO_WARNING] = "a warning is missing",
	[FALSE_WARNING] = "a needless warning",
};

void run_trial(struct trial *trial, struct program *program)
{
	static struct model model;

	model_init(&model);
	for (int i = 0; i < program->length; i++)
		model_apply(&model, &program->steps[i], &trial->expected[i]);
	trial->runs[OURS] = launch(program, OURS);
	trial->runs[DEBIANS] = launch(program, DEBIANS);
}

static bool succeeded(const struct outcome *outcome)
{
	return outcome->state == ENDED && !outcome->error;
}

static enum fault judge_event(const struct expectation *expected, const struct outcome *outcome,
			      int position)
{
	const struct expected_event *event = &expected->events[position];
	const long long value = outcome->values[position];
	const long long calls = outcome->samples.calls[event->event];

	if (value < event->value.low || value > event->value.high)
		return value < event->value.low ? COUNT_LOW : COUNT_HIGH;
	if (calls < event->calls.low || calls > event->calls.high)
		return calls < event->calls.low ? CALLS_FEW : CALLS_MANY;
	if ((long long)outcome->samples.in_loop[event->event] < event->in_loop)
		return WRONG_ADDRESSES;
	return NO_FAULT;
}

static enum fault judge_values(const struct expectation *expected, const struct outcome *outcome)
{
	enum fault fault = NO_FAULT;

	for (int i = 0; !fault && i < expected->nr_events; i++)
		fault = judge_event(expected, outcome, i);
	return fault;
}

/*
 * Debian's accepts more events than fit, and gives zeros.  It accepts overflows with inheritance,
 * and does only the one or the other.  Values that would be right even so prove nothing.
 */
static bool proves_all(const struct expectation *expected, const struct outcome *outcome)
{
	bool has_work = false;

	for (int i = 0; i < expected->nr_events; i++)
		has_work |= expected->events[i].value.low > 0;
	if (!has_work || !expected->samples)
		return has_work;
	for (int i = 0; i < MAX_EVENTS; i++)
		if (outcome->samples.calls[i])
			return !expected->inherits_in_vain;
	return false;
}

/* Whether Debian's goes on from this step to the set's next values, and gives them right. */
static bool peer_does_it_right(const struct trial *trial, int refused)
{
	const struct run *peer = trial->runs[DEBIANS];

	for (int i = refused; i < peer->program.length; i++) {
		const struct expectation *expected = &trial->expected[i];
		const struct step *step = &peer->program.steps[i];

		if (expected->identity != trial->expected[refused].identity)
			continue;
		/* What it does with a changed set proves nothing about the one that was refused. */
		if (!succeeded(&peer->outcomes[i]) || step->op == OP_REMOVE)
			return false;
		if (step->op == OP_STOP || step->op == OP_REGIONS)
			return !judge_values(expected, &peer->outcomes[i]) &&
			       proves_all(expected, &peer->outcomes[i]);
	}
	return false;
}

static enum fault judge_step(const struct trial *trial, enum library library, int number)
{
	const struct expectation *expected = &trial->expected[number];
	const struct outcome *outcome = &trial->runs[library]->outcomes[number];

	if (outcome->state != ENDED)
		return NO_FAULT;
	if (outcome->error && !expected->may_refuse)
		return REFUSAL;
	if (outcome->error)
		return library == OURS && peer_does_it_right(trial, number) ? REFUSAL : NO_FAULT;
	if (expected->closes_all && outcome->open_files)
		return LEAK;
	return judge_values(expected, outcome);
}

static enum fault judge_warnings(const struct trial *trial)
{
	const struct run *run = trial->runs[OURS];
	bool may_warn = false, must_warn = false;

	for (int i = 0; i < run->program.length; i++) {
		may_warn |= trial->expected[i].may_warn;
		must_warn |= trial->expected[i].must_warn && succeeded(&run->outcomes[i]);
	}
	if (must_warn)
		return strstr(run->errors, "PAPI Warning") ? NO_FAULT : NO_WARNING;
	return run->errors[0] && !may_warn ? FALSE_WARNING : NO_FAULT;
}

enum fault judge(const struct trial *trial, enum library library)
{
	const struct run *run = trial->runs[library];

	for (int i = 0; i < run->program.length; i++) {
		const enum fault fault = judge_step(trial, library, i);

		if (fault)
			return fault;
	}
	if (run->accident[0] || run->nr_ended != run->program.length)
		return ACCIDENT;
	return library == OURS ? judge_warnings(trial) : NO_FAULT;
}

static const char *const library_names[] = { [OURS] = "ours", [DEBIANS] = "Debian's" };

static void print_range(struct range range)
{
	printf("%lld", range.low);
	if (range.high == LLONG_MAX)
		printf(" or more");
	else if (range.high != range.low)
		printf("..%lld", range.high);
}

static void print_event(const struct trial *trial, int number, int position)
{
	const struct expected_event *event = &trial->expected[number].events[position];

	printf("#         %s: known ", event_at(event->event)->name);
	print_range(event->value);
	if (event->calls.high) {
		printf(" with ");
		print_range(event->calls);
		printf(" overflows");
	}
	for (enum library library = OURS; library <= DEBIANS; library++) {
		const struct outcome *outcome = &trial->runs[library]->outcomes[number];
		const unsigned long long calls = outcome->samples.calls[event->event];

		if (!succeeded(outcome))
			continue;
		printf("; %s %lld", library_names[library], outcome->values[position]);
		if (calls || event->calls.high)
			printf(" with %llu", calls);
		if (judge_event(&trial->expected[number], outcome, position))
			printf(" (wrong)");
	}
	putchar('\n');
}

static void print_outcomes(const struct trial *trial, int number)
{
	const enum fault fault = judge_step(trial, OURS, number);

	printf("# %3d ", number);
	print_step(stdout, &trial->runs[OURS]->program.steps[number]);
	for (enum library library = OURS; library <= DEBIANS; library++) {
		const struct outcome *outcome = &trial->runs[library]->outcomes[number];

		if (outcome->state == BEGUN)
			printf("; %s ends here", library_names[library]);
		else if (outcome->error)
			printf("; %s gives error %d", library_names[library], outcome->error);
		else if (outcome->open_files)
			printf("; %s leaves %d files open", library_names[library],
			       outcome->open_files);
	}
	if (fault)
		printf("   <== %s", fault_names[fault]);
	putchar('\n');
	for (int i = 0; i < trial->expected[number].nr_events; i++)
		print_event(trial, number, i);
}

static void print_ending(const struct run *run, const char *name)
{
	if (run->accident[0])
		printf("# %s: %s\n", name, run->accident);
	for (const char *line = run->errors; *line; line += strspn(line, "\n")) {
		const int length = strcspn(line, "\n");

		printf("# %s said: %.*s\n", name, length, line);
		line += length;
	}
}

void print_trial(const struct trial *trial)
{
	printf("#     task 0: PAPI_library_init%s\n",
	       trial->runs[OURS]->program.is_fresh ? "" : ", in its parent before the fork");
	for (int i = 0; i < trial->runs[OURS]->program.length; i++)
		print_outcomes(trial, i);
	for (enum library library = OURS; library <= DEBIANS; library++)
		print_ending(trial->runs[library], library_names[library]);
}

void add_figures(struct figures *figures, const struct trial *trial)
{
	const struct run *run = trial->runs[OURS];

	for (int i = 0; i < run->program.length; i++) {
		const struct expectation *expected = &trial->expected[i];
		const struct outcome *peer = &trial->runs[DEBIANS]->outcomes[i];

		figures->steps += run->outcomes[i].state == ENDED;
		figures->refusals += run->outcomes[i].error != 0;
		for (int j = 0; succeeded(&run->outcomes[i]) && j < expected->nr_events; j++) {
			const struct range value = expected->events[j].value;
			const struct range calls = expected->events[j].calls;

			figures->counts++;
			figures->counts_right_by_peer += succeeded(peer) &&
							 !judge_event(expected, peer, j);
			figures->counts_within_1_percent += value.high - value.low <=
							    value.low / 100;
			figures->estimates += expected->estimates;
			figures->estimates_bounded += expected->estimates && value.high < LLONG_MAX;
			figures->call_totals += calls.high > 0;
			figures->call_totals_exact += calls.high > 0 && calls.high == calls.low;
		}
	}
}
