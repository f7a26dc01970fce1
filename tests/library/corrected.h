/* SPDX-License-Identifier: MIT */
/* What libpfm4 4.13 encodes otherwise than the vendor.  vendor_test checks these codes. */
#ifndef CORRECTED_H
#define CORRECTED_H

#include "../check.h"

/* full is libpfm4's full form of the name, which has the table and any default mask. */
static inline bool is_corrected(const char *name, const char *full)
{
	static const struct {
		const char *tables, *name;
	} names[] = {
		{ "snb snb_ep ", "BR_INST_RETIRED:ALL_BRANCHES" },
		{ "snb snb_ep ", "BR_MISP_RETIRED:ALL_BRANCHES" },
		{ "ivb ivb_ep ", "MOVE_ELIMINATION:INT_" },
		{ "ivb_ep ", "MEM_LOAD_UOPS_LLC_MISS_RETIRED:LOCAL_DRAM" },
		{ "hsw hsw_ep bdw bdw_ep ", "L2_RQSTS:CODE_RD_HIT" },
		{ "hsw hsw_ep bdw bdw_ep ", "L2_RQSTS:DEMAND_DATA_RD_HIT" },
		{ "hsw hsw_ep bdw bdw_ep ", "L2_RQSTS:DEMAND_RFO_HIT" },
		{ "hsw hsw_ep bdw bdw_ep ", "L2_RQSTS:PF_" },
		{ "hsw hsw_ep bdw bdw_ep skl skx clx ", "UOPS_RETIRED:TOTAL_CYCLES" },
		{ "skl skx clx ", "UOPS_RETIRED:STALL_CYCLES" },
		{ "icl icx ", "MEM_LOAD_MISC_RETIRED:UC" },
		{ "spr ", "ARITH:IDIV_ACTIVE" },
		{ "spr ", "EXE:AMX_BUSY" },
		{ "spr ", "INST_RETIRED:ANY:" },
		{ "spr ", "INST_RETIRED:STALL_CYCLES" },
		{ "spr ", "INT_MISC:UNKNOWN_BRANCH_CYCLES" },
		{ "spr ", "MEM_TRANS_RETIRED:STORE_SAMPLE" },
		{ "spr ", "UOPS_RETIRED:MS" },
	};
	char table[64];

	snprintf(table, sizeof(table), "%.*s ", (int)strcspn(full, ":"), full);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strstr(names[i].tables, table) &&
		    (strstr(name, names[i].name) || strstr(full, names[i].name)))
			return true;
	}
	return false;
}

#endif
