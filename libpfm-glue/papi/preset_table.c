// SPDX-License-Identifier: MIT
/*
 * Each preset is made of events in the vendor's list for its CPUs.  Presets share events where
 * they can, since an event set counts a shared one once.
 */
#include "preset_table.h"

#include "libpfm-glue/cpu.h"

#define INTEL (CPUS_ICE | CPUS_RAPIDS)
#define AMD CPUS_ZEN45

/* clang-format off */
#define ONE(native) { { 1, native } }
#define SUM(one, other) { { 1, one }, { 1, other } }
#define LESS(one, other) { { 1, one }, { -1, other } }

/* Intel counts a fused multiply-add as two instructions, so these weights give operations. */
#define FP(event, width, precision) event ":" width precision
#define DP_OPS(event) \
	{ 1, FP(event, "SCALAR_", "DOUBLE") }, { 2, FP(event, "128B_PACKED_", "DOUBLE") }, \
	{ 4, FP(event, "256B_PACKED_", "DOUBLE") }, { 8, FP(event, "512B_PACKED_", "DOUBLE") }
#define SP_OPS(event) \
	{ 1, FP(event, "SCALAR_", "SINGLE") }, { 4, FP(event, "128B_PACKED_", "SINGLE") }, \
	{ 8, FP(event, "256B_PACKED_", "SINGLE") }, { 16, FP(event, "512B_PACKED_", "SINGLE") }
#define VECTORS(event, precision) \
	{ 1, FP(event, "128B_PACKED_", precision) }, { 1, FP(event, "256B_PACKED_", precision) }, \
	{ 1, FP(event, "512B_PACKED_", precision) }
#define SCALARS(event) { 1, event ":SCALAR_DOUBLE" }, { 1, event ":SCALAR_SINGLE" }

#define INTEL_FP_ROWS(cpus, event) \
	{ cpus, "PAPI_DP_OPS", SSE_AVX, { DP_OPS(event) } }, \
	{ cpus, "PAPI_SP_OPS", SSE_AVX, { SP_OPS(event) } }, \
	{ cpus, "PAPI_FP_OPS", SSE_AVX, { DP_OPS(event), SP_OPS(event) } }, \
	{ cpus, "PAPI_VEC_DP", FMA_TWICE, { VECTORS(event, "DOUBLE") } }, \
	{ cpus, "PAPI_VEC_SP", FMA_TWICE, { VECTORS(event, "SINGLE") } }, \
	{ cpus, "PAPI_VEC_INS", FMA_TWICE, \
	  { VECTORS(event, "DOUBLE"), VECTORS(event, "SINGLE") } }, \
	{ cpus, "PAPI_FP_INS", FMA_TWICE, \
	  { SCALARS(event), VECTORS(event, "DOUBLE"), VECTORS(event, "SINGLE") } }

#define AMD_FP(type) \
	SUM("fp_ops_retired_by_type.scalar_" type, "fp_ops_retired_by_type.vector_" type)

#define SSE_AVX "SSE and AVX arithmetic in single or double precision; no x87, FP16 or AMX"
#define FMA_TWICE SSE_AVX "; a fused multiply-add counts twice"
#define AMD_OPS "Counts the core's operations, of which an instruction can have several"
#define DEMAND "Without the L2 cache's own prefetches"
#define PREFETCH "With prefetches"
#define WALKS "Misses in every level, whose page walk completed"
#define FIRST_TLB "Misses in the first level"
#define DISPATCHED "Dispatched operations, speculative ones included"

