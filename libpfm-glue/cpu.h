/* SPDX-License-Identifier: MIT */
/* The CPUs between which events differ. */
#ifndef PFG_CPU_H
#define PFG_CPU_H

#include <stdint.h>

/* A bit each, so that a row of a table can be for several. */
enum cpu {
	CPU_OTHER_INTEL = 1 << 0,
	CPU_CORE2 = 1 << 1,
	CPU_NEHALEM = 1 << 2,
	CPU_WESTMERE = 1 << 3,
	CPU_SNB = 1 << 4, /* Sandy Bridge */
	CPU_IVB = 1 << 5, /* Ivy Bridge */
	CPU_IVT = 1 << 6, /* its server, Ivy Town */
	CPU_HSW = 1 << 7, /* Haswell */
	CPU_BDW = 1 << 8, /* Broadwell */
	CPU_SKL = 1 << 9, /* Skylake to Cascade Lake */
	CPU_ICL = 1 << 10, /* Ice Lake to Rocket Lake */
	CPU_ICX = 1 << 11, /* Ice Lake's server */
	CPU_SPR = 1 << 12, /* Sapphire Rapids */
	CPU_EMR = 1 << 13, /* Emerald Rapids */
	CPU_GNR = 1 << 14, /* Granite Rapids */

	CPU_AMD_K7 = 1 << 20, /* and all others before Zen */
	CPU_ZEN1 = 1 << 21,
	CPU_ZEN2 = 1 << 22,
	CPU_ZEN3 = 1 << 23,
	CPU_ZEN4 = 1 << 24,
	CPU_ZEN5 = 1 << 25,
	CPU_LATER_ZEN = 1 << 26,
};

#define CPUS_INTEL (CPU_AMD_K7 - 1)
#define CPUS_IVY (CPU_IVB | CPU_IVT)
#define CPUS_WELLS (CPU_HSW | CPU_BDW)
#define CPUS_ICE (CPU_ICL | CPU_ICX)
#define CPUS_RAPIDS (CPU_SPR | CPU_EMR | CPU_GNR)
#define CPUS_ZEN45 (CPU_ZEN4 | CPU_ZEN5)
#define CPUS_ZEN (CPU_ZEN1 | CPU_ZEN2 | CPU_ZEN3 | CPUS_ZEN45 | CPU_LATER_ZEN)
#define CPUS_AMD (CPU_AMD_K7 | CPUS_ZEN)
#define CPUS_ALL (CPUS_INTEL | CPUS_AMD)

/* The table to use for a CPU that libpfm4 does not recognise. */
struct stand_in {
	enum cpu cpu;
	int table_id;
	const char *name; /* what a later libpfm4 calls the CPU's own */
	const char *description;
};

/* vendor begins as CPUID's string does.  Intel's CPUs that need no stand-in are CPU_OTHER_INTEL. */
enum cpu pfg_cpu_of_id(const char *vendor, unsigned int family, unsigned int model);
enum cpu pfg_cpu_of_table(uint32_t id, const char *name);
enum cpu pfg_cpu_from_cpuid(void);
/* From /proc/cpuinfo; 0, with errno, if that does not tell. */
enum cpu pfg_cpu_from_kernel(void);

/* These return NULL if there is none. */
const struct stand_in *pfg_stand_in_for(enum cpu cpu);
const struct stand_in *pfg_stand_in_named(const char *name);

#endif
