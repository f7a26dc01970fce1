// SPDX-License-Identifier: MIT
/* pfmon's two kinds of ring.  The first byte is the length of the records, in words of 8 bytes. */
#include "fuzz.h"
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

static void take(struct timeline *timeline, const uint8_t *data, size_t size,
		 bool (*taker)(struct timeline *, struct window *, uint64_t))
{
	char ring[RING_SIZE] = "";
	/* Near the end, so that it wraps. */
	struct window window = { ring, RING_SIZE, RING_SIZE - 16, RING_SIZE - 16 + size };

	for (size_t i = 0; i < size; i++)
		ring[(window.tail + i) % RING_SIZE] = (char)data[i];
	if (taker(timeline, &window, UINT64_MAX))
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
	take(&timeline, data + 1, records, timeline_take_records);
	take(&timeline, data + 1 + records, size - 1 - records, timeline_take_samples);
	timeline_play(&timeline);
	timeline_free(&timeline);
	results_free(&results);
	return 0;
}
