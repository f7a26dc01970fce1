// SPDX-License-Identifier: MIT
/*
 * Samples cycles with the PAPI calls that HPCToolkit's hpcrun makes, and prints a flat profile.
 * Beside each function's samples stand its cycles, counted in a run of their own.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "workload.h"

#define EVENT "PAPI_TOT_CYC"
#define THRESHOLD 100000
#define MAX_SAMPLES 10000

struct function {
	const char *name;
	void (*run)(void);
	long long cycles;
	size_t samples;
};

static struct function functions[] = {
	{ .name = "multiply_matrices", .run = multiply_matrices },
	{ .name = "relax_grid", .run = relax_grid },
	{ .name = "sort_keys", .run = sort_keys },
	{ .name = "sieve_primes", .run = sieve_primes },
};

#define NR_FUNCTIONS (sizeof(functions) / sizeof(functions[0]))

static void *samples[MAX_SAMPLES];
static size_t nr_samples, nr_overflows;
static long long vectors;

#define CHECK(call) check(call, #call)

static void check(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

/* Like hpcrun, take the address from the signal's context, and drop a sample of no event. */
static void on_overflow(int event_set, void *address, long long vector, void *context)
{
	const ucontext_t *interrupted = context;
	int index, nr_events = 1;

	(void)address;
	nr_overflows++;
	vectors |= vector;
	if (PAPI_get_overflow_event_index(event_set, vector, &index, &nr_events) != PAPI_OK)
		return;
	if (nr_events && nr_samples < MAX_SAMPLES)
		samples[nr_samples++] = (void *)interrupted->uc_mcontext.gregs[REG_RIP];
}

static void count_cycles(int event_set)
{
	for (size_t i = 0; i < NR_FUNCTIONS; i++) {
		CHECK(PAPI_start(event_set));
		functions[i].run();
		CHECK(PAPI_stop(event_set, &functions[i].cycles));
	}
}

static void take_samples(int event_set, int event)
{
	long long rest;

	CHECK(PAPI_overflow(event_set, event, THRESHOLD, 0, on_overflow));
	CHECK(PAPI_start(event_set));
	for (size_t i = 0; i < NR_FUNCTIONS; i++)
		functions[i].run();
	CHECK(PAPI_stop(event_set, &rest));
}

/* Returns how many samples fell in none of the functions. */
static size_t attribute_samples(void)
{
	size_t elsewhere = nr_samples;

	for (size_t sample = 0; sample < nr_samples; sample++) {
		Dl_info symbol;

		if (!dladdr(samples[sample], &symbol))
			continue;
		for (size_t i = 0; i < NR_FUNCTIONS; i++) {
			if (symbol.dli_saddr == (void *)functions[i].run) {
				functions[i].samples++;
				elsewhere--;
			}
		}
	}
	return elsewhere;
}

static int most_samples_first(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples);
}

static void print_profile(void)
{
	const size_t elsewhere = attribute_samples();

	qsort(functions, NR_FUNCTIONS, sizeof(functions[0]), most_samples_first);
	printf("%9s %7s %15s  %s\n", "samples", "share", "cycles counted", "function");
	for (size_t i = 0; i < NR_FUNCTIONS; i++)
		printf("%9zu %6.1f%% %15lld  %s\n", functions[i].samples,
		       100.0 * functions[i].samples / nr_samples, functions[i].cycles,
		       functions[i].name);
	if (elsewhere)
		printf("%9zu %6.1f%% %15s  (elsewhere)\n", elsewhere,
		       100.0 * elsewhere / nr_samples, "");
}

int main(void)
{
	int event, event_set = PAPI_NULL;

	CHECK(PAPI_library_init(PAPI_VER_CURRENT));
	CHECK(PAPI_event_name_to_code(EVENT, &event));
	CHECK(PAPI_thread_init(pthread_self));
	CHECK(PAPI_create_eventset(&event_set));
	CHECK(PAPI_add_event(event_set, event));
	count_cycles(event_set);
	take_samples(event_set, event);

	printf("%s every %d, through \"%s\"\n", EVENT, THRESHOLD,
	       PAPI_get_component_info(0)->description);
	printf("%zu overflows with vector %#llx; PAPI named the event in %zu\n\n", nr_overflows,
	       vectors, nr_samples);
	if (!nr_samples || nr_samples != nr_overflows)
		errx(1, "the profile is incomplete; pfdbg --why may give the cause");
	print_profile();
	PAPI_shutdown();
	return 0;
}