const struct preset_row preset_rows[] = {
	/* PAPI 7.0's own rows for Ice Lake use this alias, and it shares events by spelling. */
	INTEL_FP_ROWS(CPUS_ICE, "FP_ARITH"),
	INTEL_FP_ROWS(INTEL, "FP_ARITH_INST_RETIRED"),

	{ INTEL, "PAPI_BR_CN", NULL, ONE("BR_INST_RETIRED:COND") },
	{ INTEL, "PAPI_BR_UCN", NULL, LESS("branches", "BR_INST_RETIRED:COND") },
	{ INTEL, "PAPI_BR_TKN", NULL, ONE("BR_INST_RETIRED:COND_TAKEN") },
	{ INTEL, "PAPI_BR_NTK", NULL, ONE("BR_INST_RETIRED:COND_NTAKEN") },
	{ INTEL, "PAPI_BR_MSP", NULL, ONE("BR_MISP_RETIRED:COND") },
	{ INTEL, "PAPI_BR_PRC", NULL, LESS("BR_INST_RETIRED:COND", "BR_MISP_RETIRED:COND") },
	{ INTEL, "PAPI_LD_INS", NULL, ONE("MEM_INST_RETIRED:ALL_LOADS") },
	{ INTEL, "PAPI_SR_INS", NULL, ONE("MEM_INST_RETIRED:ALL_STORES") },
	{ INTEL, "PAPI_LST_INS", "One that loads and stores counts twice",
	  SUM("MEM_INST_RETIRED:ALL_LOADS", "MEM_INST_RETIRED:ALL_STORES") },

	/* What misses one level is an access to the next. */
	{ INTEL, "PAPI_L1_DCM", PREFETCH, ONE("L1D:REPLACEMENT") },
	{ INTEL, "PAPI_L1_ICM", NULL, ONE("L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L1_TCM", PREFETCH, SUM("L1D:REPLACEMENT", "L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L1_LDM", "Retired loads", ONE("MEM_LOAD_RETIRED:L1_MISS") },
	{ INTEL, "PAPI_L2_DCA", DEMAND, ONE("L1D:REPLACEMENT") },
	{ INTEL, "PAPI_L2_DCR", DEMAND, ONE("L2_RQSTS:ALL_DEMAND_DATA_RD") },
	{ INTEL, "PAPI_L2_DCW", "Requests for ownership", ONE("L2_RQSTS:ALL_RFO") },
	{ INTEL, "PAPI_L2_LDM", DEMAND, ONE("L2_RQSTS:DEMAND_DATA_RD_MISS") },
	{ INTEL, "PAPI_L2_STM", "Requests for ownership", ONE("L2_RQSTS:RFO_MISS") },
	{ INTEL, "PAPI_L2_ICA", NULL, ONE("L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L2_ICR", NULL, ONE("L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L2_ICH", NULL, ONE("L2_RQSTS:CODE_RD_HIT") },
	{ INTEL, "PAPI_L2_ICM", NULL, ONE("L2_RQSTS:CODE_RD_MISS") },
	{ INTEL, "PAPI_L2_TCA", DEMAND, SUM("L1D:REPLACEMENT", "L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L2_TCR", DEMAND, SUM("L2_RQSTS:ALL_DEMAND_DATA_RD", "L2_RQSTS:ALL_CODE_RD") },
	{ INTEL, "PAPI_L2_TCM", PREFETCH, ONE("cache-references") },
	{ CPUS_ICE, "PAPI_L2_DCM", "Reads, with prefetches", ONE("OFFCORE_REQUESTS:ALL_DATA_RD") },
	{ CPUS_ICE, "PAPI_L3_DCA", "Reads, with prefetches", ONE("OFFCORE_REQUESTS:ALL_DATA_RD") },
	{ CPUS_RAPIDS, "PAPI_L2_DCM", "Reads, with prefetches", ONE("OFFCORE_REQUESTS:DATA_RD") },
	{ CPUS_RAPIDS, "PAPI_L3_DCA", "Reads, with prefetches", ONE("OFFCORE_REQUESTS:DATA_RD") },
	{ INTEL, "PAPI_L3_DCR", DEMAND, ONE("OFFCORE_REQUESTS:DEMAND_DATA_RD") },
	{ INTEL, "PAPI_L3_ICA", NULL, ONE("L2_RQSTS:CODE_RD_MISS") },
	{ INTEL, "PAPI_L3_ICR", NULL, ONE("L2_RQSTS:CODE_RD_MISS") },
	{ INTEL, "PAPI_L3_LDM", "Retired loads", ONE("MEM_LOAD_RETIRED:L3_MISS") },
	{ INTEL, "PAPI_L3_TCA", PREFETCH, ONE("cache-references") },
	{ INTEL, "PAPI_L3_TCM", PREFETCH, ONE("cache-misses") },
	{ INTEL, "PAPI_CA_SHR", "All requests for ownership that leave the core, shared line or not",
	  ONE("OFFCORE_REQUESTS:DEMAND_RFO") },
	{ INTEL, "PAPI_TLB_DM", WALKS,
	  SUM("DTLB_LOAD_MISSES:WALK_COMPLETED", "DTLB_STORE_MISSES:WALK_COMPLETED") },
	{ INTEL, "PAPI_TLB_IM", WALKS, ONE("ITLB_MISSES:WALK_COMPLETED") },

	{ AMD, "PAPI_FP_OPS", "SSE and AVX arithmetic; no x87", ONE("fp_ret_sse_avx_ops.all") },
	{ AMD, "PAPI_FP_INS", AMD_OPS, ONE("fp_ops_retired_by_type.all") },
	{ AMD, "PAPI_VEC_INS", AMD_OPS, ONE("fp_ops_retired_by_type.vector_all") },
	{ AMD, "PAPI_FAD_INS", AMD_OPS "; no subtractions", AMD_FP("add") },
	{ AMD, "PAPI_FML_INS", AMD_OPS, AMD_FP("mul") },
	{ AMD, "PAPI_FMA_INS", AMD_OPS, AMD_FP("mac") },
	{ AMD, "PAPI_FDV_INS", AMD_OPS, AMD_FP("div") },
	{ AMD, "PAPI_FSQ_INS", AMD_OPS, AMD_FP("sqrt") },

	/* Every branch that is not taken is a conditional one. */
	{ CPUS_ZEN, "PAPI_BR_CN", NULL, ONE("ex_ret_cond") },
	{ AMD, "PAPI_BR_UCN", "With interrupts and exceptions", LESS("branches", "ex_ret_cond") },
	{ AMD, "PAPI_BR_NTK", NULL, LESS("branches", "ex_ret_brn_tkn") },
	{ AMD, "PAPI_BR_TKN", NULL,
	  { { 1, "ex_ret_cond" }, { 1, "ex_ret_brn_tkn" }, { -1, "branches" } } },
	{ AMD, "PAPI_BR_MSP", NULL, ONE("ex_ret_msprd_brnch_instr_dir_msmtch") },
	{ AMD, "PAPI_BR_PRC", NULL, LESS("ex_ret_cond", "ex_ret_msprd_brnch_instr_dir_msmtch") },

	{ CPU_ZEN4, "PAPI_L1_DCA", DISPATCHED, ONE("all_data_cache_accesses") },
	{ CPU_ZEN5, "PAPI_L1_DCA", DISPATCHED, ONE("ls_dispatch.all") },
	{ AMD, "PAPI_L1_DCM", PREFETCH, ONE("l2_request_g1.all_dc") },
	{ AMD, "PAPI_L1_ICM", NULL, ONE("l2_request_g1.cacheable_ic_read") },
	{ AMD, "PAPI_L2_DCA", DEMAND, ONE("l2_cache_req_stat.dc_access_in_l2") },
	{ AMD, "PAPI_L2_DCR", "With the reads that a store needs", ONE("l2_request_g1.all_dc") },
	{ AMD, "PAPI_L2_DCH", DEMAND, ONE("l2_cache_req_stat.dc_hit_in_l2") },
	{ AMD, "PAPI_L2_DCM", DEMAND, ONE("l2_cache_req_stat.ls_rd_blk_c") },
	{ AMD, "PAPI_L2_ICA", NULL, ONE("l2_request_g1.cacheable_ic_read") },
	{ AMD, "PAPI_L2_ICR", NULL, ONE("l2_request_g1.cacheable_ic_read") },
	{ AMD, "PAPI_L2_ICH", NULL, ONE("l2_cache_req_stat.ic_hit_in_l2") },
	{ AMD, "PAPI_L2_ICM", NULL, ONE("l2_cache_req_stat.ic_fill_miss") },
	{ AMD, "PAPI_L2_TCA", DEMAND, ONE("l2_cache_req_stat.all") },
	{ AMD, "PAPI_L2_TCH", DEMAND, ONE("l2_cache_req_stat.ic_dc_hit_in_l2") },
	{ AMD, "PAPI_L2_TCM", DEMAND, ONE("l2_cache_req_stat.ic_dc_miss_in_l2") },
	{ AMD, "PAPI_TLB_DM", FIRST_TLB, ONE("ls_l1_d_tlb_miss.all") },
	{ AMD, "PAPI_TLB_IM", FIRST_TLB,
	  SUM("bp_l1_tlb_miss_l2_tlb_hit", "bp_l1_tlb_miss_l2_tlb_miss.all") },

	/* These need no table. */
	{ CPUS_ALL, "PAPI_TOT_INS", NULL, ONE("instructions") },
	{ CPUS_ALL, "PAPI_TOT_CYC", NULL, ONE("cycles") },
	{ CPUS_ALL, "PAPI_REF_CYC", NULL, ONE("ref-cycles") },
	{ CPUS_ALL, "PAPI_BR_INS", NULL, ONE("branches") },
	{ CPUS_ALL, "PAPI_BR_MSP", "Branches of every kind", ONE("branch-misses") },

	/* For an Intel CPU that only a later libpfm4 knows. */
	{ CPUS_INTEL, "PAPI_BR_CN", NULL, ONE("BR_INST_RETIRED:COND") },
	{ CPUS_INTEL, "PAPI_BR_TKN", NULL, ONE("BR_INST_RETIRED:COND_TAKEN") },
	{ CPUS_INTEL, "PAPI_BR_NTK", NULL, ONE("BR_INST_RETIRED:COND_NTAKEN") },
	{ CPUS_INTEL, "PAPI_LD_INS", NULL, ONE("MEM_INST_RETIRED:ALL_LOADS") },
	{ CPUS_INTEL, "PAPI_SR_INS", NULL, ONE("MEM_INST_RETIRED:ALL_STORES") },
};
/* clang-format on */

const size_t nr_preset_rows = sizeof(preset_rows) / sizeof(*preset_rows);
