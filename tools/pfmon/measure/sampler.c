// SPDX-License-Identifier: MIT
#include "measure/sampler.h"

#include <errno.h>
#include <pfm-glue.h>
#include <string.h>

#include "base/job.h"
#include "base/procfs.h"

/* Both kinds of ring together stay within perf_event_mlock_kb, whose default is 516 KiB a CPU. */
#define DEFAULT_RING_SIZE (256 * 1024UL)
#define SMALLEST_RING_SIZE (8 * 1024UL)
#define LARGEST_RING_SIZE (1UL << 30)
#define TYPICAL_FRAMES 16

static size_t wanted_size(const struct options *options)
{
	const size_t frames = options->max_frames < TYPICAL_FRAMES ? options->max_frames :
								     TYPICAL_FRAMES;
	size_t size = SMALLEST_RING_SIZE, bytes;

	/* The ranks on a host are one user, so they share the allowance. */
	if (!options->ring_entries)
		bytes = DEFAULT_RING_SIZE / ranks_on_host() / 2 + 1;
	else
		bytes = options->ring_entries * (sizeof(struct pfm_ring_entry) + 8 * frames);
	while (size < bytes && size < LARGEST_RING_SIZE)
		size *= 2;
	return size;
}

static size_t record_ring_size(size_t ring_size)
{
	return ring_size > SMALLEST_RING_SIZE ? ring_size / 2 : ring_size;
}

/* False if so much memory cannot be locked. */
static bool open_rings(struct sampler *sampler, size_t size)
{
	struct pfg_error error;

	if (pfg_rings_open(&sampler->rings, size, &error)) {
		if (error.code != ENOMEM)
			die("%s", error.text);
		return false;
	}
	if (records_open(&sampler->records, record_ring_size(size)))
		return true;
	if (errno != ENOMEM)
		die("cannot get perf's records of mappings: %s; see kernel.perf_event_paranoid",
		    strerror(errno));
	pfg_rings_close(&sampler->rings);
	return false;
}

void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context)
{
	size_t size = wanted_size(options);

	while (!open_rings(sampler, size)) {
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
void sampler_drain(struct sampler *sampler)
{
	struct timeline *const timeline = &sampler->timeline;
	uint64_t now;
	bool sound;

	spaces_probe(&timeline->spaces);
	now = monotonic_ns();
	sound = pfg_rings_drain(&sampler->rings, now, timeline_take_sample, timeline);
	if (!records_take(&sampler->records, timeline, now) || !sound)
		results_remark(timeline->code.results,
			       "a buffer was malformed, and the rest of it was dropped");
	timeline_play(timeline);
	spaces_sweep(&timeline->spaces);
}

void sampler_close(struct sampler *sampler)
{
	timeline_free(&sampler->timeline);
	records_close(&sampler->records);
	pfg_rings_close(&sampler->rings);
}
