// SPDX-License-Identifier: MIT
#include "measure/sampler.h"

#include <errno.h>
#include <pfm-glue.h>
#include <string.h>

#include "base/job.h"
#include "base/procfs.h"

/* Half of what perf_event_mlock_kb allows by default, which leaves room for another profiler. */
#define DEFAULT_RING_SIZE (256 * 1024UL)
#define SMALLEST_RING_SIZE (8 * 1024UL)
#define LARGEST_RING_SIZE (1UL << 30)
#define TYPICAL_FRAMES 16
#define DRAIN_LEAST_NS (5 * NS_PER_MS)
#define DRAIN_MOST_NS (200 * NS_PER_MS)

static size_t wanted_size(const struct options *options)
{
	const size_t frames = options->max_frames < TYPICAL_FRAMES ? options->max_frames :
								     TYPICAL_FRAMES;
	size_t size = SMALLEST_RING_SIZE, bytes;

	/* The ranks on a host are one user, so they share the allowance. */
	if (!options->ring_entries)
		bytes = DEFAULT_RING_SIZE / ranks_on_host() / 2 + 1;
	else /* An eighth is kept for records. */
		bytes = options->ring_entries * (sizeof(struct pfm_ring_entry) + 8 * frames) * 8 /
			7;
	while (size < bytes && size < LARGEST_RING_SIZE)
		size *= 2;
	return size;
}

void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context)
{
	size_t size = wanted_size(options);
	struct pfg_error error;

	while (pfg_rings_open(&sampler->rings, size, &error)) {
		if (error.code != ENOMEM)
			die("%s", error.text);
		if (size == SMALLEST_RING_SIZE)
			die("no locked memory is left for sample buffers; raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers");
		size /= 2;
	}
	if (size < wanted_size(options))
		results_remark(
			results,
			"the buffers were cut to %zu KiB a CPU; raise ulimit -l or kernel.perf_event_mlock_kb for more",
			size / 1024);
	if (options->verbose)
		say("sample buffers of %zu KiB a CPU", size / 1024);
	timeline_init(&sampler->timeline, results, options, handler, context);
	sampler->timeline.last_mapping_ns = monotonic_ns();
}

void sampler_learn(struct sampler *sampler, pid_t pid)
{
	struct timeline *const timeline = &sampler->timeline;
	pid_t *const all = pid ? NULL : procfs_list(0);

	if (pid)
		spaces_read(&timeline->spaces, &timeline->code, pid);
	for (const pid_t *next = all; next && *next; next++)
		spaces_read(&timeline->spaces, &timeline->code, *next);
	free(all);
}

/*
 * Code runs only after the record of its mapping is written.  So once the time is noted, every
 * earlier sample has its records in the rings, and later ones are left for the next drain.
 */
uint64_t sampler_take(struct sampler *sampler)
{
	struct timeline *const timeline = &sampler->timeline;
	uint64_t now;

	spaces_probe(&timeline->spaces);
	now = monotonic_ns();
	if (!pfg_rings_drain(&sampler->rings, now, timeline_take, timeline))
		results_remark(timeline->code.results,
			       "a buffer was malformed, and the rest of it was dropped");
	return now;
}

void sampler_play(struct sampler *sampler)
{
	timeline_play(&sampler->timeline);
	spaces_sweep(&sampler->timeline.spaces);
}

/* A sampled file must be opened before it vanishes, which a newly run one is likeliest to do. */
uint64_t sampler_next_drain(const struct sampler *sampler, uint64_t now)
{
	const uint64_t last = sampler->timeline.last_mapping_ns;
	const uint64_t wait = DRAIN_LEAST_NS + (now > last ? (now - last) / 8 : 0);

	return now + (wait < DRAIN_MOST_NS ? wait : DRAIN_MOST_NS);
}

void sampler_close(struct sampler *sampler)
{
	timeline_free(&sampler->timeline);
	pfg_rings_close(&sampler->rings);
}
