// SPDX-License-Identifier: MIT
#include "measure/plan.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static void encode(struct pfg_event *event, const struct event_request *request)
{
	struct pfg_error error;

	if (pfg_event_find(request->name ? request->name : "cycles", event, &error))
		die("%s", error.text);
	if (!(event->flags & PFG_EVENT_LEVELS_NAMED))
		event->levels = (request->levels & LEVEL_USER ? PFG_USER : 0) |
				(request->levels & LEVEL_KERNEL ? PFG_KERNEL : 0);
	if (request->threshold)
		event->code = (event->code & ~PFG_CODE_CMASK(0xff)) |
			      PFG_CODE_CMASK(request->threshold);
	if (request->invert)
		event->code |= PFG_CODE_INVERT;
	if (request->edge)
		event->code |= PFG_CODE_EDGE;
}

/* Scripts look for the name that they gave, or for the original default. */
static const char *label(const struct plan *plan, const struct event_request *request)
{
	const char *const cycles = plan->pmu->vendor == PFG_AMD ? "CPU_CLK_UNHALTED" :
								  "UNHALTED_CORE_CYCLES";

	return intern(request->name ? request->name : cycles);
}

static void prepare_pmd(struct plan *plan, size_t index)
{
	const struct options *const options = plan->options;
	const struct event_request *const request = &options->events[index];
	struct pfarg_pmd *const pmd = &plan->pmds[index];

	pmd->reg_num = plan->slots[index].pmd;
	pmd->reg_set = plan->slots[index].set;
	if (!request->short_period)
		return;
	pmd->reg_value = pmd->reg_short_reset = -request->short_period;
	pmd->reg_long_reset = -request->long_period;
	pmd->reg_random_mask = request->random_mask;
	pmd->reg_flags = (request->random_mask ? PFM_REGFL_RANDOM : 0) |
			 (options->block ? PFM_REGFL_OVFL_NOTIFY : 0);
	for (size_t i = 0; options->module != MODULE_HISTOGRAM && i < plan->count; i++)
		if (options->events[i].set == request->set && !options->events[i].short_period)
			pmd->reg_smpl_pmds[0] |= 1ULL << plan->slots[i].pmd;
}

void plan_make(struct plan *plan, const struct options *options, struct results *results)
{
	static const char *const level_names[] = { "", "u", "k", "uk" };
	const size_t count = options->nr_events;
	struct pfg_error error;

	*plan = (struct plan){
		.options = options,
		.pmu = pfg_pmu(&error),
		.count = count,
		.events = allocate(count, sizeof(*plan->events)),
		.slots = allocate(count, sizeof(*plan->slots)),
		.pmds = allocate(count, sizeof(*plan->pmds)),
	};
	if (!plan->pmu)
		die("%s", error.text);
	for (size_t i = 0; i < count; i++) {
		encode(&plan->events[i], &options->events[i]);
		plan->slots[i].set = options->events[i].set;
	}
	if (pfg_assign(plan->pmu, plan->events, count, PFG_ASSIGN_GIVEN_SETS, plan->slots, &error) <
	    0)
		die("%s; a further -e, with --switch-timeout, makes another set", error.text);

	for (size_t i = 0; i < count; i++) {
		const struct event_request *const request = &options->events[i];

		prepare_pmd(plan, i);
		*APPEND(results->events, results->nr_events) = (struct event){
			.name = label(plan, request),
			.levels = intern(level_names[plan->events[i].levels & 3]),
			.set = request->set,
			.period = request->short_period,
		};
		if (options->verbose)
			say("%s is %s, code %#jx, in PMD%u of set %u", results->events[i].name,
			    plan->events[i].name, (uintmax_t)plan->events[i].code,
			    plan->slots[i].pmd, plan->slots[i].set);
	}
}

void plan_free(struct plan *plan)
{
	free(plan->events);
	free(plan->slots);
	free(plan->pmds);
}

static bool program(struct plan *plan, int fd, uint64_t tag, struct pfg_error *error)
{
	if (pfg_program(fd, plan->pmu, plan->events, plan->slots, plan->count,
			plan->options->switch_ns, error) < 0)
		return false;
	for (size_t i = 0; i < plan->count; i++)
		plan->pmds[i].reg_smpl_eventid = tag * MAX_EVENTS + i;
	if (!pfm_write_pmds(fd, plan->pmds, (int)plan->count))
		return true;
	pfg_explain(fd, "cannot program the counters", error);
	return false;
}

int plan_context(struct plan *plan, uint32_t flags, int ring_fd, uint64_t tag,
		 struct pfg_error *error)
{
	const struct options *const options = plan->options;
	struct pfarg_ctx context = { .ctx_flags = flags | PFM_FL_CLOEXEC | PFM_FL_OVFL_PMD };
	const struct pfm_ring_arg rings = { .flags = PFM_RING_FL_SHARE,
					    .share_fd = ring_fd,
					    .max_frames = options->max_frames };
	int fd;

	if (options->sampling) {
		context.ctx_flags |= PFM_FL_TOTALS | (options->block ? PFM_FL_NOTIFY_BLOCK : 0);
		fd = pfm_create_context(&context, PFM_RING_NAME, &rings, sizeof(rings));
	} else {
		fd = pfm_create_context(&context, NULL, NULL, 0);
	}
	if (fd < 0 && errno == EOVERFLOW) {
		snprintf(
			error->text, sizeof(error->text),
			"call chains of %u frames exceed kernel.perf_event_max_stack; raise it, or give --call-chains=DEPTH",
			options->max_frames);
	} else if (fd < 0) {
		pfg_explain(-1, "cannot create a context", error);
	} else if (!program(plan, fd, tag, error)) {
		close(fd);
		fd = -1;
	}
	return fd;
}

bool plan_read(const struct plan *plan, int fd, struct count *counts, struct pfg_error *error)
{
	const bool shared = plan->options->nr_sets > 1;
	struct pfg_value values[MAX_EVENTS];

	if (pfg_read_values(fd, plan->pmds, plan->count, values, error) < 0)
		return false;
	for (size_t i = 0; i < plan->count; i++)
		counts[i] = (struct count){ .raw = values[i].raw,
					    .running_ns = shared ? values[i].active_ns : 0,
					    .enabled_ns = shared ? values[i].total_ns : 0 };
	return true;
}
