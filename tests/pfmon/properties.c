// SPDX-License-Identifier: MIT
/* Seeded property tests of pfmon's arithmetic and parsers, under the sanitizers. */
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "../check.h"
#include "libpfm-glue/number.h"
#include "measure/timeline.h"
#include "report/report.h"

#define ROUNDS 5000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t random_bits(void)
{
	static uint64_t state = 0x2545f4914f6cdd1d;

	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

static uint64_t below(uint64_t limit)
{
	return random_bits() % limit;
}

static uint64_t any_size(void)
{
	return random_bits() >> below(64);
}

static bool reads_as(uint64_t expected, char *text)
{
	uint64_t value, period;
	const bool is_period = expected && expected < 1ULL << 62;
	const bool ok = !pfg_parse_amount(text, &value, NULL) && value == expected &&
			pfg_parse_period(text, &period) == is_period &&
			(!is_period || period == expected);

	if (!ok)
		printf("# %s\n", text);
	free(text);
	return ok;
}

static void numbers_read_back(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t n = any_size();

		CHECK(reads_as(n, format_string("%" PRIu64, n)));
		CHECK(reads_as(n, format_string("0x%" PRIX64, n)));
		CHECK(reads_as(n, format_string("%" PRIu64 "00e-2", n)));
		CHECK(reads_as(n, format_string("%" PRIu64 ".%03" PRIu64 "k", n / 1000, n % 1000)));
		CHECK(reads_as(n, format_string("%" PRIu64 ".%06" PRIu64 "e+6", n / 1000000,
						n % 1000000)));
		CHECK(reads_as(n % 9999 * 1000000, format_string("%" PRIu64 "M", n % 9999)));
	}
}

static void bad_numbers_are_refused(void)
{
	static const char *const texts[] = {
		"",	  "-1",
		"1 ",	  "1e",
		"M",	  "1MM",
		"2m",	  "0x",
		"0xg",	  "1.5",
		"1.",	  "1e-1",
		"1,000",  "1.0001k",
		"nan",	  "18446744073709551616",
		"2e19",	  "0x10000000000000000",
		"1e9999",
	};
	struct pfg_error error;
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		CHECK(pfg_parse_amount(texts[i], &value, &error) && strstr(error.text, texts[i]));
}

static void times_and_shares_read_back(void)
{
	static const struct {
		const char *unit;
		uint64_t ns;
	} units[] = { { "us", 1000 },	      { " µs", 1000 },		{ "ms", NS_PER_MS },
		      { "", NS_PER_MS },      { "s", NS_PER_S },	{ " sec", NS_PER_S },
		      { "m", 60 * NS_PER_S }, { "min", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S } };
	static const char *const bad[] = { "",	 "s",  "1,5s",	"-1s",	 "1ss",	  "5Ms",
					   "1 ", "1d", "0.5ns", "1e12h", "1m30s", "1%" };
	uint64_t value;
	char text[48];

	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t n = below(1000000);
		const size_t unit = below(ARRAY_SIZE(units));

		snprintf(text, sizeof(text), "%" PRIu64 ".%02" PRIu64 "%s", n / 100, n % 100,
			 units[unit].unit);
		CHECK(!pfg_parse_time(text, "ms", &value, NULL));
		CHECK(value == n * (units[unit].ns / 100));
		snprintf(text, sizeof(text), "%" PRIu64 ".%02" PRIu64 "%s", n / 100, n % 100,
			 i % 2 ? "%" : "");
		CHECK(!pfg_parse_percent(text, &value, NULL) && value == n);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(pfg_parse_time(bad[i], "s", &value, NULL));
}

static void grouped_digits_are_never_a_list(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t n = any_size() / 2 + 1000, other = any_size() / 2 + 1000;
		char text[COUNT_TEXT_SIZE], list[2 * COUNT_TEXT_SIZE];
		const char *const grouped = format_count(text, n, COUNT_US);

		CHECK(list_is_ambiguous(grouped, false));
		snprintf(list, sizeof(list), "1M,%s", grouped);
		CHECK(list_is_ambiguous(list, false));
		snprintf(list, sizeof(list), "%" PRIu64 ",%" PRIu64, i % 2 ? n : n % 1000, other);
		CHECK(!list_is_ambiguous(list, false));
	}
}

