// SPDX-License-Identifier: MIT
#include "measure/sampler.h"

#include <errno.h>
#include <pfm-glue.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "base/job.h"
#include "base/procfs.h"

/* Half of what perf_event_mlock_kb allows by default, which leaves room for another profiler. */
#define DEFAULT_RING_SIZE (256 * 1024UL)
/* When memory is short, fewer rings serve better than smaller ones from here on. */
#define MODEST_RING_SIZE (64 * 1024UL)
#define SMALLEST_RING_SIZE (8 * 1024UL)
#define LARGEST_RING_SIZE (1UL << 30)
#define TYPICAL_FRAMES 16
#define DRAIN_LEAST_NS (5 * NS_PER_MS)
#define DRAIN_MOST_NS (200 * NS_PER_MS)

struct layout {
	unsigned int rings;
	size_t size;
};

/* The ranks on a host are one user, so they share an allowance that grows with the online CPUs. */
static struct layout wanted_layout(const struct options *options)
{
	const size_t frames = options->max_frames < TYPICAL_FRAMES ? options->max_frames :
								     TYPICAL_FRAMES;
	const unsigned int cpus = (unsigned int)get_nprocs(), ranks = (unsigned int)ranks_on_host();
	struct layout layout = { .rings = cpus > ranks ? cpus / ranks : 1,
				 .size = SMALLEST_RING_SIZE };
	size_t bytes;

	if (options->ring_entries) /* An eighth is kept for records. */
		bytes = options->ring_entries * (sizeof(struct pfm_ring_entry) + 8 * frames) * 8 /
			7;
	else
		bytes = cpus < ranks ? DEFAULT_RING_SIZE * cpus / ranks / 2 + 1 : DEFAULT_RING_SIZE;
	while (layout.size < bytes && layout.size < LARGEST_RING_SIZE)
		layout.size *= 2;
	return layout;
}

static void shrink(struct layout *layout)
{
	if (layout->size <= MODEST_RING_SIZE && layout->rings > 1)
		layout->rings /= 2;
	else if (layout->size > SMALLEST_RING_SIZE)
		layout->size /= 2;
	else
		die("no locked memory is left for sample buffers; raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers");
}

void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context)
{
	struct layout layout = wanted_layout(options);
	struct pfg_error error;
	bool cut = false;

	for (; pfg_rings_open(&sampler->rings, layout.size, layout.rings, &error); cut = true) {
		if (error.code != ENOMEM)
			die("%s", error.text);
		shrink(&layout);
	}
	if (cut)
		results_remark(
			results,
			"the buffers were cut to %zu KiB, and there are %u; raise ulimit -l or kernel.perf_event_mlock_kb for more",
			layout.size / 1024, layout.rings);
	if (options->verbose)
		say("sample buffers: %u of %zu KiB", layout.rings, layout.size / 1024);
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

	/* Without names, no file is opened. */
	if (!sampler->timeline.code.options->resolve)
		return now + DRAIN_MOST_NS;
	return now + (wait < DRAIN_MOST_NS ? wait : DRAIN_MOST_NS);
}

void sampler_close(struct sampler *sampler)
{
	timeline_free(&sampler->timeline);
	pfg_rings_close(&sampler->rings);
}
