// SPDX-License-Identifier: MIT
/* Opens a counter on every box that an event stands for, and sums them by socket. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "socket_counter.h"
#include "verdict.h"

#define MAX_SOCKETS 256

struct pfg_sockets {
	pid_t owner;
	size_t nr_events;
	struct socket_counter *counters;
	size_t nr_counters;
	int ids[MAX_SOCKETS]; /* rising */
	size_t nr_sockets;
};

static bool has_socket(const struct pfg_sockets *sockets, int id)
{
	for (size_t i = 0; i < sockets->nr_sockets; i++) {
		if (sockets->ids[i] == id)
			return true;
	}
	return false;
}

static int add_socket(struct pfg_sockets *sockets, int id, struct pfg_error *error)
{
	size_t place = sockets->nr_sockets;

	if (has_socket(sockets, id))
		return 0;
	if (place == MAX_SOCKETS)
		return pfg_fail(error, E2BIG, "there are more than %d sockets", MAX_SOCKETS);
	for (; place && sockets->ids[place - 1] > id; place--)
		sockets->ids[place] = sockets->ids[place - 1];
	sockets->ids[place] = id;
	sockets->nr_sockets++;
	return 0;
}

static int find_socket(unsigned int cpu, int *id, struct pfg_error *error)
{
	if (cpu < MAX_CPUS && pfg_socket_of_cpu(cpu, id))
		return 0;
	if (cpu < MAX_CPUS && errno != ENOENT)
		return pfg_fail_errno(error, "cannot find a CPU's socket");
	return pfg_fail(error, ENODEV, "CPU %u is offline or does not exist", cpu);
}

/* What pfg_sockets_open() was asked for */
struct wish {
	const struct pfg_socket_event *events;
	bool all_sockets;
	const unsigned int *nearest_to; /* or NULL */
};

static int add_counter(struct pfg_sockets *sockets, const struct wish *wish, size_t event,
		       const char *box, unsigned int cpu, struct pfg_error *error)
{
	struct socket_counter *counter;
	int id, result = find_socket(cpu, &id, error);

	if (!result && wish->all_sockets)
		result = add_socket(sockets, id, error);
	if (result || !has_socket(sockets, id))
		return result;
	counter = reallocarray(sockets->counters, sockets->nr_counters + 1, sizeof(*counter));
	if (!counter)
		return pfg_fail(error, ENOMEM, "no memory for a socket's counter");
	sockets->counters = counter;
	counter += sockets->nr_counters++;
	*counter = (struct socket_counter){
		.cpu = cpu, .event = event, .socket = id, .fd = -1, .wrap_timer = -1
	};
	stpcpy(counter->box, box);
	return pfg_socket_counter_open(counter, &wish->events[event], error);
}

static int add_box(struct pfg_sockets *sockets, const struct wish *wish, size_t event,
		   const char *box, struct pfg_error *error)
{
	struct cpu_mask cpus;
	int result = 0;

	if (!pfg_box_cpus(box, &cpus))
		return pfg_fail_errno(error, box);
	if (wish->nearest_to)
		pfg_keep_nearest_cpu(&cpus, *wish->nearest_to);
	for (unsigned int cpu = 0; !result && cpu < MAX_CPUS; cpu++) {
		if (mask_has(&cpus, cpu))
			result = add_counter(sockets, wish, event, box, cpu, error);
	}
	return result;
}

static int add_event(struct pfg_sockets *sockets, const struct wish *wish, size_t event,
		     struct pfg_error *error)
{
	const size_t before = sockets->nr_counters;
	struct listing boxes;
	int result = 0;

	errno = 0;
	boxes = pfg_list_boxes(wish->events[event].pmu);
	if (!boxes.count && errno)
		result = pfg_fail_errno(error, wish->events[event].pmu);
	for (int i = 0; !result && i < boxes.count; i++)
		result = add_box(sockets, wish, event, boxes.files[i]->d_name, error);
	pfg_listing_free(&boxes);
	if (!result && sockets->nr_counters == before)
		return pfg_fail(error, ENODEV, "%s: none of the chosen sockets has the PMU %s",
				wish->events[event].name, wish->events[event].pmu);
	return result;
}

/* AMD numbers its memory controllers across the sockets, and a sum of none would pass for 0. */
static int check_every_socket_has(const struct pfg_sockets *sockets, const struct wish *wish,
				  size_t event, struct pfg_error *error)
{
	const struct socket_counter *const end = sockets->counters + sockets->nr_counters;

	for (const int *id = sockets->ids; id < sockets->ids + sockets->nr_sockets; id++) {
		const struct socket_counter *counter = sockets->counters;

		while (counter < end && (counter->socket != *id || counter->event != event))
			counter++;
		if (counter == end)
			return pfg_fail(
				error, ENODEV,
				"%s: socket %d has no PMU %s; choose the CPUs of one that has",
				wish->events[event].name, *id, wish->events[event].pmu);
	}
	return 0;
}

