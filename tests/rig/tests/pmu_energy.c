// SPDX-License-Identifier: GPL-2.0
/* Energy is a known power times the milliseconds that the TSC shows, on spr and zen4. */
#include "pmu_msr.h"
#include "pmu_socket.h"

#define INTEL_POWER_UNIT 0x606
#define INTEL_PACKAGE_ENERGY 0x611
#define AMD_POWER_UNIT 0xc0010299
#define AMD_CORE_ENERGY 0xc001029a

/* perf's events, which count 2^-32 J. */
enum {
	PACKAGE = 2,
	DRAM = 3,
	PLATFORM = 5
};

/* Longer than a package takes to wrap with --energy-unit 28. */
#define LONG_MS 170
#define SHORT_MS 7

struct reading {
	uint64_t ms, count;
};

static uint64_t now_ms(void)
{
	return __builtin_ia32_rdtsc() / 1000000;
}

/* Repeats the read until it has fallen within one millisecond.  @msr is 0 for an event. */
static struct reading read_timed(int fd, uint32_t msr)
{
	struct reading reading;

	do {
		reading.ms = now_ms();
		reading.count = msr ? read_msr(fd, msr) : read_count(fd);
	} while (reading.ms != now_ms());
	return reading;
}

/* An idle machine follows the host's clock, and could sleep through the driver's timer. */
static void stay_busy_until(uint64_t ms)
{
	while (now_ms() < ms)
		run_counted(-1, loop_nops, 1000, NULL);
}

static uint64_t counts_by(uint64_t ms, unsigned int watts, unsigned int unit)
{
	return (ms * watts << unit) / 1000;
}

static unsigned int energy_unit(void)
{
	const int msrs = open_msrs();
	const uint64_t units = read_msr(msrs,
					this_model() == SPR ? INTEL_POWER_UNIT : AMD_POWER_UNIT);

	close(msrs);
	return units >> 8 & 0x1f;
}

static void check_power(struct __test_metadata *_metadata, int event, int socket,
			unsigned int watts, unsigned int ms)
{
	const unsigned int unit = event == PLATFORM ? 0 : energy_unit();
	const int fd = open_socket_event("power", event, socket);
	struct reading first, last;

	ASSERT_GE(fd, 0);
	/* perf reads on the caller's CPU if that is in the socket, so each end has another. */
	ASSERT_EQ(0, pin_to_cpu(socket * cpus_per_socket()));
	first = read_timed(fd, 0);
	ASSERT_EQ(0, pin_to_cpu((socket + 1) * cpus_per_socket() - 1));
	stay_busy_until(first.ms + ms);
	last = read_timed(fd, 0);

	EXPECT_EQ((counts_by(last.ms, watts, unit) - counts_by(first.ms, watts, unit))
			  << (32 - unit),
		  last.count - first.count)
	TH_LOG("event %d of socket %d", event, socket);
	close(fd);
}

TEST(each_package_draws_its_own_power)
{
	check_power(_metadata, PACKAGE, 0, 100, LONG_MS);
	check_power(_metadata, PACKAGE, 1, 120, LONG_MS);
}

TEST(only_intel_has_dram_and_platform)
{
	if (this_model() != SPR) {
		EXPECT_EQ(-1, open_socket_event("power", DRAM, 0));
		EXPECT_EQ(-1, open_socket_event("power", PLATFORM, 0));
		return;
	}
	check_power(_metadata, DRAM, 0, 10, SHORT_MS);
	check_power(_metadata, DRAM, 1, 12, SHORT_MS);
	check_power(_metadata, PLATFORM, 0, 1000, SHORT_MS);
	check_power(_metadata, PLATFORM, 1, 0, SHORT_MS);
}

/* Intel's package, or AMD's core, which Linux 6.12 does not read. */
TEST(a_register_has_32_bits_and_does_not_start_from_zero)
{
	const bool intel = this_model() == SPR;
	const unsigned int unit = energy_unit();
	const struct reading reading = read_timed(open_msrs(),
						  intel ? INTEL_PACKAGE_ENERGY : AMD_CORE_ENERGY);

	EXPECT_EQ((uint32_t)(0xf0000000 + counts_by(reading.ms, intel ? 100 : 5, unit)),
		  reading.count);
}

TEST_HARNESS_MAIN
