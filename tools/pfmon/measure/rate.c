// SPDX-License-Identifier: MIT
/*
 * The kernel's periods are fixed while it samples.  So a frequency holds for time and for cycles,
 * whose pace is known beforehand, and other events get a period that suits their usual pace.
 */
#include "measure/rate.h"

#include <string.h>

#include "base/procfs.h"

#define DEFAULT_FREQUENCY 1000
/* The kernel's limit is for each tick, and periods vary. */
#define THROTTLE_MARGIN 2
#define INSTRUCTIONS_IN_A_CYCLE 4
/* Of cycles to another event of the PMU, for the period's sake. */
#define RARITY 20
#define FAULTS_PERIOD 100
#define CHAIN_LENGTH 100
#define CHAIN_ROUNDS 250
#define CHAIN_TRIES 3

/* Each of these additions waits for the last, and takes one cycle. */
static uint64_t timed_hertz(void)
{
	uint64_t fastest = UINT64_MAX, sum = 1;

	for (int attempt = 0; attempt < CHAIN_TRIES; attempt++) {
		const uint64_t start = monotonic_ns();
		uint64_t took;

		for (int round = 0; round < CHAIN_ROUNDS; round++)
			__asm__ volatile(".rept %c1; add %0, %0; .endr"
					 : "+r"(sum)
					 : "i"(CHAIN_LENGTH)
					 : "cc");
		took = monotonic_ns() - start + 1;
		fastest = took < fastest ? took : fastest;
	}
	return CHAIN_LENGTH * CHAIN_ROUNDS * NS_PER_S / fastest;
}

static uint64_t to_two_digits(uint64_t number)
{
	uint64_t unit = 1;

	while (number / unit >= 100)
		unit *= 10;
	return (number + unit / 2) / unit * unit;
}

/* A CPU that can change its pace has been idle, and is slow now.  Without a driver it cannot. */
static uint64_t cpu_hertz(void)
{
	static uint64_t hertz;

	if (!hertz)
		hertz = 1000 *
			read_setting("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
	if (!hertz)
		hertz = timed_hertz();
	return to_two_digits(hertz);
}

static uint64_t allowed_frequency(const struct options *options, struct results *results,
				  uint64_t margin)
{
	const uint64_t wanted = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
	static uint64_t limit; /* the kernel may lower it, but repeated runs must agree */
	uint64_t most;

	if (!limit)
		limit = read_setting("/proc/sys/kernel/perf_event_max_sample_rate");
	most = limit > margin ? limit / margin : 1;
	if (!limit || wanted <= most)
		return wanted;
	results_remark(
		results,
		"the frequency was lowered to %ju, or the kernel would throttle it; raise kernel.perf_event_max_sample_rate",
		(uintmax_t)most);
	return most;
}

static bool counts(const struct pfg_event *event, const char *generic_name)
{
	struct pfg_event known;

	return !pfg_event_find(generic_name, &known, NULL) && known.code == event->code &&
	       pfg_event_is_software(&known) == pfg_event_is_software(event);
}

static uint64_t mean_period(const struct pfg_event *event, const struct options *options,
			    struct results *results, struct event *described)
{
	if (pfg_event_is_clock(event) || counts(event, "cycles") || counts(event, "ref-cycles")) {
		described->frequency = allowed_frequency(options, results, THROTTLE_MARGIN);
		return (pfg_event_is_clock(event) ? NS_PER_S : cpu_hertz()) / described->frequency;
	}
	if (counts(event, "instructions")) {
		described->frequency = allowed_frequency(options, results,
							 INSTRUCTIONS_IN_A_CYCLE * THROTTLE_MARGIN);
		return cpu_hertz() / described->frequency;
	}
	if (options->frequency)
		die("--frequency is for cycles, instructions and the clocks; give %s a period with --long-smpl-periods",
		    described->name);
	if (pfg_event_is_software(event))
		return counts(event, "page-faults") || counts(event, "minor-faults") ?
			       FAULTS_PERIOD :
			       1;
	described->frequency = allowed_frequency(options, results, RARITY * THROTTLE_MARGIN);
	return cpu_hertz() / described->frequency / RARITY;
}

void rate_choose(const struct pfg_event *event, const struct options *options,
		 struct results *results, struct pfg_period *period, struct event *described)
{
	const uint64_t mean = mean_period(event, options, results, described);
	uint64_t spread = 1;

	/* With a fixed period, a loop of the same length would be sampled at one place only. */
	while (4 * spread <= mean)
		spread *= 2;
	described->period = mean ? mean : 1;
	period->random_mask = spread - 1;
	period->events = period->after_restart = described->period - spread / 2;
}
