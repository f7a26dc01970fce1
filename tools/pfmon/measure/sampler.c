// SPDX-License-Identifier: MIT
#include "measure/sampler.h"

#include <errno.h>
#include <pfm-glue.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/procfs.h"
#include "report/output.h"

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
	const struct pfarg_ctx context = { .ctx_flags = PFM_FL_CLOEXEC | PFM_FL_OVFL_PMD };
	const struct pfm_ring_arg argument = { .ring_size = size };
	struct pfg_error error;

	sampler->fd = pfm_create_context(&context, PFM_RING_NAME, &argument, sizeof(argument));
	if (sampler->fd < 0) {
		if (pfg_explain(-1, "cannot create the sample buffers", &error) != -ENOMEM)
			die("%s", error.text);
		return false;
	}
	if (records_open(&sampler->records, record_ring_size(size)))
		return true;
	if (errno != ENOMEM)
		die("cannot get perf's records of mappings: %s; see kernel.perf_event_paranoid",
		    strerror(errno));
	close(sampler->fd);
	return false;
}

static struct pfm_ring_hdr *map_rings(int fd, size_t size)
{
	void *const rings = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (rings == MAP_FAILED)
		die("cannot map the sample buffers: %s", strerror(errno));
	return rings;
}

void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context)
{
	struct pfm_ring_hdr *first_page;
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
	first_page = map_rings(sampler->fd, getpagesize());
	sampler->rings = map_rings(sampler->fd, first_page->map_size);
	munmap(first_page, getpagesize());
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

static bool take_samples(struct sampler *sampler, uint64_t until)
{
	struct pfm_ring_hdr *const header = sampler->rings;
	bool sound = true;

	for (uint32_t i = 0; i < header->nr_rings; i++) {
		struct pfm_ring_control *const control = &header->rings[i];
		struct window window = {
			.data = (const char *)header + header->data_offset + i * header->ring_size,
			.size = header->ring_size,
			.tail = control->tail,
			.head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE),
		};

		if (!timeline_take_samples(&sampler->timeline, &window, until)) {
			window.tail = window.head;
			sound = false;
		}
		__atomic_store_n(&control->tail, window.tail, __ATOMIC_RELEASE);
	}
	return sound;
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
	sound = take_samples(sampler, now);
	if (!records_take(&sampler->records, timeline, now) || !sound)
		results_remark(timeline->code.results,
			       "a buffer was malformed, and the rest of it was dropped");
	timeline_play(timeline);
	spaces_sweep(&timeline->spaces);
}

uint64_t sampler_lost(const struct sampler *sampler)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < sampler->rings->nr_rings; i++)
		lost += __atomic_load_n(&sampler->rings->rings[i].lost, __ATOMIC_RELAXED);
	return lost;
}

void sampler_close(struct sampler *sampler)
{
	timeline_free(&sampler->timeline);
	records_close(&sampler->records);
	munmap(sampler->rings, sampler->rings->map_size);
	close(sampler->fd);
}