struct pfg_sockets *pfg_sockets_open(const struct pfg_socket_event *events, size_t nr_events,
				     const unsigned int *cpus, size_t nr_cpus, unsigned int flags,
				     struct pfg_error *error)
{
	const struct wish wish = { events, !nr_cpus, flags & PFG_SOCKETS_NEAREST ? cpus : NULL };
	struct pfg_sockets *const sockets = calloc(1, sizeof(*sockets));
	int id, result = 0;

	if (!sockets) {
		pfg_fail_errno(error, "cannot open the sockets' counters");
		return NULL;
	}
	sockets->owner = getpid();
	sockets->nr_events = nr_events;
	if (!nr_events)
		result = pfg_fail(error, EINVAL, "no event was given");
	else if (flags & ~PFG_SOCKETS_NEAREST)
		result = pfg_fail(error, EINVAL, "unknown flags 0x%llx", (unsigned long long)flags);
	else if (flags & PFG_SOCKETS_NEAREST && nr_cpus != 1)
		result = pfg_fail(error, EINVAL, "PFG_SOCKETS_NEAREST takes one CPU");
	for (size_t i = 0; !result && i < nr_cpus; i++) {
		result = find_socket(cpus[i], &id, error);
		if (!result)
			result = add_socket(sockets, id, error);
	}
	for (size_t event = 0; !result && event < nr_events; event++)
		result = add_event(sockets, &wish, event, error);
	for (size_t event = 0; !result && event < nr_events; event++)
		result = check_every_socket_has(sockets, &wish, event, error);
	if (!result)
		return sockets;
	if (result == -EMFILE)
		pfg_append(error, " (each box of each socket takes a descriptor; raise ulimit -n)");
	pfg_sockets_close(sockets);
	errno = -result;
	return NULL;
}

void pfg_sockets_close(struct pfg_sockets *sockets)
{
	if (!sockets)
		return;
	for (size_t i = 0; i < sockets->nr_counters; i++)
		pfg_socket_counter_close(&sockets->counters[i], sockets->owner != getpid());
	free(sockets->counters);
	free(sockets);
}

size_t pfg_sockets_count(const struct pfg_sockets *sockets)
{
	return sockets->nr_sockets;
}

int pfg_sockets_id(const struct pfg_sockets *sockets, size_t index)
{
	return index < sockets->nr_sockets ? sockets->ids[index] : -1;
}

static int refresh(struct pfg_sockets *sockets, struct pfg_error *error)
{
	const bool in_child = sockets->owner != getpid();
	int result = 0;

	for (size_t i = 0; !result && i < sockets->nr_counters; i++)
		result = pfg_socket_counter_read(&sockets->counters[i], in_child, error);
	return result;
}

static int switch_all(struct pfg_sockets *sockets, bool on, struct pfg_error *error)
{
	int result = 0;

	if (sockets->owner != getpid())
		return pfg_fail(error, EPERM, "a forked child cannot start or stop these counters");
	for (size_t i = 0; !result && i < sockets->nr_counters; i++)
		result = on ? pfg_socket_counter_start(&sockets->counters[i], error) :
			      pfg_socket_counter_stop(&sockets->counters[i], error);
	return result;
}

int pfg_sockets_start(struct pfg_sockets *sockets, struct pfg_error *error)
{
	return switch_all(sockets, true, error);
}

int pfg_sockets_stop(struct pfg_sockets *sockets, struct pfg_error *error)
{
	return switch_all(sockets, false, error);
}

int pfg_sockets_reset(struct pfg_sockets *sockets, struct pfg_error *error)
{
	const int result = refresh(sockets, error);

	for (size_t i = 0; !result && i < sockets->nr_counters; i++) {
		struct socket_counter *const counter = &sockets->counters[i];

		counter->at_reset = counter->at_gain = counter->latest;
	}
	return result;
}

static struct pfg_value sum(const struct pfg_sockets *sockets, int id, size_t event, bool gain)
{
	struct pfg_sum total = { 0 };

	for (size_t i = 0; i < sockets->nr_counters; i++) {
		const struct socket_counter *const counter = &sockets->counters[i];
		struct pfg_value part = counter->latest;

		if (counter->socket != id || counter->event != event)
			continue;
		pfg_value_since(&part, gain ? &counter->at_gain : &counter->at_reset);
		pfg_sum_add(&total, &part);
	}
	return pfg_sum_value(&total);
}

int pfg_sockets_read(struct pfg_sockets *sockets, struct pfg_value *values, struct pfg_value *gains,
		     struct pfg_error *error)
{
	const int result = refresh(sockets, error);

	if (result)
		return result;
	for (size_t i = 0; i < sockets->nr_sockets * sockets->nr_events; i++) {
		const int id = sockets->ids[i / sockets->nr_events];

		values[i] = sum(sockets, id, i % sockets->nr_events, false);
		if (gains)
			gains[i] = sum(sockets, id, i % sockets->nr_events, true);
	}
	for (size_t i = 0; gains && i < sockets->nr_counters; i++)
		sockets->counters[i].at_gain = sockets->counters[i].latest;
	return 0;
}
