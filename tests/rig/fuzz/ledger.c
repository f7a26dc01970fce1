// SPDX-License-Identifier: MIT
/* The regions' sums, which the command may have written over.  What pfmon saves must read back. */
#include "measure/ledger.h"
#include "fuzz.h"
#include "report/report.h"

#define NR_RECORDS 3

static void save_and_read(const struct results *results)
{
	struct results again = {};
	struct error error;
	char *text;
	size_t size;
	FILE *const file = open_memstream(&text, &size);

	json_write(file, results);
	fflush(file);
	if (!json_read(&again, text, size, false, &error)) {
		say("%s", error.text);
		abort();
	}
	assert(again.nr_regions == results->nr_regions);
	text_regions(file, results, &(struct options){});
	fclose(file);
	free(text);
	results_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t room = NR_RECORDS * pfg_record_size(1);
	struct pfg_ledger *const ledger = aligned_alloc(64, sizeof(*ledger) + room);
	struct results results = { .marked = true };

	*APPEND(results.events, results.nr_events) = (struct event){ intern("e"), intern("u") };
	*APPEND(results.runs, results.nr_runs) = (struct run){
		.id = "a", .command = "app", .host = "h", .pmu = "p", .started = "s", .rank = -1
	};
	memset(ledger, 0, sizeof(*ledger) + room);
	ledger->nr_records = NR_RECORDS;
	ledger->nr_failures = size % 2;
	fill_from(&ledger->first_failure, sizeof(ledger->first_failure), data, size);
	fill_from(ledger->records, room, data, size);
	ledger_take(&results, ledger, false);
	save_and_read(&results);
	results_free(&results);
	free(ledger);
	return 0;
}
