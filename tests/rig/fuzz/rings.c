// SPDX-License-Identifier: MIT
/* A ring of samples and records, from the library's reader to pfmon's report. */
#include "fuzz.h"
#include "libpfm-glue/rings.h"
#include "measure/timeline.h"
#include "report/report.h"

#define RING_SIZE 1024

static void print_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	static FILE *nowhere;

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	text_sample(nowhere, context, &(struct options){ .module = MODULE_DETAILED }, 0, sample,
		    stack);
}

static void take_entries(struct timeline *timeline, const uint8_t *data, size_t size)
{
	const size_t offset = sizeof(struct pfm_ring_hdr) + sizeof(struct pfm_ring_control);
	struct pfm_ring_hdr *const header = allocate(1, offset + RING_SIZE);

	*header = (struct pfm_ring_hdr){ .nr_rings = 1,
					 .ring_size = RING_SIZE,
					 .data_offset = offset };
	header->rings[0].head = size;
	fill_from((char *)header + offset, RING_SIZE, data, size);
	pfg_rings_drain(&(struct pfg_rings){ .header = header }, UINT64_MAX, backlog_add,
			&timeline->backlog);
	assert(header->rings[0].tail == size);
	free(header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct options options = {};
	struct results results = {};
	struct timeline timeline;

	timeline_init(&timeline, &results, &options, print_sample, &results);
	take_entries(&timeline, data, size);
	timeline_play(&timeline);
	timeline_free(&timeline);
	results_free(&results);
	return 0;
}
