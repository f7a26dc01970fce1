// SPDX-License-Identifier: MIT
/* tests/library/vendor_test.c holds both tables against the lists in Linux's source. */
#include "errata.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

/* The first row that matches holds.  A libpfm4 that has been mended gives the same codes. */
static const struct erratum errata[] = {
	{ CPU_SNB, "BR_INST_RETIRED", "ALL_BRANCHES", 0x00c4, 0 },
	{ CPU_SNB, "BR_MISP_RETIRED", "ALL_BRANCHES", 0x00c5, 0 },
	{ CPUS_IVY, "MOVE_ELIMINATION", "INT_ELIMINATED", 0x0158, 0 },
	{ CPUS_IVY, "MOVE_ELIMINATION", "INT_NOT_ELIMINATED", 0x0458, 0 },
	{ CPU_IVT, "MEM_LOAD_UOPS_LLC_MISS_RETIRED", "LOCAL_DRAM", 0x03d3, 0 },

	{ CPUS_WELLS, "L2_RQSTS", "CODE_RD_HIT", 0xc424, 0 },
	{ CPUS_WELLS, "L2_RQSTS", "DEMAND_DATA_RD_HIT", 0xc124, 0 },
	{ CPUS_WELLS, "L2_RQSTS", "?(DEMAND_)RFO_HIT", 0xc224, 0 },
	{ CPUS_WELLS, "L2_RQSTS", "?(L2_)PF_HIT", 0xd024, 0 },
	{ CPUS_WELLS, "L2_RQSTS", "?(L2_)PF_MISS", 0x3024, 0 },
	{ CPUS_WELLS, "UOPS_RETIRED", "TOTAL_CYCLES", 0x108001c2, 0 },

	{ CPU_SKL, "UOPS_RETIRED", "STALL_CYCLES", 0x018002c2, 0 },
	{ CPU_SKL, "UOPS_RETIRED", "TOTAL_CYCLES", 0x108002c2, 0 },

	/* Under libpfm4's event code 0, two of these would count cycles or all slots. */
	{ CPUS_ICE | CPUS_RAPIDS, "TOPDOWN", "BACKEND_BOUND_SLOTS", 0x02a4, 0 },
	{ CPUS_RAPIDS, "TOPDOWN", "BAD_SPEC_SLOTS", 0x04a4, 0 },
	{ CPUS_ICE | CPUS_RAPIDS, "TOPDOWN", "BR_MISPREDICT_SLOTS", 0x08a4, 0 },
	{ CPUS_RAPIDS, "TOPDOWN", "MEMORY_BOUND_SLOTS", 0x10a4, 0 },
	{ CPUS_ICE, "MEM_LOAD_MISC_RETIRED", "UC", 0x04d4, 0 },

	{ CPUS_RAPIDS, "ARITH", "@(IDIV|INT_DIVIDER)_ACTIVE", 0x010008b0, 0 },
	{ CPUS_RAPIDS, "EXE", "AMX_BUSY", 0x02b7, 0 },
	{ CPUS_RAPIDS, "INST_RETIRED", "ANY", 0x0100, 0 },
	/* Not in Intel's list: ANY_P with c=1 and i, where libpfm4 builds on its wrong ANY. */
	{ CPUS_RAPIDS, "INST_RETIRED", "STALL_CYCLES", 0x018000c0, 0 },
	{ CPUS_RAPIDS, "INT_MISC", "UNKNOWN_BRANCH_CYCLES", 0x40ad, 0x7 },
	{ CPUS_RAPIDS, "MEM_TRANS_RETIRED", "STORE_SAMPLE", 0, 0 },
	{ CPUS_RAPIDS, "UOPS_RETIRED", "MS", 0x04c2, 0x8 },
	{ CPU_GNR, "FRONTEND_RETIRED", "MISP_ANT", 0x02c6, 0x9 },
	{ CPU_GNR, "FRONTEND_RETIRED", "*", 0x03c6, ERRATUM_SAME_EXTRA },

	{ CPU_ZEN5, "MAB_ALLOCATION_BY_TYPE", "LS", 0x0741, 0 },
	{ CPU_ZEN5, "MAB_ALLOCATION_BY_TYPE", "HW_PF", 0x0841, 0 },
	{ CPU_ZEN5, "MAB_ALLOCATION_BY_TYPE", "ALL", 0x0f41, 0 },
	{ CPU_ZEN5, "RETIRED_SSE_AVX_FLOPS", "ANY", 0x0f03, 0 },
};

