// SPDX-License-Identifier: MIT
/* --print-interval: what happened since the last time. */
#include <inttypes.h>

#include "measure/session.h"
#include "report/report.h"

#define LIVE_ROWS 10

/* A document on standard output must stay whole. */
static FILE *live_file(const struct session *session)
{
	return session->options->format == FORMAT_TEXT ? stdout : stderr;
}

static void print_hottest(struct session *session)
{
	struct options view = *session->options;
	FILE *const file = live_file(session);
	uint64_t samples = 0;

	sampler_drain(&session->sampler);
	code_resolve(&session->sampler.timeline.code);
	table_for_each(slot, &session->recent)
		samples += slot->number;
	view.per_function = true;
	if (!view.show_top)
		view.show_top = LIVE_ROWS;
	fprintf(file, "# at %.3f s: %" PRIu64 " new samples, %" PRIu64 " lost so far\n",
		(double)(monotonic_ns() - session->start_ns) / NS_PER_S, samples,
		sampler_lost(&session->sampler));
	text_rows(file, session->results, &session->recent, &view);
	fputc('\n', file);
	fflush(file);
	table_free(&session->recent);
}

/* Prints how far @unit has come since @printed, which catches up. */
static void print_difference(struct session *session, const struct stream *stream,
			     const struct unit *unit, struct count *printed)
{
	FILE *const file = stream->output.file ? stream->output.file : live_file(session);
	struct unit *const difference = unit_new(session->results, unit->kind);

	*difference = *unit;
	for (size_t i = 0; i < session->plan.count; i++) {
		difference->counts[i] = count_since(&unit->counts[i], &printed[i]);
		printed[i] = unit->counts[i];
	}
	text_counts(file, session->results, difference, session->options, "");
	fflush(file);
	free(difference);
}

void interval_print_target(struct session *session, struct target *target)
{
	print_difference(session, target->stream, target->unit, target->printed);
}

static int compare_targets(const void *a, const void *b)
{
	return ORDER((*(struct target *const *)a)->tag, (*(struct target *const *)b)->tag);
}

void interval_print(struct session *session)
{
	struct target **targets;
	size_t count = 0;

	if (session->options->sampling) {
		print_hottest(session);
		return;
	}
	targets_read(session);
	if (session->total) {
		print_difference(session, &session->stream, session->total, session->printed);
		return;
	}
	targets = allocate(session->by_tag.count, sizeof(struct target *));
	table_for_each(slot, &session->by_tag)
		targets[count++] = slot->pointer;
	sort(targets, count, sizeof(struct target *), compare_targets);
	for (size_t i = 0; i < count; i++)
		interval_print_target(session, targets[i]);
	free(targets);
}