static void cpu_lists_read_back(void)
{
	static bool cpus[MAX_CPUS];
	struct error error;

	for (int i = 0; i < 200; i++) {
		const int a = below(MAX_CPUS), b = below(MAX_CPUS), c = below(MAX_CPUS);
		char text[32];

		snprintf(text, sizeof(text), "%d-%d,%d", a, b, c);
		CHECK(parse_cpu_list(text, cpus, &error) == (a <= b));
		for (int cpu = 0; a <= b && cpu < MAX_CPUS; cpu++)
			CHECK(cpus[cpu] == (cpu == c || (cpu >= a && cpu <= b)));
	}
	CHECK(!parse_cpu_list("0,", cpus, &error) && !parse_cpu_list("8192", cpus, &error));
}

static struct count any_count(void)
{
	struct count count = { .raw = below(1ULL << 32), .running_ns = 1 + below(1 << 20) };

	count.enabled_ns = count.running_ns + below(1 << 20);
	count.value = (count.raw * count.enabled_ns + count.running_ns / 2) / count.running_ns;
	return count;
}

static void totals_are_the_sum_of_the_values_shown(void)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		struct results results = { .nr_events = 1, .nr_runs = 1 + below(4) };
		struct unit *total;
		uint64_t sum = 0;

		results.runs = allocate(results.nr_runs, sizeof(*results.runs));
		for (uint64_t units = below(9); units--;) {
			struct unit *const unit = results_add_unit(&results, UNIT_TASK);

			unit->run = below(results.nr_runs);
			unit->counts[0] = any_count();
			sum += unit->counts[0].value;
		}
		total = results_total(&results);
		CHECK(total->counts[0].value == sum && !total->counts[0].causes);
		unit_free(total);
		results_free(&results);
	}
}

static void intervals_pool_to_the_last_read(void)
{
	struct pfg_value read = {}, earlier = {};
	struct count seen = {};

	for (int i = 0; i < ROUNDS; i++) {
		const struct count gain = any_count();
		struct count interval;

		read.raw += gain.raw;
		read.active_ns += gain.running_ns;
		read.total_ns += gain.enabled_ns;
		interval = count_since(&read, &earlier);
		earlier = read;
		CHECK(interval.raw == gain.raw && interval.value - gain.value + 1 <= 2);
		count_pool(&seen, &interval);
		CHECK(seen.value == scale_count(read.raw, read.active_ns, read.total_ns));
	}
}

static void missing_ranks_are_the_rest_of_the_job(void)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		const uint32_t size = 1 + below(36), first = below(size);
		struct results results = { .restored = true };
		static bool missing[MAX_CPUS];
		bool present[36] = {};
		struct error error;
		char *text, *end;

		for (uint32_t rank = first, runs = 1 + below(size); runs--; rank = below(size)) {
			*APPEND(results.runs, results.nr_runs) = (struct run){ .rank = rank,
									       .job_size = size };
			present[rank] = true;
		}
		memset(missing, 0, sizeof(missing));
		text = missing_ranks(&results);
		while (text && (end = strchr(text, ' ')))
			memmove(end, end + 1, strlen(end));
		CHECK(!text || parse_cpu_list(text, missing, &error));
		for (uint32_t rank = 0; rank < ARRAY_SIZE(present); rank++)
			CHECK(missing[rank] == (rank < size && !present[rank]));
		free(text);
		results_free(&results);
	}
}

static void table_matches_an_array(void)
{
	uint64_t model[300] = {};
	struct table table = {};

	for (int i = 0; i < 20 * ROUNDS; i++) {
		const size_t key = below(ARRAY_SIZE(model));
		const struct slot *const slot = table_find(&table, key / 3, key % 3);

		CHECK(slot ? slot->number == model[key] && model[key] : !model[key]);
		model[key] = below(2) ? 0 : i + 1;
		if (model[key])
			table_get(&table, key / 3, key % 3)->number = model[key];
		else
			table_remove(&table, key / 3, key % 3);
	}
	table_free(&table);
}

