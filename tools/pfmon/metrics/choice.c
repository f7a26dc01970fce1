// SPDX-License-Identifier: MIT
#include "metrics/choice.h"

#include <stdio.h>
#include <string.h>

#include "libpfm-glue/cpu.h"
#include "libpfm-glue/plan.h"
#include "metrics/groups.h"

static enum cpu this_cpu(void)
{
	const struct pfg_pmu *const pmu = pfg_pmu(NULL);

	return pmu && pmu->table_id ? pfg_cpu_of_table(pmu->table_id, pmu->table) :
				      pfg_cpu_from_cpuid();
}

bool takes_a_counter(const char *name)
{
	struct pfg_event event;

	return !pfg_is_socket_event(name) && !pfg_event_find(name, &event, NULL) &&
	       !pfg_event_is_software(&event);
}

bool events_fit_together(const char *const *names, size_t count, struct pfg_error *error)
{
	struct pfg_event *const events = allocate(count, sizeof(*events));
	struct pfg_slot *const slots = allocate(count, sizeof(*slots));
	const struct pfg_pmu *const pmu = pfg_pmu(error);
	bool fit = pmu;

	for (size_t i = 0; fit && i < count; i++)
		fit = !pfg_event_find(names[i], &events[i], error);
	fit = fit && pfg_assign(pmu, events, count, 0, slots, error) > 0;
	free(events);
	free(slots);
	return fit;
}

/* Why an event cannot be counted, even alone.  NULL if it can. */
static const char *obstacle_to_event(const char *name, const struct options *options)
{
	struct pfg_socket_event socket_event;
	struct pfg_event event;
	struct pfg_error error;

	if (pfg_is_socket_event(name)) {
		if (options->regions)
			return intern_format("%s belongs to a socket, and not to a region", name);
		return pfg_socket_event_find(name, &socket_event, &error) ? intern(error.text) :
									    NULL;
	}
	if (!events_fit_together(&name, 1, &error) || pfg_event_find(name, &event, &error))
		return intern(error.text);
	if (options->system_wide && pfg_event_is_software(&event) &&
	    event.code == PFM_SW_TASK_CLOCK)
		return intern_format("on a whole CPU, %s counts idle time too", name);
	return NULL;
}

static const char *obstacle_to(const struct formula *formula, const struct options *options)
{
	const char *together[MAX_OPERANDS];
	struct pfg_error error;
	size_t count = 0;

	for (size_t i = 0; i < formula->nr_operands; i++) {
		const char *const obstacle = obstacle_to_event(formula->operands[i], options);

		if (obstacle)
			return obstacle;
		if (takes_a_counter(formula->operands[i]))
			together[count++] = formula->operands[i];
	}
	return count < 2 || events_fit_together(together, count, &error) ? NULL :
									   intern(error.text);
}

size_t choose_metrics(const struct group *group, const struct options *options,
		      struct metric *metrics)
{
	const enum cpu cpu = this_cpu();
	size_t count = 0;

	for (size_t i = 0; i < group->nr_definitions; i++) {
		const struct definition *const definition = &group->definitions[i];
		struct metric *metric = metrics;
		const char *obstacle;

		while (metric < metrics + count &&
		       (strcasecmp(metric->name, definition->name) != 0 ||
			metric->unit != definition->unit))
			metric++;
		if (!(definition->cpus & cpu) || (metric < metrics + count && metric->formula))
			continue;
		obstacle = obstacle_to(definition->formula, options);
		if (obstacle && metric < metrics + count)
			continue;
		count += metric == metrics + count;
		*metric = (struct metric){ .group = group->name,
					   .name = definition->name,
					   .unit = definition->unit };
		if (obstacle)
			metric->lacking = intern_format("%s (%s:%u)", obstacle,
							basename(group->path), definition->line);
		else
			metric->formula = definition->formula;
	}
	return count;
}

static void show_group(const struct group *group, const struct options *options)
{
	struct metric *const metrics = allocate(group->nr_definitions, sizeof(*metrics));
	const size_t count = choose_metrics(group, options, metrics);

	printf("%s: %s\n  from %s\n", group->name, group->description, group->path);
	for (const struct metric *metric = metrics; metric < metrics + count; metric++)
		printf("  %s%s%s\n", metric_label(metric), metric->formula ? " = " : ": not here: ",
		       metric->formula ? metric->formula->text : metric->lacking);
	if (!count)
		puts("  none for this CPU");
	free(metrics);
}

bool show_metrics(const struct options *options)
{
	bool faultless;
	size_t count;
	struct group *const groups = groups_load_all(&count, &faultless);

	for (size_t i = 0; i < count; i++) {
		show_group(&groups[i], options);
		free(groups[i].definitions);
	}
	free(groups);
	return faultless;
}
