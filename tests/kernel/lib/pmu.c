// SPDX-License-Identifier: GPL-2.0
/* What this processor's PMU has, how to program it, and how far to trust it. */
#include <cpuid.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/sysinfo.h>

#include "support.h"

/* The emulator of the project's test rig answers this CPUID leaf, and these RDPMC indices. */
#define EMULATOR_LEAF 0x40000001u
#define EMULATOR_SIGNATURE 0x554d5052u
#define EMULATOR_USER_TOTAL 0x10000000
#define EMULATOR_KERNEL_TOTAL 0x10000001

/* Families and models, as CPUID's leaf 1 has them above the stepping. */
#define SAPPHIRE_RAPIDS 0x806f
#define GENOA 0xa10f1

#define MAX_RIVALS 64

static int rivals[MAX_RIVALS], nr_rivals;

const struct pmu *pmu(void)
{
	static struct pmu found;

	if (!found.nr_general) {
		const int fd = MUST(create_context(0));
		const __u64 pmds = set_info(fd, 0).set_avail_pmds[0];

		close(fd);
		found.intel = __builtin_cpu_is("intel");
		found.nr_general = __builtin_popcountll(pmds & (BIT(PMD_FIXED) - 1));
		found.nr_fixed = __builtin_popcountll(pmds >> PMD_FIXED);
	}
	return &found;
}

static __u64 event_code(enum event event)
{
	static const __u8 intel[] = { [INSTRUCTIONS] = 0xc0, [CYCLES] = 0x3c, [BRANCHES] = 0xc4 };
	static const __u8 amd[] = { [INSTRUCTIONS] = 0xc0, [CYCLES] = 0x76, [BRANCHES] = 0xc2 };

	return __builtin_cpu_is("intel") ? intel[event] : amd[event];
}

__u64 selector(enum event event, enum level level)
{
	return event_code(event) | SEL_ENABLE | SEL_INTERRUPT | (level & USER ? SEL_USER : 0) |
	       (level & KERNEL ? SEL_KERNEL : 0);
}

__u64 fixed_control(int pmd, enum level level)
{
	return (__u64)level << 4 * (pmd - PMD_FIXED);
}

void count_on(int fd, int set, int reg, enum event event, enum level level)
{
	MUST(write_pmc(fd, set, reg, selector(event, level)));
	MUST(write_pmd(fd, set, reg, 0));
}

int counting_context(__u32 flags)
{
	const int fd = MUST(create_context(flags));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	return fd;
}

int notifying_context(__u32 flags, __u64 period)
{
	const int fd = counting_context(flags);

	MUST(arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
	return fd;
}

static int perf_open(enum event event, pid_t thread, int cpu, bool pinned)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_RAW,
		.config = event_code(event),
		.pinned = pinned,
		.exclude_kernel = 1,
	};

	return or_errno(syscall(SYS_perf_event_open, &attr, thread, cpu, -1, 0));
}

int perf_open_instructions(pid_t thread, int cpu)
{
	return perf_open(INSTRUCTIONS, thread, cpu, thread == -1);
}

int perf_open_branches(pid_t thread, int cpu, bool pinned)
{
	return perf_open(BRANCHES, thread, cpu, pinned);
}

void perf_take_counters(int cpu)
{
	for (int i = 0; i < pmu()->nr_general; i++) {
		if (nr_rivals == MAX_RIVALS)
			fail("more than %d rival events", MAX_RIVALS);
		rivals[nr_rivals++] = MUST(perf_open_branches(-1, cpu, true));
	}
}

void perf_release_counters(void)
{
	while (nr_rivals)
		close(rivals[--nr_rivals]);
}

/* Negative on any other machine. */
static int emulated_skid(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(EMULATOR_LEAF, 0, eax, ebx, ecx, edx);
	return ebx == EMULATOR_SIGNATURE ? ecx : -1;
}

bool pmu_is_emulated(void)
{
	return emulated_skid() >= 0;
}

static bool emulates(unsigned int model)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return pmu_is_emulated() && eax >> 4 == model;
}

bool pmu_is_emulated_spr(void)
{
	return emulates(SAPPHIRE_RAPIDS);
}

bool pmu_is_emulated_zen4(void)
{
	return emulates(GENOA);
}

bool pmu_is_exact(void)
{
	return emulated_skid() == 0;
}

__u64 cpu_instructions(void)
{
	if (!pmu_is_emulated())
		return 0;
	return __builtin_ia32_rdpmc(EMULATOR_USER_TOTAL) +
	       __builtin_ia32_rdpmc(EMULATOR_KERNEL_TOTAL);
}

__u64 machine_instructions(void)
{
	__u64 total = 0;
	cpu_set_t allowed;

	if (!pmu_is_emulated())
		return 0;

	MUST(or_errno(sched_getaffinity(0, sizeof(allowed), &allowed)));
	for (int cpu = get_nprocs() - 1; cpu >= 0; cpu--) {
		pin_to_cpu(cpu);
		total += cpu_instructions();
	}
	MUST(or_errno(sched_setaffinity(0, sizeof(allowed), &allowed)));
	return total;
}

bool is_near(__u64 expected, __u64 seen, __u64 slack)
{
	const bool negative = (__s64)expected < 0;
	const __u64 size = negative ? -expected : expected;
	const __s64 excess = negative ? expected - seen : seen - expected;

	/* Counts may be off by a further 1%.  Addresses and values near a wrap may not. */
	if (slack != ADDRESS_SLACK && expected < BIT(40))
		slack += expected / 100;
	if (excess >= 0)
		return excess <= slack;
	return -(__u64)excess <= slack && -(__u64)excess <= size / 2;
}

__u64 measured(__u64 expected, __u64 seen, __u64 slack)
{
	return !pmu_is_exact() && is_near(expected, seen, slack) ? expected : seen;
}

static void set_policy(pid_t thread, int policy, int priority)
{
	const struct sched_param param = { .sched_priority = priority };

	if (pmu_is_exact() && !geteuid())
		MUST(or_errno(sched_setscheduler(thread, policy | SCHED_RESET_ON_FORK, &param)));
}

void forbid_preemption(pid_t thread)
{
	set_policy(thread, SCHED_FIFO, thread ? 1 : 2);
}

void allow_preemption(pid_t thread)
{
	set_policy(thread, SCHED_OTHER, 0);
}

__u64 nops_address(__u64 instructions)
{
	const __u64 index = (instructions - RUN_INSTRUCTIONS_BEFORE_LOOP) % NOPS_LENGTH;

	/* A NOP has one byte, and the decrement before the jump has three. */
	return (uintptr_t)loop_nops + index + (index == NOPS_LENGTH - 1 ? 2 : 0);
}
