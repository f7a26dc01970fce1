// SPDX-License-Identifier: MIT
/* What programs do with any libpapi.  Counts are in millions, so the library's own do not show. */
#include <err.h>
#include <papi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define MILLION 1000000
#define MUST(call) must(call, #call)

static volatile int overflows;

extern const char spin_begin[], spin_end[];

static void must(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

/* Two instructions in a round, the second a branch. */
static __attribute__((noinline)) void spin(long rounds)
{
	asm volatile("spin_begin: dec %0; jnz spin_begin; spin_end:" : "+r"(rounds) : : "cc");
}

static int make_set(void)
{
	int set = PAPI_NULL;

	MUST(PAPI_create_eventset(&set));
	MUST(PAPI_assign_eventset_component(set, PAPI_get_component_index("perf_event")));
	return set;
}

static void measure(const char *title, int set, long rounds)
{
	long long values[8];

	MUST(PAPI_start(set));
	spin(rounds);
	MUST(PAPI_stop(set, values));
	printf("%s", title);
	for (int i = 0; i < PAPI_num_events(set); i++)
		printf(" %lld", (values[i] + MILLION / 2) / MILLION);
	printf("\n");
}

static void count(void)
{
	const int set = make_set();

	MUST(PAPI_add_event(set, PAPI_TOT_INS));
	MUST(PAPI_add_named_event(set, "perf_event:::BR_INST_RETIRED:ALL_BRANCHES"));
	measure("counts", set, 2 * MILLION);
	MUST(PAPI_cleanup_eventset(set));
}

static void on_overflow(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)context;
	overflows += vector == 1;
}

static void overflow(void)
{
	const int set = make_set();

	MUST(PAPI_add_event(set, PAPI_TOT_INS));
	MUST(PAPI_overflow(set, PAPI_TOT_INS, MILLION, 0, on_overflow));
	measure("overflow", set, 2 * MILLION + MILLION / 10);
	printf("calls %d\n", overflows);
	MUST(PAPI_cleanup_eventset(set));
}

static void profile(void)
{
	const int set = make_set();
	unsigned short buckets[8] = { 0 };
	int samples = 0;

	MUST(PAPI_add_event(set, PAPI_TOT_INS));
	MUST(PAPI_profil(buckets, sizeof(buckets), (char *)spin_begin, 65536, set, PAPI_TOT_INS,
			 MILLION, PAPI_PROFIL_POSIX));
	measure("profil", set, 2 * MILLION + MILLION / 10);
	for (int i = 0; i <= (spin_end - spin_begin) / 2; i++)
		samples += buckets[i];
	printf("samples %d\n", samples);
}

/* Six events for four counters. */
static void multiplex(void)
{
	const int set = make_set();
	long long values[6];
	char name[64];

	MUST(PAPI_multiplex_init());
	MUST(PAPI_set_multiplex(set));
	for (int i = 0; i < 6; i++) {
		snprintf(name, sizeof(name), "BR_INST_RETIRED:ALL_BRANCHES:c=%d", i ? i + 1 : 0);
		MUST(PAPI_add_named_event(set, name));
	}
	MUST(PAPI_start(set));
	spin(10 * MILLION);
	MUST(PAPI_stop(set, values));
	printf("multiplex %lld\n", (values[0] + MILLION / 2) / MILLION);
}

static void fault(void)
{
	const size_t page = 4096, size = 500 * page;
	char *const memory = mmap(NULL, size, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const int set = make_set();
	long long value;

	MUST(PAPI_add_named_event(set, "perf::PAGE-FAULTS"));
	MUST(PAPI_start(set));
	for (size_t i = 0; i < size; i += page)
		memory[i] = 1;
	MUST(PAPI_stop(set, &value));
	printf("%lld hundred faults\n", value / 100);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "regions")) {
		MUST(PAPI_hl_region_begin("loop"));
		spin(MILLION);
		MUST(PAPI_hl_region_end("loop"));
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "faults")) {
		MUST(PAPI_library_init(PAPI_VER_CURRENT));
		fault();
		return 0;
	}
	if (argc > 1)
		MUST(PAPI_disable_component_by_name(argv[1]));
	MUST(PAPI_library_init(PAPI_VER_CURRENT));
	printf("%s\n", PAPI_get_component_info(0)->name);
	if (PAPI_get_component_info(0)->disabled)
		errx(1, "%s", PAPI_get_component_info(0)->disabled_reason);
	count();
	overflow();
	profile();
	multiplex();
	return 0;
}
