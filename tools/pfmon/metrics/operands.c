// SPDX-License-Identifier: MIT
#include "metrics/operands.h"

#include <string.h>

#include "metrics/choice.h"
#include "metrics/groups.h"

/* Events that are on the counters together.  Metrics share one where that saves a counter. */
struct bundle {
	const char *names[2 * MAX_OPERANDS];
	unsigned int events[2 * MAX_OPERANDS]; /* where they are in the options */
	size_t count;
};

static void add_group(struct options *options, const char *name)
{
	const struct group group = group_load(name);
	struct metric *const metrics = allocate(group.nr_definitions, sizeof(*metrics));
	const size_t count = choose_metrics(&group, options, metrics);
	bool any = false;

	if (options->nr_metrics + count > MAX_METRICS)
		die("--metrics: the limit is %d metrics", MAX_METRICS);
	for (size_t i = 0; i < count; i++) {
		*APPEND(options->metrics, options->nr_metrics) = metrics[i];
		any |= metrics[i].formula != NULL;
	}
	if (!any)
		die("the group %s has no metric for this machine%s%s", group.name,
		    count ? ": " : "'s CPU", count ? metrics[0].lacking : "");
	free(metrics);
	free(group.definitions);
}

static void add_groups(struct options *options)
{
	char *const list = copy_string(options->groups);
	const char *seen[MAX_METRICS + 1];
	size_t count = 0;

	for (char *rest = list; rest;) {
		size_t earlier = 0;

		seen[count] = strsep(&rest, ",");
		while (strcasecmp(seen[earlier], seen[count]) != 0)
			earlier++;
		if (earlier == count)
			add_group(options, seen[count++]);
	}
	free(list);
}

static size_t place_in(const struct bundle *bundle, const char *name)
{
	size_t place = 0;

	while (place < bundle->count && strcasecmp(bundle->names[place], name) != 0)
		place++;
	return place;
}

/* Returns how many of its operands need a counter. */
static size_t add_operands(struct bundle *bundle, const struct formula *formula)
{
	size_t needed = 0;

	for (size_t i = 0; formula && i < formula->nr_operands; i++) {
		if (!takes_a_counter(formula->operands[i]))
			continue;
		needed++;
		if (place_in(bundle, formula->operands[i]) == bundle->count)
			bundle->names[bundle->count++] = formula->operands[i];
	}
	return needed;
}

/* Of those that have some of the operands and room for the rest, the one that grows least. */
static size_t join_bundle(struct bundle *bundles, size_t *count, const struct formula *formula)
{
	size_t best = *count, least = SIZE_MAX;

	for (size_t i = 0; i < *count; i++) {
		struct bundle trial = bundles[i];
		const size_t needed = add_operands(&trial, formula);
		const size_t growth = trial.count - bundles[i].count;

		if (growth < needed && growth < least &&
		    events_fit_together(trial.names, trial.count, NULL)) {
			best = i;
			least = growth;
		}
	}
	if (add_operands(&bundles[best], formula) && best == *count)
		++*count;
	return best;
}

static bool is_alone(const struct options *options, unsigned int event)
{
	for (unsigned int i = 0; i < options->nr_events; i++)
		if (i != event && options->events[i].group == options->events[event].group)
			return false;
	return true;
}

static bool is_plain(const struct event_request *event, const struct options *options,
		     const char *name)
{
	return !strcasecmp(event->name, name) && event->levels == options->levels &&
	       !event->threshold && !event->invert && !event->edge;
}

/* One of the first @nr_given events stands in if it can.  Otherwise it joins the last set. */
static unsigned int request_event(struct options *options, unsigned int nr_given, const char *name)
{
	for (unsigned int i = 0; i < nr_given; i++)
		if (is_plain(&options->events[i], options, name) &&
		    (!takes_a_counter(name) || is_alone(options, i)))
			return i;
	if (options->nr_events == MAX_EVENTS)
		die("--metrics: the limit is %d events", MAX_EVENTS);
	options->events[options->nr_events] = (struct event_request){ .name = name,
								      .group = options->nr_events,
								      .levels = options->levels };
	return options->nr_events++;
}

static void request_bundle(struct options *options, unsigned int nr_given, struct bundle *bundle)
{
	unsigned int first = MAX_EVENTS;

	for (size_t i = 0; i < bundle->count; i++) {
		bundle->events[i] = request_event(options, nr_given, bundle->names[i]);
		first = bundle->events[i] < first ? bundle->events[i] : first;
	}
	for (size_t i = 0; i < bundle->count; i++)
		options->events[bundle->events[i]].group = first;
}

static unsigned int request_socket_event(struct options *options, const char *name)
{
	for (unsigned int i = 0; i < options->nr_socket_events; i++)
		if (!strcasecmp(options->socket_events[i].name, name))
			return i;
	if (options->nr_socket_events == MAX_EVENTS)
		die("--metrics: the limit is %d energy and uncore events", MAX_EVENTS);
	options->socket_events[options->nr_socket_events].name = name;
	return options->nr_socket_events++;
}

static struct operand tie(struct options *options, const struct bundle *bundle, const char *name)
{
	if (pfg_is_socket_event(name))
		return (struct operand){ true, request_socket_event(options, name) };
	if (takes_a_counter(name))
		return (struct operand){ false, bundle->events[place_in(bundle, name)] };
	return (struct operand){ false, request_event(options, options->nr_events, name) };
}

/* With nothing else to count, or with options that choose tasks, the default event stays. */
static void keep_default_event(struct options *options)
{
	if (options->nr_events || (options->nr_socket_events && !options->follow &&
				   !options->filter_exec && !options->first_thread))
		return;
	options->events[0] = (struct event_request){ .levels = options->levels };
	options->nr_events = 1;
}

void operands_request(struct options *options)
{
	size_t homes[MAX_METRICS] = {}, nr_bundles = 0;
	struct bundle *bundles;
	unsigned int nr_given;

	if (options->nr_events && !options->events[0].name)
		options->nr_events = 0;
	nr_given = options->nr_events;
	add_groups(options);
	bundles = allocate(options->nr_metrics + 1, sizeof(*bundles));
	for (size_t i = 0; i < options->nr_metrics; i++)
		homes[i] = join_bundle(bundles, &nr_bundles, options->metrics[i].formula);
	for (size_t i = 0; i < nr_bundles; i++)
		request_bundle(options, nr_given, &bundles[i]);
	for (size_t i = 0; i < options->nr_metrics; i++) {
		struct metric *const metric = &options->metrics[i];

		for (size_t n = 0; metric->formula && n < metric->formula->nr_operands; n++)
			metric->operands[n] = tie(options, &bundles[homes[i]],
						  metric->formula->operands[n]);
	}
	free(bundles);
	keep_default_event(options);
	options->nr_sets = !!options->nr_events;
}
