// SPDX-License-Identifier: MIT
/* The self-test's period against a model of perf's throttle, on CPUs faster than the emulator. */
#include "../check.h"
#include "selftest.h"

#define NS_PER_S 1000000000
#define MACHINES 20000

static const uint64_t tick_rates[] = { 100, 250, 300, 1000 };

struct machine {
	uint64_t hz, tick_ns, rate, period_ns;
};

/* From 0.1 to 20 instructions a nanosecond, and limits of every magnitude up to the default. */
static struct machine random_machine(void)
{
	struct machine machine = { .hz = tick_rates[random64() % COUNT_OF(tick_rates)] };

	machine.tick_ns = (NS_PER_S + machine.hz / 2) / machine.hz;
	machine.rate = 1 + random64() % (100000 >> random64() % 12);
	machine.period_ns = INSTRUCTION_PERIOD * 10 / (1 + random64() % 200);
	return machine;
}

/* What __perf_event_account_interrupt() leaves of the loop's overflows, from a random phase. */
static unsigned int overflows_under_throttle(const struct machine *machine, uint64_t period_ns)
{
	const uint64_t share = (machine->rate + machine->hz - 1) / machine->hz;
	uint64_t now = random64() % machine->tick_ns, tick = 0, interrupts = 0;
	const uint64_t end = now + LOOP_PERIODS * period_ns + period_ns / 2;
	unsigned int overflows = 0;

	while ((now += period_ns) < end) {
		overflows++;
		interrupts = now / machine->tick_ns == tick ? interrupts + 1 : 1;
		tick = now / machine->tick_ns;
		if (interrupts >= share)
			now = (tick + 1) * machine->tick_ns;
	}
	return overflows;
}

static uint64_t stretched_ns(const struct machine *machine)
{
	return machine->period_ns *
	       stretch_for(machine->period_ns, machine->tick_ns, machine->rate);
}

static void nothing_is_lost_even_at_thrice_the_speed(void)
{
	for (int i = 0; i < MACHINES; i++) {
		const struct machine machine = random_machine();

		if (machine.rate > machine.hz)
			CHECK_EQ(overflows_under_throttle(&machine, stretched_ns(&machine) / 3),
				 LOOP_PERIODS);
	}
}

static void any_limit_keeps_the_tolerance_and_takes_seconds(void)
{
	for (int i = 0; i < MACHINES; i++) {
		const struct machine machine = random_machine();

		CHECK_RANGE(overflows_under_throttle(&machine, stretched_ns(&machine)),
			    LOOP_PERIODS - 2, LOOP_PERIODS);
		CHECK_RANGE(LOOP_PERIODS * stretched_ns(&machine), 1, 8LL * NS_PER_S);
	}
}

static void the_model_throttles_a_fixed_period(void)
{
	const struct machine guest = { .hz = 250, .tick_ns = 4000000, .rate = 500 };

	/* The loop touches at most two ticks, each of which allows two overflows. */
	CHECK_RANGE(overflows_under_throttle(&guest, INSTRUCTION_PERIOD / 10), 2, 4);
}

static void the_default_limit_stretches_nothing(void)
{
	CHECK_EQ(stretch_for(INSTRUCTION_PERIOD / 10, 4000000, 100000), 1);
}

int main(void)
{
	RUN(nothing_is_lost_even_at_thrice_the_speed);
	RUN(any_limit_keeps_the_tolerance_and_takes_seconds);
	RUN(the_model_throttles_a_fixed_period);
	RUN(the_default_limit_stretches_nothing);
	return finish_tests();
}