static void mappings_match_an_array(void)
{
	uint64_t offsets[64] = {};
	struct space space = {};

	for (int i = 1; i <= ROUNDS; i++) {
		const uint64_t start = below(56);
		const struct mapping mapping = { .start = start,
						 .end = start + below(9),
						 .offset = 100 * i };

		space_map(&space, &mapping);
		for (uint64_t address = start; address < mapping.end; address++)
			offsets[address] = mapping.offset + address - start;
		for (uint64_t address = 0; address < ARRAY_SIZE(offsets); address++) {
			const struct mapping *const found = space_lookup(&space, address);

			CHECK(offsets[address] ==
			      (found ? found->offset + address - found->start : 0));
		}
	}
	free(space.mappings);
}

static void any_bytes_become_text(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		char bytes[7] = "";
		const char *text;
		json_t *string;

		for (size_t j = 0; j < 6; j++)
			bytes[j] = (char)(below(2) ? 0x80 + below(0x40) : below(0x100));
		text = intern(bytes);
		string = json_string(text);
		CHECK(string && intern(text) == text && !strpbrk(text, "\n\033"));
		json_decref(string);
	}
	CHECK(!strcmp(intern("zoë 日本 \xed\xa0\x80"), "zoë 日本 \\xed\\xa0\\x80"));
}

#define FAKE_RINGS 2
#define FAKE_RING_SIZE 1024

static struct pfg_rings fake_rings(void)
{
	const size_t offset = sizeof(struct pfm_ring_hdr) +
			      FAKE_RINGS * sizeof(struct pfm_ring_control);
	struct pfm_ring_hdr *const header = allocate(1, offset + FAKE_RINGS * FAKE_RING_SIZE);

	*header = (struct pfm_ring_hdr){ .nr_rings = FAKE_RINGS,
					 .ring_size = FAKE_RING_SIZE,
					 .data_offset = offset };
	return (struct pfg_rings){ .header = header };
}

/* As the kernel does, with padding where an entry would wrap. */
static void put(struct pfg_rings *rings, size_t cpu, const void *entry, size_t size)
{
	char *const data = (char *)rings->header + rings->header->data_offset +
			   cpu * FAKE_RING_SIZE;
	struct pfm_ring_control *const control = &rings->header->rings[cpu];
	const uint16_t pad[] = { FAKE_RING_SIZE - control->head % FAKE_RING_SIZE,
				 PFM_RING_ENTRY_PAD };

	if (size > pad[0]) {
		memcpy(data + control->head % FAKE_RING_SIZE, pad, sizeof(pad));
		control->head += pad[0];
	}
	memcpy(data + control->head % FAKE_RING_SIZE, entry, size);
	control->head += size;
}

union named_record {
	struct pfm_ring_record record;
	char bytes[sizeof(struct pfm_ring_record) + 8];
};

static union named_record mapping_of(char letter, uint64_t time)
{
	union named_record named = { .bytes = "" };

	named.record = (struct pfm_ring_record){ .size = sizeof(named),
						 .flags = PFM_RING_ENTRY_RECORD,
						 .type = PFM_RECORD_MAP,
						 .pid = 1,
						 .tid = 2,
						 .time = time,
						 .start = 0x1000,
						 .length = 0x1000 };
	named.bytes[sizeof(named.record)] = letter;
	return named;
}

static void count_entry(const struct pfm_ring_entry *entry, void *count)
{
	*(size_t *)count += pfg_ring_record(entry) != NULL;
}

static void unsound_records_are_never_handed_over(void)
{
	struct pfg_rings rings = fake_rings();

	for (int round = 0; round < 100; round++) {
		union named_record named = mapping_of('a', 1);
		const uint64_t flaw = below(4);
		size_t count = 0;

		if (flaw == 1)
			memset(named.bytes + sizeof(named.record), 'a', 8);
		if (flaw == 2)
			named.record.build_id_size = sizeof(named.record.build_id) + 1 + below(999);
		if (flaw == 3)
			named.record.size = 8 * (1 + below(sizeof(named.record) / 8));
		put(&rings, below(FAKE_RINGS), &named, named.record.size);
		CHECK(pfg_rings_drain(&rings, UINT64_MAX, count_entry, &count) == !flaw);
		CHECK(count == !flaw);
	}
	free(rings.header);
}

