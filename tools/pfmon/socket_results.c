// SPDX-License-Identifier: MIT
#include "socket_results.h"

#include <string.h>

#include "results.h"

#define NS_PER_US 1000

static size_t reading_size(const struct results *results)
{
	return sizeof(struct reading) + results->nr_socket_events * sizeof(struct amount);
}

struct reading *readings_add(struct readings *readings, const struct results *results)
{
	return *APPEND(readings->all, readings->count) = allocate(1, reading_size(results));
}

void readings_free(struct readings *readings)
{
	for (size_t i = 0; i < readings->count; i++)
		free(readings->all[i]);
	free(readings->all);
	*readings = (struct readings){};
}

struct window {
	const char *machine;
	const struct reading *reading;
	uint64_t begin_us, end_us;
};

static int compare_places(const struct window *a, const struct window *b)
{
	return a->machine != b->machine ? strcmp(a->machine, b->machine) :
					  ORDER(a->reading->socket, b->reading->socket);
}

static int compare_windows(const void *left, const void *right)
{
	const struct window *const a = left, *const b = right;

	if (compare_places(a, b))
		return compare_places(a, b);
	return a->begin_us != b->begin_us ? ORDER(a->begin_us, b->begin_us) :
					    ORDER(a->reading->run, b->reading->run);
}

static void stretch(const struct results *results, struct reading *reading, uint64_t own_us,
		    uint64_t whole_us)
{
	if (!own_us || own_us == whole_us)
		return;
	reading->span_ns = scale_count(reading->span_ns, own_us, whole_us);
	for (size_t i = 0; i < results->nr_socket_events; i++) {
		struct amount *const amount = &reading->amounts[i];

		amount->value *= (double)whole_us / own_us;
		amount->count.enabled_ns = scale_count(amount->count.enabled_ns, own_us, whole_us);
		count_judge(&amount->count);
	}
}

/* A run without a boot id is taken to be on the machine that has its host's name. */
static const char *machine_of(const struct run *run, const struct table *runs_by_host)
{
	const struct slot *const named = table_find(runs_by_host, (uintptr_t)run->host, 0);

	if (!run->boot_id && named)
		run = named->pointer;
	return run->boot_id ? run->boot_id : run->host;
}

struct readings readings_distinct(const struct results *results)
{
	const size_t count = results->sockets.count;
	struct window *const windows = allocate(count, sizeof(*windows));
	struct readings distinct = {};
	struct table runs_by_host = {};

	for (size_t i = 0; i < count; i++) {
		struct run *const run = &results->runs[results->sockets.all[i]->run];

		if (run->boot_id)
			table_get(&runs_by_host, (uintptr_t)run->host, 0)->pointer = run;
	}
	for (size_t i = 0; i < count; i++) {
		const struct reading *const reading = results->sockets.all[i];

		windows[i] =
			(struct window){ machine_of(&results->runs[reading->run], &runs_by_host),
					 reading, reading->began_us,
					 reading->began_us + reading->span_ns / NS_PER_US };
	}
	table_free(&runs_by_host);
	sort(windows, count, sizeof(*windows), compare_windows);
	for (size_t i = 0; i < count;) {
		const struct window *const first = &windows[i], *longest = first;
		struct reading *const copy = readings_add(&distinct, results);
		uint64_t end_us = first->end_us;

		while (++i < count && !compare_places(first, &windows[i]) &&
		       windows[i].begin_us < end_us) {
			if (windows[i].reading->span_ns > longest->reading->span_ns)
				longest = &windows[i];
			if (windows[i].end_us > end_us)
				end_us = windows[i].end_us;
		}
		memcpy(copy, longest->reading, reading_size(results));
		copy->machine = first->machine;
		copy->began_us = first->begin_us;
		stretch(results, copy, longest->end_us - longest->begin_us,
			end_us - first->begin_us);
	}
	free(windows);
	return distinct;
}

static uint64_t longest_watch(const struct readings *distinct)
{
	uint64_t longest = 0, sum = 0;

	for (size_t i = 0; i < distinct->count; i++) {
		const struct reading *const reading = distinct->all[i];

		if (i && (reading->machine != distinct->all[i - 1]->machine ||
			  reading->socket != distinct->all[i - 1]->socket))
			sum = 0;
		sum = add_counts(sum, reading->span_ns);
		longest = sum > longest ? sum : longest;
	}
	return longest;
}

struct reading *readings_total(const struct results *results, const struct readings *distinct)
{
	struct reading *const total = allocate(1, reading_size(results));

	total->run = total->socket = NONE;
	total->span_ns = longest_watch(distinct);
	for (size_t event = 0; event < results->nr_socket_events; event++) {
		struct amount *const sum = &total->amounts[event];
		size_t never_ran = 0;

		for (size_t i = 0; i < distinct->count; i++) {
			const struct amount *const amount = &distinct->all[i]->amounts[event];

			sum->value += amount->value;
			count_add(&sum->count, &amount->count);
			never_ran += count_never_ran(&amount->count);
		}
		if (never_ran && never_ran < distinct->count)
			count_add(&sum->count, &(struct count){ .causes = CAUSE_UNMEASURED });
	}
	return total;
}