static const struct withheld {
	uint32_t cpus;
	const char *event;
	const char *masks; /* a pattern, or NULL for the whole event */
} withheld[] = {
	{ CPU_EMR | CPU_GNR, "AMX_OPS_RETIRED", NULL },
	{ CPU_EMR | CPU_GNR, "MEM_LOAD_L3_MISS_RETIRED", "*_PMM" },
	{ CPU_EMR | CPU_GNR, "MEM_LOAD_RETIRED", "*_PMM" },
	{ CPU_EMR | CPU_GNR, "OCR", "*_PMM" },

	{ CPU_GNR, "OCR", "@(*_SNC_*|*_REMOTE*|*_NO_FWD|HWPF_*|RFO_TO_CORE_*|WRITE_*)" },
	{ CPU_GNR, "OCR",
	  "@(DEMAND_DATA_RD_LOCAL_DRAM|DEMAND_RFO_ANY_RESPONSE|STREAMING_WR_L3_*)" },
	{ CPU_GNR, "OCR", "READS_TO_CORE_*@(LOCAL|SNOOP)*" },
	{ CPU_GNR, "RESOURCE_STALLS", "SB" },
	{ CPU_GNR, "RTM_RETIRED", NULL },
	{ CPU_GNR, "TX_MEM", NULL },

	{ CPU_ZEN5, "DISPATCH_RESOURCE_STALL_CYCLES_1", "FP_@(REG_FILE|FLUSH)_*" },
	{ CPU_ZEN5, "DISPATCH_RESOURCE_STALL_CYCLES_2", NULL },
	{ CPU_ZEN5, "DISPATCH_STALLS_2", NULL },
	{ CPU_ZEN5, "L2_PREFETCH_HIT_L2", NULL },
	{ CPU_ZEN5, "L2_PREFETCH_HIT_L3", NULL },
	{ CPU_ZEN5, "L2_PREFETCH_MISS_L3", NULL },
	{ CPU_ZEN5, "OPS_SOURCE_DISPATCHED_FROM_DECODER", "LOOP_BUFFER" },
	{ CPU_ZEN5, "REQUESTS_TO_L2_GROUP1", "CHANGE_TO_X" },
	{ CPU_ZEN5, "RESYNCS", NULL },
	{ CPU_ZEN5, "RETIRED_SERIALIZING_OPS", NULL },
	{ CPU_ZEN5, "RETIRED_SSE_AVX_FLOPS", "BFLOAT_MAC_FLOPS" },
	/* AMD's list has a second name for each of these codes, with another meaning. */
	{ CPU_ZEN5, "PACKED_INT_OPS_RETIRED", "*_@(PACK|CLM)" },
	{ CPU_ZEN5, "RETIRED_INT_OPS", "*_@(PACK|CLM)" },
};

static bool matches(const char *pattern, const char *mask)
{
	return !fnmatch(pattern, mask, FNM_EXTMATCH);
}

const struct erratum *pfg_erratum(const struct catalog *catalog, const char *event,
				  const char *mask)
{
	for (const struct erratum *row = errata; row < errata + ARRAY_SIZE(errata); row++) {
		if (row->cpus & catalog->cpu && !strcmp(row->event, event) &&
		    matches(row->masks, mask))
			return row;
	}
	return NULL;
}

bool pfg_is_withheld(const struct catalog *catalog, const char *event, const char *mask)
{
	for (size_t i = 0; catalog->has_stand_in && i < ARRAY_SIZE(withheld); i++) {
		const struct withheld *const row = &withheld[i];

		if (row->cpus & catalog->cpu && !strcasecmp(row->event, event) &&
		    (!row->masks || (mask && matches(row->masks, mask))))
			return true;
	}
	return false;
}