static void count_sample(const struct pfm_ring_entry *entry, void *count)
{
	*(size_t *)count += pfg_ring_stack(entry) != NULL;
}

static void unsound_stacks_are_never_handed_over(void)
{
	struct pfg_rings rings = fake_rings();

	for (int round = 0; round < 100; round++) {
		struct {
			struct pfm_ring_entry entry;
			struct pfm_ring_stack stack;
			struct pfm_stack_piece piece;
			uint64_t words[2];
		} sample = { { .size = sizeof(sample), .flags = PFM_RING_ENTRY_STACK },
			     { .nr_pieces = 1 },
			     { .size = sizeof(sample.words) },
			     {} };
		const uint64_t flaw = below(4);
		size_t count = 0;

		if (flaw == 1)
			sample.stack.nr_pieces += 1 + below(999);
		if (flaw == 2)
			sample.piece.size += 1 + any_size() / 2;
		if (flaw == 3)
			sample.entry.size -= 8 * (1 + below(sizeof(sample.stack) / 8));
		put(&rings, below(FAKE_RINGS), &sample, sample.entry.size);
		CHECK(pfg_rings_drain(&rings, UINT64_MAX, count_sample, &count) == !flaw);
		CHECK(count == !flaw);
	}
	free(rings.header);
}

static size_t nr_right;

static void check_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	const struct results *const results = context;
	const char *const module = results->locations[results->stacks[stack].location].module;

	nr_right += module && module[0] == (char)sample->eventid;
}

/* Two CPUs map and sample one address in any order, and drains fall at any time. */
static void samples_meet_the_mapping_of_their_time(void)
{
	struct pfg_rings rings = fake_rings();
	struct results results = {};
	struct timeline timeline;
	size_t nr_samples = 0;
	char letter = 0;

	timeline_init(&timeline, &results, &(struct options){}, check_sample, &results);
	for (uint64_t time = 4; time < ROUNDS; time++) {
		const struct pfm_ring_entry sample = { .size = sizeof(sample),
						       .pid = 1,
						       .time = time,
						       .ip = 0x1234,
						       .eventid = letter };
		const uint64_t until = time == ROUNDS - 1 ? time : time - below(3);

		if (letter && below(2)) {
			put(&rings, below(FAKE_RINGS), &sample, sizeof(sample));
			nr_samples++;
		} else {
			const union named_record named =
				mapping_of(letter = (char)('a' + below(26)), time);

			put(&rings, below(FAKE_RINGS), &named, sizeof(named));
		}
		if (time % 3 && time != ROUNDS - 1)
			continue;
		CHECK(pfg_rings_drain(&rings, until, backlog_add, &timeline.backlog));
		timeline_play(&timeline);
	}
	free(rings.header);
	timeline_free(&timeline);
	results_free(&results);
	CHECK(nr_samples > ROUNDS / 3 && nr_right == nr_samples);
}

/* The fuzzer's entry point aborts if what was accepted cannot be saved and read again. */
static void damaged_results_are_refused_or_sound(void)
{
	static const char bytes[] = "0123456789\"-.[]{}e ";
	size_t size;
	char *const saved = read_file("tests/pfmon/saved.json", &size);

	CHECK(saved);
	for (int i = 0; i < 1000; i++) {
		const size_t place = below(size);
		const char original = saved[place];

		saved[place] = bytes[below(sizeof(bytes))];
		LLVMFuzzerTestOneInput((const uint8_t *)saved, size);
		saved[place] = original;
	}
	free(saved);
}

int main(void)
{
	RUN(numbers_read_back);
	RUN(bad_numbers_are_refused);
	RUN(times_and_shares_read_back);
	RUN(grouped_digits_are_never_a_list);
	RUN(cpu_lists_read_back);
	RUN(totals_are_the_sum_of_the_values_shown);
	RUN(intervals_pool_to_the_last_read);
	RUN(missing_ranks_are_the_rest_of_the_job);
	RUN(table_matches_an_array);
	RUN(mappings_match_an_array);
	RUN(any_bytes_become_text);
	RUN(unsound_records_are_never_handed_over);
	RUN(unsound_stacks_are_never_handed_over);
	RUN(samples_meet_the_mapping_of_their_time);
	RUN(damaged_results_are_refused_or_sound);
	return finish_tests();
}
