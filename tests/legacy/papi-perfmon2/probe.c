// SPDX-License-Identifier: MIT
/*
 * Takes PAPI through the steps on the command line, and prints what it reports for a known loop.
 *
 *   add EVENT, remove EVENT, overflow EVENT THRESHOLD, profil EVENT THRESHOLD
 *   rounds N set the length of the loop
 *   share    let the events that follow take turns on the counters
 *   reset    from now on, reset the running event set before the loop
 *   renew    destroy the event set and create another
 *   count    run the loop; print each event's count, less that of a loop of one round
 *   sample   run the loop; print each event's samples, those of no event, and the vectors
 *   buckets  run the loop; print the sum of the buckets that profil filled
 */
#include <err.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EVENTS 32
#define MAX_VECTORS 8
#define TURN_NS 1000000
#define LOOP_BYTES 64
#define TWO_BYTES_PER_BUCKET 65536

struct vector_count {
	long long vector;
	long count;
};

/* Two instructions, two cycles and one branch each. */
static unsigned long loop_rounds = 5025000;
static bool resets;
static int event_set = PAPI_NULL;
static unsigned short buckets[LOOP_BYTES / 2];
static struct {
	long samples[MAX_EVENTS];
	long unclaimed;
	struct vector_count vectors[MAX_VECTORS];
} seen;

#define CHECK(call) check(call, #call)

static int check(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, PAPI_strerror(result));
	return result;
}

static void __attribute__((noipa)) loop(unsigned long rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

static void count_vector(long long vector)
{
	for (int i = 0; i < MAX_VECTORS; i++) {
		if (seen.vectors[i].count && seen.vectors[i].vector != vector)
			continue;
		seen.vectors[i].vector = vector;
		seen.vectors[i].count++;
		return;
	}
	abort();
}

static void on_overflow(int set, void *address, long long vector, void *context)
{
	int indexes[MAX_EVENTS];
	int count = MAX_EVENTS;

	(void)address;
	(void)context;
	count_vector(vector);
	CHECK(PAPI_get_overflow_event_index(set, vector, indexes, &count));
	seen.unclaimed += !count;
	for (int i = 0; i < count; i++)
		seen.samples[indexes[i]]++;
}

static void __attribute__((noipa)) measure(unsigned long rounds, long long *counts)
{
	CHECK(PAPI_start(event_set));
	if (resets)
		CHECK(PAPI_reset(event_set));
	loop(rounds);
	CHECK(PAPI_stop(event_set, counts));
}

static void print_counts(void)
{
	long long overhead[MAX_EVENTS], counts[MAX_EVENTS];

	/* The first run also resolves symbols. */
	measure(1, overhead);
	measure(1, overhead);
	measure(1 + loop_rounds, counts);
	printf("counts");
	for (int i = 0; i < PAPI_num_events(event_set); i++)
		printf(" %lld", counts[i] - overhead[i]);
	printf("\n");
}

static int by_vector(const void *left, const void *right)
{
	const struct vector_count *a = left, *b = right;

	return (a->vector > b->vector) - (a->vector < b->vector);
}

static void print_samples(void)
{
	long long counts[MAX_EVENTS];

	memset(&seen, 0, sizeof(seen));
	measure(loop_rounds, counts);
	printf("samples");
	for (int i = 0; i < PAPI_num_events(event_set); i++)
		printf(" %ld", seen.samples[i]);
	printf(", unclaimed %ld, vectors", seen.unclaimed);
	qsort(seen.vectors, MAX_VECTORS, sizeof(seen.vectors[0]), by_vector);
	for (int i = 0; i < MAX_VECTORS; i++)
		if (seen.vectors[i].count)
			printf(" %#llx:%ld", seen.vectors[i].vector, seen.vectors[i].count);
	printf("\n");
}

static void print_buckets(void)
{
	long long counts[MAX_EVENTS];
	long sum = 0;

	memset(buckets, 0, sizeof(buckets));
	measure(loop_rounds, counts);
	for (int i = 0; i < LOOP_BYTES / 2; i++)
		sum += buckets[i];
	printf("buckets %ld\n", sum);
}

static void multiplex(void)
{
	PAPI_option_t option = { .multiplex = { .eventset = event_set, .ns = TURN_NS } };

	CHECK(PAPI_multiplex_init());
	CHECK(PAPI_assign_eventset_component(event_set, 0));
	CHECK(PAPI_set_opt(PAPI_MULTIPLEX, &option));
}

static const char *next_word(char ***words)
{
	if (!**words)
		errx(2, "the last step lacks an argument");
	return *(*words)++;
}

static int next_event(char ***words)
{
	const char *name = next_word(words);
	int code;

	check(PAPI_event_name_to_code(name, &code), name);
	return code;
}

static void take_step(char ***words)
{
	const char *step = next_word(words);

	if (!strcmp(step, "add")) {
		if (PAPI_num_events(event_set) == MAX_EVENTS)
			errx(2, "more than %d events", MAX_EVENTS);
		CHECK(PAPI_add_event(event_set, next_event(words)));
	} else if (!strcmp(step, "remove")) {
		CHECK(PAPI_remove_event(event_set, next_event(words)));
	} else if (!strcmp(step, "overflow")) {
		const int event = next_event(words);

		CHECK(PAPI_overflow(event_set, event, atoi(next_word(words)), 0, on_overflow));
	} else if (!strcmp(step, "profil")) {
		const int event = next_event(words);

		CHECK(PAPI_profil(buckets, sizeof(buckets), (vptr_t)loop, TWO_BYTES_PER_BUCKET,
				  event_set, event, atoi(next_word(words)), PAPI_PROFIL_POSIX));
	} else if (!strcmp(step, "rounds")) {
		loop_rounds = strtoul(next_word(words), NULL, 10);
	} else if (!strcmp(step, "share")) {
		multiplex();
	} else if (!strcmp(step, "renew")) {
		CHECK(PAPI_cleanup_eventset(event_set));
		CHECK(PAPI_destroy_eventset(&event_set));
		CHECK(PAPI_create_eventset(&event_set));
	} else if (!strcmp(step, "reset")) {
		resets = true;
	} else if (!strcmp(step, "count")) {
		print_counts();
	} else if (!strcmp(step, "sample")) {
		print_samples();
	} else if (!strcmp(step, "buckets")) {
		print_buckets();
	} else {
		errx(2, "unknown step '%s'", step);
	}
}

int main(int argc, char **argv)
{
	char **words = argv + 1;

	if (argc < 2)
		errx(2, "usage: papi_probe STEP...");
	CHECK(PAPI_library_init(PAPI_VER_CURRENT));
	CHECK(PAPI_create_eventset(&event_set));
	while (*words)
		take_step(&words);
	return 0;
}
