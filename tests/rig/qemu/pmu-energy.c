// SPDX-License-Identifier: GPL-2.0
/*
 * RAPL's energy counters.  Each domain draws a constant power, and no two the same, so a count
 * follows from the time and shows where it was read.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "tcg/pmu-state.h"

#define MSR_INTEL_POWER_UNIT 0x606
#define MSR_INTEL_PACKAGE_ENERGY 0x611
#define MSR_INTEL_DRAM_ENERGY 0x619
#define MSR_INTEL_PLATFORM_ENERGY 0x64d
#define MSR_AMD_POWER_UNIT 0xc0010299
#define MSR_AMD_CORE_ENERGY 0xc001029a
#define MSR_AMD_PACKAGE_ENERGY 0xc001029b

/* A count is 2^-unit joules.  The platform's are whole joules, whatever the register says. */
#define INTEL_UNIT 14
#define AMD_UNIT 16
#define PLATFORM_UNIT 0
#define OTHER_UNITS 0x000a0003 /* of time and of power */

/* Linux polls for wraps as if no socket drew more than 200 W. */
#define PACKAGE_WATTS(socket) (100 + 20 * (socket))
#define DRAM_WATTS(socket) (10 + 2 * (socket))
#define CORE_WATTS 5
#define PLATFORM_WATTS 1000

/* Linux takes a counter that reads zero for one that is not there. */
#define COUNT_AT_POWER_ON 0xf0000000u

static uint64_t now_ms(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);
	const uint32_t could_do_io = cs->can_do_io;
	uint64_t now;

	/* RDMSR does not end its block, so icount gives the time at which that will end. */
	cs->can_do_io = 1;
	now = qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL);
	cs->can_do_io = could_do_io;
	return now;
}

/* As on hardware, the count moves once a millisecond. */
static uint32_t energy(CPUX86State *env, unsigned int watts, unsigned int unit)
{
	return COUNT_AT_POWER_ON + ((unsigned __int128)now_ms(env) * watts << unit) / 1000;
}

static bool read_intel(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const unsigned int unit = pmu_energy_unit ?: INTEL_UNIT;
	const int socket = env_archcpu(env)->socket_id;

	switch (msr) {
	case MSR_INTEL_POWER_UNIT:
		*value = OTHER_UNITS | unit << 8;
		return true;
	case MSR_INTEL_PACKAGE_ENERGY:
		*value = energy(env, PACKAGE_WATTS(socket), unit);
		return true;
	case MSR_INTEL_DRAM_ENERGY:
		*value = energy(env, DRAM_WATTS(socket), unit);
		return true;
	case MSR_INTEL_PLATFORM_ENERGY:
		/* Only one socket is wired to the power supply's meter. */
		*value = socket ? 0 : energy(env, PLATFORM_WATTS, PLATFORM_UNIT);
		return true;
	default:
		return false;
	}
}

static bool read_amd(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const unsigned int unit = pmu_energy_unit ?: AMD_UNIT;

	switch (msr) {
	case MSR_AMD_POWER_UNIT:
		*value = OTHER_UNITS | unit << 8;
		return true;
	case MSR_AMD_CORE_ENERGY:
		*value = energy(env, CORE_WATTS, unit);
		return true;
	case MSR_AMD_PACKAGE_ENERGY:
		*value = energy(env, PACKAGE_WATTS(env_archcpu(env)->socket_id), unit);
		return true;
	default:
		return false;
	}
}

bool pmu_read_energy(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const struct pmu_model *model = env->pmu->model;

	if (!model->has_energy)
		return false;
	return model->intel_version ? read_intel(env, msr, value) : read_amd(env, msr, value);
}
