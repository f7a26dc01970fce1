// SPDX-License-Identifier: MIT
/* Runs random PAPI programs with our library and with Debian's, with a line of TAP for each. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "judge.h"

#define USAGE "usage: papi [--show | --shrink] FIRST-SEED [LAST-SEED]"

/* If Debian's gets fewer counts right, then it is broken here, and would excuse any refusal. */
#define LEAST_PEER_PERCENT 33
#define COUNTS_TO_JUDGE_PEER 500

static struct trial trial;

/* Drops ever shorter stretches of steps, for as long as the same kind of fault stays. */
static void shrink(struct program *program, enum fault fault)
{
	static struct program shorter;

	for (int count = program->length / 2; count > 0; count /= 2) {
		for (int first = program->length - count; first >= 0; first -= count) {
			copy_without(&shorter, program, first, count);
			if (shorter.length >= program->length)
				continue;
			run_trial(&trial, &shorter);
			if (judge(&trial, OURS) == fault)
				*program = shorter;
		}
	}
	run_trial(&trial, program);
}

static unsigned long parse_seed(const char *text)
{
	char *end;
	const unsigned long seed = strtoul(text, &end, 10);

	if (*end || end == text || seed > INT_MAX)
		errx(EXIT_FAILURE, "'%s' is not a seed; " USAGE, text);
	return seed;
}

static void print_faults(const char *name, const int faults[NR_FAULTS])
{
	printf("# %s: %d programs right", name, faults[NO_FAULT]);
	for (int i = NO_FAULT + 1; i < NR_FAULTS; i++)
		if (faults[i])
			printf("; %s in %d", fault_names[i], faults[i]);
	putchar('\n');
}

static void print_figures(const struct figures *figures)
{
	printf("# %ld steps, of which %ld were refused\n", figures->steps, figures->refusals);
	printf("# %ld counts: %ld known to 1%%, and %ld estimates, %ld with bounds\n",
	       figures->counts, figures->counts_within_1_percent, figures->estimates,
	       figures->estimates_bounded);
	printf("# %ld totals of overflows: %ld known exactly\n", figures->call_totals,
	       figures->call_totals_exact);
}

static bool try_seeds(unsigned long first, unsigned long last, bool shows, bool shrinks)
{
	static struct program program;
	int faults[2][NR_FAULTS] = { 0 }, count = 0;
	struct figures figures = { 0 };
	bool peer_works;

	for (unsigned long seed = first; seed <= last; seed++) {
		enum fault fault;

		generate(&program, seed);
		run_trial(&trial, &program);
		fault = judge(&trial, OURS);
		faults[OURS][fault]++;
		faults[DEBIANS][judge(&trial, DEBIANS)]++;
		add_figures(&figures, &trial);

		printf("%sok %d - seed %lu: %s\n", fault ? "not " : "", ++count, seed,
		       fault_names[fault]);
		if (fault && shrinks)
			shrink(&program, fault);
		if (fault || shows)
			print_trial(&trial);
		if (fault)
			printf("# shortened: tests/papi/differential/again %s papi --shrink %lu\n",
			       this_machine()->model, seed);
		fflush(stdout);
	}
	print_figures(&figures);
	print_faults("ours", faults[OURS]);
	print_faults("Debian's", faults[DEBIANS]);

	peer_works = figures.counts_right_by_peer * 100 >= figures.counts * LEAST_PEER_PERCENT;
	if (figures.counts < COUNTS_TO_JUDGE_PEER)
		peer_works = true;
	else
		printf("%sok %d - Debian's gives %ld of these counts right\n",
		       peer_works ? "" : "not ", ++count, figures.counts_right_by_peer);
	printf("1..%d\n", count);
	return peer_works && faults[OURS][NO_FAULT] == (int)(last - first + 1);
}

int main(int argc, char **argv)
{
	const bool shows = argc > 1 && !strcmp(argv[1], "--show");
	const bool shrinks = argc > 1 && !strcmp(argv[1], "--shrink");
	const int first = 1 + (shows || shrinks);

	if (argc == 2)
		obey_launcher(argv[1]);
	if (argc <= first || argc > first + 2)
		errx(EXIT_FAILURE, USAGE);
	if (!geteuid())
		errx(EXIT_FAILURE, "the known counts are for a user who cannot count the kernel");
	return !try_seeds(parse_seed(argv[first]), parse_seed(argv[argc - 1]), shows, shrinks);
}
