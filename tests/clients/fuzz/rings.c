// SPDX-License-Identifier: MIT
/* pfmon's two kinds of ring.  The first byte is the length of the records, in words of 8 bytes. */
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

static void take_samples(struct timeline *timeline, const uint8_t *data, size_t size)
{
	const size_t offset = sizeof(struct pfm_ring_hdr) + sizeof(struct pfm_ring_control);
	struct pfm_ring_hdr *const header = allocate(1, offset + RING_SIZE);

	*header = (struct pfm_ring_hdr){ .nr_rings = 1,
					 .ring_size = RING_SIZE,
					 .data_offset = offset };
	header->rings[0].head = size;
	memcpy((char *)header + offset, data, size < RING_SIZE ? size : RING_SIZE);
	pfg_rings_drain(&(struct pfg_rings){ .header = header }, UINT64_MAX, timeline_take_sample,
			timeline);
	assert(header->rings[0].tail == size);
	free(header);
}

static void take_records(struct timeline *timeline, const uint8_t *data, size_t size)
{
	char ring[RING_SIZE] = "";
	/* Near the end, so that it wraps. */
	struct window window = { ring, RING_SIZE, RING_SIZE - 16, RING_SIZE - 16 + size };

	for (size_t i = 0; i < size; i++)
		ring[(window.tail + i) % RING_SIZE] = (char)data[i];
	if (timeline_take_records(timeline, &window, UINT64_MAX))
		assert(window.tail == window.head);
	assert(window.tail <= window.head);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t records = size ? 8 * data[0] : 0;
	const struct options options = {};
	struct results results = {};
	struct timeline timeline;

	if (size <= records)
		return 0;
	timeline_init(&timeline, &results, &options, print_sample, &results);
	take_records(&timeline, data + 1, records);
	take_samples(&timeline, data + 1 + records, size - 1 - records);
	timeline_play(&timeline);
	timeline_free(&timeline);
	results_free(&results);
	return 0;
}
