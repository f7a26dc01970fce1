// SPDX-License-Identifier: MIT
/*
 * The rows that use PAPI.  This is linked twice, to the perfmon component and to the perf_event
 * one.  Arguments are patterns of rows; none means all.
 */
#include <inttypes.h>
#include <papi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "compress.h"
#include "meter.h"

#define PROFILED_PERIODS 4000
#define PROFILE_BUCKETS 16
#define BUCKET_PER_TWO_BYTES 0x10000

#define MUST(call) must(#call, call)

struct row {
	const char *name;
	struct cost (*run)(const struct row *row);
	int nr_events;
	int period;
};

static const char *side;
static int events[NR_EVENTS], set, other_set;
static long long values[NR_EVENTS];
static volatile uint64_t overflows, in_spin;

static inline void must(const char *call, int result)
{
	if (__builtin_expect(result != PAPI_OK, 0))
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

/* Debian's PAPI 7.0 has no presets for Sapphire Rapids and Zen 4. */
static int preset_or_native(int code, const char *native)
{
	PAPI_event_info_t info;

	MUST(PAPI_get_event_info(code, &info));
	if (!info.count)
		MUST(PAPI_event_name_to_code(native, &code));
	return code;
}

static void initialise(void)
{
	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		errx(1, "PAPI did not initialise");
	MUST(PAPI_thread_init(pthread_self));

	events[INSTRUCTIONS] = preset_or_native(PAPI_TOT_INS, "perf::INSTRUCTIONS");
	events[CYCLES] = preset_or_native(PAPI_TOT_CYC, "perf::CYCLES");
	/* On Core 2, PAPI_BR_INS counts speculated branches too. */
	if (__builtin_cpu_is("core2"))
		MUST(PAPI_event_name_to_code("BRANCH_INSTRUCTIONS_RETIRED", &events[BRANCHES]));
	else
		events[BRANCHES] = preset_or_native(PAPI_BR_INS, "perf::BRANCHES");
}

static int create_set(int nr_events)
{
	int created = PAPI_NULL;

	MUST(PAPI_create_eventset(&created));
	MUST(PAPI_add_events(created, events, nr_events));
	return created;
}

static void prepare(const struct row *row)
{
	initialise();
	set = create_set(row->nr_events);
}

static void check_running(int which, int nr_events)
{
	long long before[NR_EVENTS];

	MUST(PAPI_read(which, before));
	spin(CHECKED_SPIN);
	MUST(PAPI_stop(which, values));
	check_counts((const uint64_t *)before, (const uint64_t *)values, nr_events);
}

static void check_stopped(int which, int nr_events)
{
	static const uint64_t zeros[NR_EVENTS];

	spin(CHECKED_SPIN);
	MUST(PAPI_start(which));
	spin(CHECKED_SPIN);
	MUST(PAPI_stop(which, values));
	check_counts(zeros, (const uint64_t *)values, nr_events);
}

static void read_set(void)
{
	MUST(PAPI_read(set, values));
}

static struct cost run_read(const struct row *row)
{
	struct cost cost;

	prepare(row);
	MUST(PAPI_start(set));
	cost = measure_call(read_set);
	check_running(set, row->nr_events);
	return cost;
}

static void start_stop(void)
{
	MUST(PAPI_start(set));
	MUST(PAPI_stop(set, values));
}

static struct cost run_start_stop(const struct row *row)
{
	struct cost cost;

	prepare(row);
	cost = measure_call(start_stop);
	check_stopped(set, row->nr_events);
	return cost;
}

static void idle(void)
{
	usleep(IDLE_US);
}

static struct cost run_cold_start_stop(const struct row *row)
{
	struct cost cost;

	prepare(row);
	cost = measure(&(struct job){ .operation = start_stop, .before = idle, .repetitions = 31 });
	check_stopped(set, row->nr_events);
	return cost;
}

static void first_set(void)
{
	initialise();
	set = create_set(NR_EVENTS);
}

static void check_first_set(void)
{
	check_stopped(set, NR_EVENTS);
}

/* One start alone varies by 1%, with the number of timer ticks that fall into it. */
static struct cost run_init(const struct row *row __attribute__((unused)))
{
	return measure(&(struct job){ .operation = first_set,
				      .after = check_first_set,
				      .repetitions = 21,
				      .new_process = true });
}

static void start_stop_both(void)
{
	start_stop();
	MUST(PAPI_start(other_set));
	MUST(PAPI_stop(other_set, values));
}

static struct cost run_two_sets(const struct row *row)
{
	struct cost cost;

	prepare(row);
	other_set = create_set(row->nr_events);
	cost = measure(&(struct job){ .operation = start_stop_both, .repetitions = 201 });
	check_stopped(set, row->nr_events);
	check_stopped(other_set, row->nr_events);
	return cost;
}

static void on_overflow(int which __attribute__((unused)), void *address,
			long long vector __attribute__((unused)),
			void *context __attribute__((unused)))
{
	in_spin += is_in_spin((uintptr_t)address);
	overflows++;
}

static uint64_t count_overflows(void)
{
	return overflows;
}

/* PAPI_stop() reads before it stops, so one more sample can come. */
static void check_samples(uint64_t samples, uint64_t least, int period)
{
	const uint64_t periods = values[INSTRUCTIONS] / period;

	if (samples < least || samples < periods || samples > periods + 1)
		errx(1, "%lld instructions gave %" PRIu64 " samples at period %d",
		     values[INSTRUCTIONS], samples, period);
}

static struct cost run_overflow(const struct row *row)
{
	const struct cost loop = measure_loop();
	struct cost cost;

	prepare(row);
	MUST(PAPI_overflow(set, events[INSTRUCTIONS], PERIOD, 0, on_overflow));
	MUST(PAPI_start(set));
	cost = measure_sample(count_overflows, loop);
	MUST(PAPI_stop(set, values));
	check_samples(overflows, REPETITIONS, PERIOD);
	check_addresses(in_spin, overflows);
	return cost;
}

static void spin_long(void)
{
	spin((uint64_t)PROFILED_PERIODS * PERIOD);
}

static void spin_profiled(void)
{
	MUST(PAPI_start(set));
	spin_long();
	MUST(PAPI_stop(set, values));
}

/* A median would miss the emptying of the buffer, so the mean of a long run takes its place. */
static struct cost run_profil(const struct row *row)
{
	const struct cost loop = measure_loop(), long_loop = measure_once(spin_long);
	uint32_t buckets[PROFILE_BUCKETS] = { 0 };
	struct cost cost, whole;
	uint64_t samples = 0;

	prepare(row);
	MUST(PAPI_profil(buckets, sizeof(buckets), (void *)spin, BUCKET_PER_TWO_BYTES, set,
			 events[INSTRUCTIONS], PERIOD, PAPI_PROFIL_BUCKET_32));
	MUST(PAPI_start(set));
	cost = measure_period(loop);
	MUST(PAPI_stop(set, values));

	memset(buckets, 0, sizeof(buckets));
	whole = cost_less(measure_once(spin_profiled), long_loop);
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		samples += buckets[i];
	if (samples < PROFILED_PERIODS * 99 / 100)
		errx(1, "the profile has %" PRIu64 " samples in %d periods", samples,
		     PROFILED_PERIODS);
	cost.median = whole.median / (values[INSTRUCTIONS] / PERIOD);
	return cost;
}

static void set_up_thread(void)
{
	MUST(PAPI_register_thread());
	set = create_set(NR_EVENTS);
	MUST(PAPI_start(set));
}

static void tear_down_thread(void)
{
	check_running(set, NR_EVENTS);
	MUST(PAPI_cleanup_eventset(set));
	MUST(PAPI_destroy_eventset(&set));
	MUST(PAPI_unregister_thread());
}

static struct cost run_thread(const struct row *row __attribute__((unused)))
{
	initialise();
	return measure(&(struct job){ .operation = set_up_thread,
				      .after = tear_down_thread,
				      .repetitions = 101,
				      .new_thread = true });
}

static const struct row *program_row;

static void sampled_program(void)
{
	prepare(program_row);
	MUST(PAPI_overflow(set, events[INSTRUCTIONS], program_row->period, 0, on_overflow));
	MUST(PAPI_start(set));
	compress_text();
	MUST(PAPI_stop(set, values));
	PAPI_shutdown();
}

static struct cost run_program(const struct row *row)
{
	struct cost cost;

	program_row = row;
	cost = measure_once(row->period ? sampled_program : compress_text);
	if (row->period)
		check_samples(overflows, 1, row->period);
	return cost;
}

static const struct row rows[] = {
	{ "papi-read-1", run_read, .nr_events = 1 },
	{ "papi-read-3", run_read, .nr_events = 3 },
	{ "papi-start-stop", run_start_stop, .nr_events = 3 },
	{ "papi-start-stop-cold", run_cold_start_stop, .nr_events = 3 },
	{ "papi-init", run_init, .nr_events = 3 },
	{ "papi-two-sets", run_two_sets, .nr_events = 3 },
	{ "papi-overflow-1", run_overflow, .nr_events = 1 },
	{ "papi-overflow-3", run_overflow, .nr_events = 3 },
	{ "papi-profil", run_profil, .nr_events = 1 },
	{ "papi-thread", run_thread, .nr_events = 3 },
	{ "program-alone", run_program, .period = 0 },
	{ "program-1e5", run_program, .nr_events = 1, .period = 100000 },
	{ "program-1e6", run_program, .nr_events = 1, .period = 1000000 },
};

static void run_row(const void *argument)
{
	const struct row *const row = argument;

	record(row->name, side, row->run(row));
}

static void check_component(const void *name)
{
	const PAPI_component_info_t *component;

	initialise();
	component = PAPI_get_component_info(0);
	if (strcmp(component->name, name) || !component->fast_counter_read)
		errx(1, "PAPI's CPU component is %s, and must be %s with RDPMC", component->name,
		     (const char *)name);
}

int main(int argc __attribute__((unused)), char **argv)
{
	side = strcmp(COMPONENT, "perfmon") ? "peer" : "ours";
	meter_init();
	isolate("finding the component", check_component, COMPONENT);
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (is_wanted(argv, row->name, side))
			isolate(row->name, run_row, row);
	return 0;
}
