// SPDX-License-Identifier: MIT
#include "cpu.h"

#include <cpuid.h>
#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "internal.h"

/* libpfm4 4.13 knows one model each of Zen 3 and Zen 4, and nothing later than those. */
static const struct stand_in stand_ins[] = {
	{ CPU_EMR, PFM_PMU_INTEL_SPR, "emr", "Intel Emerald Rapids, from libpfm4's spr" },
	{ CPU_GNR, PFM_PMU_INTEL_SPR, "gnr", "Intel Granite Rapids, from libpfm4's spr" },
	{ CPU_ZEN3, PFM_PMU_AMD64_FAM19H_ZEN3, "amd64_fam19h_zen3", "AMD Zen 3, by CPUID" },
	{ CPU_ZEN4, PFM_PMU_AMD64_FAM19H_ZEN4, "amd64_fam19h_zen4", "AMD Zen 4, by CPUID" },
	{ CPU_ZEN5, PFM_PMU_AMD64_FAM19H_ZEN4, "amd64_fam1ah_zen5",
	  "AMD Zen 5, from libpfm4's amd64_fam19h_zen4" },
};

const struct stand_in *pfg_stand_in_for(enum cpu cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		if (stand_ins[i].cpu == cpu)
			return &stand_ins[i];
	}
	return NULL;
}

const struct stand_in *pfg_stand_in_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		if (!strcasecmp(stand_ins[i].name, name))
			return &stand_ins[i];
	}
	return NULL;
}

static enum cpu amd_cpu(unsigned int family, unsigned int model)
{
	const unsigned int range = model >> 4;

	switch (family) {
	case 0x17:
		return range < 3 ? CPU_ZEN1 : CPU_ZEN2;
	case 0x18: /* Hygon */
		return CPU_ZEN1;
	case 0x19:
		return range == 1 || range >= 6 ? CPU_ZEN4 : CPU_ZEN3;
	case 0x1a: /* It has Zen 6 too. */
		if (range <= 2 || range == 4 || range == 6 || range == 7 || model >> 3 == 0xd0 >> 3)
			return CPU_ZEN5;
		return CPU_LATER_ZEN;
	default:
		return family < 0x17 ? CPU_AMD_K7 : CPU_LATER_ZEN;
	}
}

enum cpu pfg_cpu_of_id(const char *vendor, unsigned int family, unsigned int model)
{
	if (!strncmp(vendor, "Auth", 4) || !strncmp(vendor, "Hygo", 4))
		return amd_cpu(family, model);
	if (family == 6 && model == 0xcf)
		return CPU_EMR;
	return family == 6 && (model == 0xad || model == 0xae) ? CPU_GNR : CPU_OTHER_INTEL;
}

/* A later libpfm4 has numbers that this file cannot know, so its tables go by their names. */
static enum cpu cpu_of_other_table(const char *name)
{
	if (strncmp(name, "amd64", strlen("amd64")))
		return CPU_OTHER_INTEL;
	return strstr(name, "zen") ? CPU_LATER_ZEN : CPU_AMD_K7;
}

enum cpu pfg_cpu_of_table(uint32_t id, const char *name)
{
	const struct stand_in *stand_in = NULL;

	/* This is on the path of every assignment, so names are compared only where they matter. */
	if (id >= PFM_PMU_INTEL_SPR)
		stand_in = pfg_stand_in_named(name);
	if (stand_in)
		return stand_in->cpu;
	switch (id) {
	case PFM_PMU_INTEL_CORE:
		return CPU_CORE2;
	case PFM_PMU_INTEL_NHM:
	case PFM_PMU_INTEL_NHM_EX:
		return CPU_NEHALEM;
	case PFM_PMU_INTEL_WSM:
	case PFM_PMU_INTEL_WSM_DP:
		return CPU_WESTMERE;
	case PFM_PMU_INTEL_SNB:
	case PFM_PMU_INTEL_SNB_EP:
		return CPU_SNB;
	case PFM_PMU_INTEL_IVB:
		return CPU_IVB;
	case PFM_PMU_INTEL_IVB_EP:
		return CPU_IVT;
	case PFM_PMU_INTEL_HSW:
	case PFM_PMU_INTEL_HSW_EP:
		return CPU_HSW;
	case PFM_PMU_INTEL_BDW:
	case PFM_PMU_INTEL_BDW_EP:
		return CPU_BDW;
	case PFM_PMU_INTEL_SKL:
	case PFM_PMU_INTEL_SKX:
	case PFM_PMU_INTEL_CLX:
		return CPU_SKL;
	case PFM_PMU_INTEL_ICL:
		return CPU_ICL;
	case PFM_PMU_INTEL_ICX:
		return CPU_ICX;
	case PFM_PMU_INTEL_SPR:
		return CPU_SPR;
	case PFM_PMU_AMD64_FAM17H:
	case PFM_PMU_AMD64_FAM17H_ZEN1:
		return CPU_ZEN1;
	case PFM_PMU_AMD64_FAM17H_ZEN2:
		return CPU_ZEN2;
	case PFM_PMU_AMD64_FAM19H_ZEN3:
		return CPU_ZEN3;
	case PFM_PMU_AMD64_FAM19H_ZEN4:
		return CPU_ZEN4;
	default:
		return cpu_of_other_table(name);
	}
}

enum cpu pfg_cpu_from_cpuid(void)
{
	unsigned int eax, vendor, ebx, ecx, edx;

	__cpuid(0, eax, vendor, ecx, edx);
	__cpuid(1, eax, ebx, ecx, edx);
	return pfg_cpu_of_id((const char *)&vendor, (eax >> 8 & 0xf) + (eax >> 20 & 0xff),
			     (eax >> 4 & 0xf) | (eax >> 12 & 0xf0));
}

static const char *after(const char *text, const char *label)
{
	const char *const place = strstr(text, label);

	return place ? place + strlen(label) : NULL;
}

enum cpu pfg_cpu_from_kernel(void)
{
	const char *vendor, *family, *model;
	char text[256];

	if (pfg_read_text("/proc/cpuinfo", text, sizeof(text)))
		return 0;
	vendor = after(text, "vendor_id\t: ");
	family = after(text, "cpu family\t: ");
	model = after(text, "model\t\t: ");
	if (!vendor || !family || !model) {
		errno = EBADMSG;
		return 0;
	}
	return pfg_cpu_of_id(vendor, strtoul(family, NULL, 10), strtoul(model, NULL, 10));
}
