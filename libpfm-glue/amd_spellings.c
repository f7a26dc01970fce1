// SPDX-License-Identifier: MIT
/* perf names Zen's events as AMD does, and libpfm4 spells them out.  These rows join the two. */
#include "catalog.h"

#include <strings.h>

struct spelling {
	const char *amd, *libpfm4;
};

static const struct spelling events[] = {
	{ "bp_de_redirect", "DECODER_OVERRIDE_BRANCH_PRED" },
	{ "bp_dyn_ind_pred", "DYNAMIC_INDIRECT_PREDICTIONS" },
	{ "bp_l1_tlb_fetch_hit", "L1_ITLB_FETCH_HIT" },
	{ "bp_l1_tlb_miss_l2_tlb_hit", "L1_ITLB_MISS_L2_ITLB_HIT" },
	{ "bp_l1_tlb_miss_l2_tlb_miss", "L1_ITLB_MISS_L2_ITLB_MISS" },
	{ "bp_l2_btb_correct", "L2_BTB_CORRECTION" },
	{ "de_dis_dispatch_token_stalls1", "DISPATCH_RESOURCE_STALL_CYCLES_1" },
	{ "de_dis_dispatch_token_stalls2", "DISPATCH_RESOURCE_STALL_CYCLES_2" },
	{ "de_dis_ops_from_decoder", "OPS_TYPE_DISPATCHED_FROM_DECODER" },
	{ "de_dispatch_stall_cycle_dynamic_tokens_part1", "DISPATCH_RESOURCE_STALL_CYCLES_1" },
	{ "de_no_dispatch_per_slot", "DISPATCH_STALLS_1" },
	{ "de_op_queue_empty", "OPS_QUEUE_EMPTY" },
	{ "de_src_op_disp", "OPS_SOURCE_DISPATCHED_FROM_DECODER" },
	{ "ex_div_busy", "DIV_CYCLES_BUSY_COUNT" },
	{ "ex_div_count", "DIV_OP_COUNT" },
	{ "ex_no_retire", "CYCLES_NO_RETIRE" },
	{ "ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_brn_far", "RETIRED_FAR_CONTROL_TRANSFERS" },
	{ "ex_ret_brn_ind_misp", "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_brn_misp", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_brn_tkn", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_brn_tkn_misp", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_cond", "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_fused_instr", "RETIRED_FUSED_INSTRUCTIONS" },
	{ "ex_ret_ind_brch_instr", "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_instr", "RETIRED_INSTRUCTIONS" },
	{ "ex_ret_mmx_fp_instr", "RETIRED_MMX_FP_INSTRUCTIONS" },
	{ "ex_ret_msprd_brnch_instr_dir_msmtch", "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH" },
	{ "ex_ret_near_ret", "RETIRED_NEAR_RETURNS" },
	{ "ex_ret_near_ret_mispred", "RETIRED_NEAR_RETURNS_MISPREDICTED" },
	{ "ex_ret_ops", "RETIRED_OPS" },
	{ "ex_ret_ucode_instr", "RETIRED_UCODE_INSTRUCTIONS" },
	{ "ex_ret_ucode_ops", "RETIRED_UCODE_OPS" },
	{ "ex_ret_uncond_brnch_instr", "RETIRED_UNCONDITIONAL_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_uncond_brnch_instr_mispred",
	  "RETIRED_UNCONDITIONAL_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_tagged_ibs_ops", "TAGGED_IBS_OPS" },
	{ "fp_disp_faults", "FP_DISPATCH_FAULTS" },
	{ "fp_ops_retired_by_type", "RETIRED_FP_OPS_BY_TYPE" },
	{ "fp_ops_retired_by_width", "RETIRED_FP_OPS_BY_WIDTH" },
	{ "fp_pack_ops_retired", "PACKED_FP_OPS_RETIRED" },
	{ "fp_ret_sse_avx_ops", "RETIRED_SSE_AVX_FLOPS" },
	{ "fp_ret_x87_fp_ops", "RETIRED_X87_FP_OPS" },
	{ "fp_retired_ser_ops", "RETIRED_SERIALIZING_OPS" },
	{ "ic_cache_fill_l2", "INSTRUCTION_CACHE_REFILLS_FROM_L2" },
	{ "ic_cache_fill_sys", "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM" },
	{ "l2_cache_req_stat", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS" },
	{ "l2_request_g1", "REQUESTS_TO_L2_GROUP1" },
	{ "ls_alloc_mab_count", "ALLOC_MAB_COUNT" },
	{ "ls_any_fills_from_sys", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM" },
	{ "ls_bad_status2", "BAD_STATUS_2" },
	{ "ls_dmnd_fills_from_sys", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM" },
	{ "ls_hw_pf_dc_fills", "HARDWARE_PREFETCH_DATA_CACHE_FILLS" },
	{ "ls_inef_sw_pref", "INEFFECTIVE_SOFTWARE_PREFETCH" },
	{ "ls_int_taken", "INTERRUPT_TAKEN" },
	{ "ls_l1_d_tlb_miss", "L1_DTLB_MISS" },
	{ "ls_locks", "RETIRED_LOCK_INSTRUCTIONS" },
	{ "ls_mab_alloc", "MAB_ALLOCATION_BY_TYPE" },
	{ "ls_misal_loads", "MISALIGNED_LOADS" },
	{ "ls_not_halted_cyc", "CYCLES_NOT_IN_HALT" },
	{ "ls_not_halted_p0_cyc", "P0_FREQ_CYCLES_NOT_IN_HALT" },
	{ "ls_ret_cl_flush", "RETIRED_CLFLUSH_INSTRUCTIONS" },
	{ "ls_ret_cpuid", "RETIRED_CPUID_INSTRUCTIONS" },
	{ "ls_smi_rx", "SMI_RECEIVED" },
	{ "ls_stlf", "STORE_TO_LOAD_FORWARD" },
	{ "ls_sw_pf_dc_fills", "SOFTWARE_PREFETCH_DATA_CACHE_FILLS" },
	{ "packed_int_op_type", "PACKED_INT_OPS_RETIRED" },
	{ "resyncs_or_nc_redirects", "RESYNCS" },
	{ "sse_avx_ops_retired", "RETIRED_INT_OPS" },
};

/* Before Zen 4, libpfm4 implies other unit masks for these than AMD's list has. */
static const struct spelling later_events[] = {
	{ "l2_pf_hit_l2", "L2_PREFETCH_HIT_L2" },
	{ "l2_pf_miss_l2_hit_l3", "L2_PREFETCH_HIT_L3" },
	{ "l2_pf_miss_l2_l3", "L2_PREFETCH_MISS_L3" },
	{ "ls_pref_instr_disp", "PREFETCH_INSTRUCTIONS_DISPATCHED" },
	{ "ls_st_commit_cancel2", "STORE_COMMIT_CANCELS_2" },
	{ "ls_tlb_flush", "TLB_FLUSHES" },
};

static const struct spelling masks[] = {
	{ "all", "ANY" },
	{ "all_allocations", "ALL" },
	{ "all_instruction_cache_accesses", "ALL_IC_ACCESS" },
	{ "all_op_cache_accesses", "ALL_OC_ACCESS" },
	{ "alternate_memories", "ALT_MEM_NEAR_FAR" },
	{ "any_fp_dispatch", "FP_DISPATCH" },
	{ "any_integer_dispatch", "INTEGER_DISPATCH" },
	{ "backend_stalls", "BE_STALLS" },
	{ "coalesced_4k", "COALESCED4K" },
	{ "disp_op_type_any_integer_dispatch", "INTEGER_DISPATCH" },
	{ "far_cache", "FAR_CACHE_NEAR_FAR" },
	{ "fp_sch_rsrc_stall", "FP_SCHEDULER_RSRC_STALL" },
	{ "group2", "MISC" },
	{ "hardware_prefetcher_allocations", "HW_PF" },
	{ "instruction_cache_hit", "IC_HIT" },
	{ "instruction_cache_miss", "IC_MISS" },
	{ "int_sch0_token_stall", "INT_SCHEDULER_0_TOKEN_STALL" },
	{ "int_sch1_token_stall", "INT_SCHEDULER_1_TOKEN_STALL" },
	{ "int_sch2_token_stall", "INT_SCHEDULER_2_TOKEN_STALL" },
	{ "int_sch3_token_stall", "INT_SCHEDULER_3_TOKEN_STALL" },
	{ "load_not_complete", "NOT_COMPLETE_MISSING_LOAD" },
	{ "load_store_allocations", "LS" },
	{ "local_l2", "LCL_L2" },
	{ "ls_rd_blk_cs", "LS_RD_BLK_C_S" },
	{ "mmx", "MMX_INSTR" },
	{ "near_cache", "NEAR_CACHE_NEAR_FAR" },
	{ "no_ops_from_frontend", "FE_NO_OPS" },
	{ "not_complete", "NOT_COMPLETE_LOAD_AND_ALU" },
	{ "op_cache", "OPCACHE" },
	{ "op_cache_hit", "OC_HIT" },
	{ "op_cache_miss", "OC_MISS" },
	{ "p0_freq_cyc", "P0_FREQ_CYCLES" },
	{ "pack_128_uops_retired", "PACK128_UOPS_RETIRED" },
	{ "pack_256_uops_retired", "PACK256_UOPS_RETIRED" },
	{ "pack_512_uops_retired", "PACK512_UOPS_RETIRED" },
	{ "prefetch", "PREFETCH_T0_T1_T2" },
	{ "prefetch_nta", "PREFETCHNTA" },
	{ "prefetch_w", "PREFETCHW" },
	{ "sse", "SSE_INSTR" },
	{ "st_commit_cancel_wcb_full", "WCB_FULL" },
	{ "taken_brnch_buffer_rsrc", "TAKEN_BRANCH_BUFFER_RSRC_STALL" },
	{ "x86_decoder", "DECODER" },
	{ "x87", "X87_INSTR" },
};

/* As a later libpfm4 has them for Zen 5 */
static const struct spelling later_masks[] = {
	{ "far_cache", "NEAR_FAR_CACHE_FAR" },
	{ "near_cache", "NEAR_FAR_CACHE_NEAR" },
};

static const char *respell(const struct spelling *rows, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(rows[i].amd, name))
			return rows[i].libpfm4;
	}
	return NULL;
}

const char *pfg_amd_event_spelling(enum cpu cpu, const char *name)
{
	const char *const spelling = cpu & CPUS_ZEN ? respell(events, ARRAY_SIZE(events), name) :
						      NULL;

	if (spelling || !(cpu & CPUS_ZEN45))
		return spelling;
	return respell(later_events, ARRAY_SIZE(later_events), name);
}

const char *pfg_amd_mask_spelling(const struct catalog *catalog, const char *name)
{
	const char *spelling = NULL;

	if (catalog->cpu == CPU_ZEN5 && !catalog->has_stand_in)
		spelling = respell(later_masks, ARRAY_SIZE(later_masks), name);
	if (spelling)
		return spelling;
	return catalog->cpu & CPUS_ZEN ? respell(masks, ARRAY_SIZE(masks), name) : NULL;
}
