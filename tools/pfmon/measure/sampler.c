// SPDX-License-Identifier: MIT
#include "measure/sampler.h"

#include <errno.h>
#include <pfm-glue.h>
#include <poll.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "base/job.h"
#include "base/procfs.h"

/* Half of what perf_event_mlock_kb allows by default, which leaves room for another profiler. */
#define DEFAULT_RING_SIZE (256 * 1024UL)
/* All of that, for samples with stacks.  On a few CPUs, ulimit -l usually allows more. */
#define STACKS_RING_SIZE (512 * 1024UL)
#define STACKS_LEAST_IN_ALL (2048 * 1024UL)
/* A ring takes this many of the largest, so that it wakes its reader before it refuses one. */
#define STACKS_IN_A_RING 8
#define TYPICAL_STACK 4096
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

static bool wants_stacks(const struct options *options)
{
	return options->max_frames && options->unwinder == UNWIND_TABLES;
}

/* The ranks on a host are one user, so they share an allowance that grows with the online CPUs. */
static struct layout wanted_layout(const struct options *options)
{
	const size_t frames = options->max_frames < TYPICAL_FRAMES ? options->max_frames :
								     TYPICAL_FRAMES;
	const unsigned int cpus = (unsigned int)get_nprocs(), ranks = (unsigned int)ranks_on_host();
	struct layout layout = { .rings = cpus > ranks ? cpus / ranks : 1,
				 .size = SMALLEST_RING_SIZE };
	const size_t usual = wants_stacks(options) ? STACKS_RING_SIZE : DEFAULT_RING_SIZE;
	const size_t entry = sizeof(struct pfm_ring_entry) + 8 * frames +
			     (wants_stacks(options) ? TYPICAL_STACK : 0);
	size_t bytes;

	if (options->ring_entries) /* An eighth is kept for records. */
		bytes = options->ring_entries * entry * 8 / 7;
	else
		bytes = cpus < ranks ? usual * cpus / ranks / 2 + 1 : usual;
	while (layout.size < bytes && layout.size < LARGEST_RING_SIZE)
		layout.size *= 2;
	return layout;
}

static const char *remedy_for(const struct pfg_error *refusal)
{
	if (strstr(refusal->text, "smpl_buffer_mem_max"))
		return "have root raise /sys/kernel/perfmon/smpl_buffer_mem_max";
	if (strstr(refusal->text, "RLIMIT_MEMLOCK"))
		return "raise ulimit -l or kernel.perf_event_mlock_kb";
	return "free some memory";
}

static void shrink(struct layout *layout, const char *remedy)
{
	if (layout->size <= MODEST_RING_SIZE && layout->rings > 1)
		layout->rings /= 2;
	else if (layout->size > SMALLEST_RING_SIZE)
		layout->size /= 2;
	else
		die("no locked memory is left for sample buffers; %s, or end other profilers",
		    remedy);
}

/* The kernel walks its own frames, and those of 32-bit programs. */
static uint32_t frames_to_ask_for(const struct options *options)
{
	uint64_t most = PFM_RING_MAX_FRAMES;

	if (options->profile)
		most = read_setting("/proc/sys/kernel/perf_event_max_stack");
	most = most < PFM_RING_MAX_FRAMES ? most : PFM_RING_MAX_FRAMES;
	return options->max_frames < most ? options->max_frames : most;
}

void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context)
{
	struct layout layout = wanted_layout(options);
	const struct layout needed = layout;
	const char *remedy = NULL;
	struct pfg_error error;

	while (wants_stacks(options) && !options->ring_entries && ranks_on_host() == 1 &&
	       2 * layout.size * layout.rings <= STACKS_LEAST_IN_ALL)
		layout.size *= 2;
	while (pfg_rings_open(&sampler->rings, layout.size, layout.rings, &error)) {
		if (error.code != ENOMEM)
			die("%s", error.text);
		remedy = remedy_for(&error);
		shrink(&layout, remedy);
	}
	if (layout.size < needed.size || layout.rings < needed.rings)
		results_remark(results,
			       "the buffers were cut to %zu KiB, and there are %u; %s for more",
			       layout.size / 1024, layout.rings, remedy);
	if (options->verbose)
		say("sample buffers: %u of %zu KiB", layout.rings, layout.size / 1024);
	timeline_init(&sampler->timeline, results, options, handler, context);
	sampler->timeline.last_mapping_ns = monotonic_ns();
	sampler->max_frames = frames_to_ask_for(options);
	sampler->fd = sampler->rings.fd;
	sampler->events = POLLPRI;
	if (!wants_stacks(options))
		return;
	if (drainer_start(&sampler->drainer, &sampler->rings)) {
		sampler->fd = sampler->drainer.ready_fd;
		sampler->events = POLLIN;
	}
	sampler_set_max_stack(sampler, layout.size / STACKS_IN_A_RING < PFM_RING_MAX_STACK ?
					       layout.size / STACKS_IN_A_RING :
					       PFM_RING_MAX_STACK);
}

void sampler_set_max_stack(struct sampler *sampler, uint32_t bytes)
{
	sampler->max_stack = bytes;
	sampler->timeline.expects_stacks = bytes != 0;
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
	bool sound;

	spaces_probe(&timeline->spaces);
	roots_probe(&timeline->code.roots);
	if (sampler->drainer.rings) {
		sound = drainer_take(&sampler->drainer, &timeline->backlog, &now);
	} else {
		now = monotonic_ns();
		sound = pfg_rings_drain(&sampler->rings, now, backlog_add, &timeline->backlog);
	}
	if (!sound)
		results_remark(timeline->code.results,
			       "a buffer was malformed, and the rest of it was dropped");
	return now;
}

void sampler_play(struct sampler *sampler)
{
	timeline_play(&sampler->timeline);
	spaces_sweep(&sampler->timeline.spaces);
	roots_sweep(&sampler->timeline.code.roots);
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
	if (sampler->timeline.met_long_stack && sampler->max_stack < PFM_RING_MAX_STACK)
		results_remark(
			sampler->timeline.code.results,
			"the buffers had room for only %u KiB of each stack; raise --smpl-entries",
			sampler->max_stack / 1024);
	drainer_stop(&sampler->drainer);
	timeline_free(&sampler->timeline);
	pfg_rings_close(&sampler->rings);
}
