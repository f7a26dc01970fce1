// SPDX-License-Identifier: MIT
#include "measure/sockets.h"

#include <string.h>
#include <time.h>

static void encode(struct pfg_socket_event *event, const struct socket_request *request,
		   const struct options *options, struct results *results)
{
	struct pfg_error error;

	if (pfg_socket_event_find(request->name, event, &error))
		die("%s", error.text);
	/* Energy never waits for a turn. */
	if (request->grouped && strcmp(event->pmu, "power") != 0)
		die("%s takes its turns alone, and cannot be in a group; leave out the braces",
		    request->name);
	*APPEND(results->socket_events, results->nr_socket_events) =
		(struct socket_event){ request->name, intern(event->unit), event->scale };
	if (options->verbose)
		say("%s is config %#jx of %s", request->name, (uintmax_t)event->config[0],
		    event->pmu);
}

/* The caller frees them.  None stands for all. */
static unsigned int *chosen_cpus(const struct options *options, size_t *count)
{
	unsigned int *cpus = NULL;
	bool chosen[MAX_CPUS];
	struct error error;

	*count = 0;
	if (!options->cpu_list)
		return NULL;
	if (!parse_cpu_list(options->cpu_list, chosen, &error))
		die("--cpu-list: %s", error.text);
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (chosen[cpu])
			*APPEND(cpus, *count) = cpu;
	return cpus;
}

void sockets_open(struct sockets *sockets, const struct options *options, struct results *results)
{
	struct pfg_socket_event *events;
	struct pfg_error error;
	unsigned int *cpus;
	size_t nr_cpus;

	if (!options->nr_socket_events)
		return;
	events = allocate(options->nr_socket_events, sizeof(*events));
	for (size_t i = 0; i < options->nr_socket_events; i++)
		encode(&events[i], &options->socket_events[i], options, results);
	cpus = chosen_cpus(options, &nr_cpus);
	sockets->handle = pfg_sockets_open(events, options->nr_socket_events, cpus, nr_cpus, 0,
					   &error);
	free(cpus);
	free(events);
	if (!sockets->handle)
		die("%s", error.text);
}

void sockets_start(struct sockets *sockets)
{
	struct pfg_error error;
	struct timespec now;

	if (!sockets->handle || sockets->started_ns)
		return;
	if (pfg_sockets_start(sockets->handle, &error))
		die("%s", error.text);
	sockets->started_ns = monotonic_ns();
	clock_gettime(CLOCK_REALTIME, &now);
	sockets->began_us = now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

void sockets_stop(struct sockets *sockets)
{
	struct pfg_error error;

	if (!sockets->started_ns)
		return;
	sockets->stopped_ns = monotonic_ns();
	if (pfg_sockets_stop(sockets->handle, &error))
		die("%s", error.text);
}

static struct amount amount_of(const struct pfg_value *value, const struct socket_event *event)
{
	if (value->causes & PFG_CAUSE_NOT_STARTED)
		return (struct amount){ .count = { .enabled_ns = NEVER_BEGUN_NS,
						   .state = PFG_NEVER_RAN } };
	return (struct amount){ value->count * event->scale,
				count_since(value, &(struct pfg_value){}) };
}

static struct readings take(struct sockets *sockets, const struct results *results, bool gains)
{
	const size_t nr_events = results->nr_socket_events;
	const size_t nr_sockets = pfg_sockets_count(sockets->handle);
	struct pfg_value *const values = allocate(2 * nr_sockets * nr_events, sizeof(*values));
	struct pfg_value *const gained = values + nr_sockets * nr_events;
	const struct pfg_value *value = gains ? gained : values;
	struct readings readings = {};
	struct pfg_error error;

	if (pfg_sockets_read(sockets->handle, values, gained, &error))
		die("%s", error.text);
	for (size_t i = 0; i < nr_sockets; i++) {
		struct reading *const reading = readings_add(&readings, results);

		reading->socket = pfg_sockets_id(sockets->handle, i);
		for (size_t event = 0; event < nr_events; event++)
			reading->amounts[event] = amount_of(value++,
							    &results->socket_events[event]);
	}
	free(values);
	return readings;
}

struct readings sockets_end_interval(struct sockets *sockets, const struct results *results,
				     uint64_t end_ns)
{
	struct readings readings = {};

	if (!sockets->started_ns)
		return readings;
	readings = take(sockets, results, true);
	if (end_ns <= sockets->interval_start_ns)
		end_ns = sockets->interval_start_ns + 1;
	for (size_t i = 0; i < readings.count; i++) {
		readings.all[i]->start_ns = sockets->interval_start_ns;
		readings.all[i]->end_ns = end_ns;
		readings.all[i]->span_ns = end_ns - sockets->interval_start_ns;
	}
	sockets->interval_start_ns = end_ns;
	return readings;
}

void sockets_finish(struct sockets *sockets, struct results *results)
{
	if (!sockets->handle)
		return;
	results->sockets = take(sockets, results, false);
	for (size_t i = 0; i < results->sockets.count; i++) {
		results->sockets.all[i]->began_us = sockets->began_us;
		results->sockets.all[i]->span_ns = sockets->stopped_ns - sockets->started_ns;
	}
	pfg_sockets_close(sockets->handle);
	*sockets = (struct sockets){};
}
