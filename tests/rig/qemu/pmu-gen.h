/* SPDX-License-Identifier: GPL-2.0 */
/* The counting code that the translator emits. Part of translate.c, which alone includes it. */
#include "tcg/tcg-internal.h"
#include "pmu-state.h"

enum {
	ACCESS_LOAD = 1,
	ACCESS_STORE = 2
};

/* Helpers that reach memory on an instruction's behalf, by the start of their names. */
static const struct {
	const char *prefix;
	unsigned int access;
} pmu_memory_helpers[] = {
	{ "atomic_", ACCESS_LOAD | ACCESS_STORE },
	{ "cmpxchg", ACCESS_LOAD | ACCESS_STORE },
	{ "bound", ACCESS_LOAD },
	{ "fbld", ACCESS_LOAD },
	{ "fldenv", ACCESS_LOAD },
	{ "fldt", ACCESS_LOAD },
	{ "frstor", ACCESS_LOAD },
	{ "fxrstor", ACCESS_LOAD },
	{ "iret_", ACCESS_LOAD },
	{ "lret_", ACCESS_LOAD },
	{ "vpgather", ACCESS_LOAD },
	{ "xrstor", ACCESS_LOAD },
	{ "fbst", ACCESS_STORE },
	{ "fsave", ACCESS_STORE },
	{ "fstenv", ACCESS_STORE },
	{ "fstt", ACCESS_STORE },
	{ "fxsave", ACCESS_STORE },
	{ "lcall_", ACCESS_STORE },
	{ "maskmov", ACCESS_STORE },
	{ "vpmaskmovd_st", ACCESS_STORE },
	{ "vpmaskmovq_st", ACCESS_STORE },
	{ "xsave", ACCESS_STORE },
};

/* A helper for SSE or AVX arithmetic is named by one of these stems and one of those endings. */
static const struct {
	const char *stem;
	enum pmu_fp_kind kind;
} pmu_fp_stems[] = {
	{ "add", FP_ADD },	   { "sub", FP_ADD },	  { "addsub", FP_ADD },
	{ "hadd", FP_ADD },	   { "hsub", FP_ADD },	  { "mul", FP_MULTIPLY },
	{ "div", FP_DIVIDE },	   { "sqrt", FP_DIVIDE }, { "fma4", FP_MULTIPLY_ADD },
	{ "dp", FP_MULTIPLY_ADD }, { "min", FP_OTHER },	  { "max", FP_OTHER },
	{ "rcp", FP_OTHER },	   { "rsqrt", FP_OTHER },
};

static const char *const pmu_fp_endings[NR_FP_SHAPES] = {
	"sd", "ss", "pd_xmm", "ps_xmm", "pd_ymm", "ps_ymm",
};

static TCGv_i64 cpu_pmu_countdown;

static void gen_pmu_init(void)
{
	cpu_pmu_countdown = tcg_global_mem_new_i64(cpu_env, offsetof(CPUX86State, pmu_countdown),
						   "pmu_countdown");
}

static void gen_pmu_increment(TCGv_ptr base, size_t offset)
{
	TCGv_i64 count = tcg_temp_new_i64();

	tcg_gen_ld_i64(count, base, offset);
	tcg_gen_addi_i64(count, count, 1);
	tcg_gen_st_i64(count, base, offset);
	tcg_temp_free_i64(count);
}

static void gen_pmu_tally(enum pmu_tally tally)
{
	gen_pmu_increment(cpu_env, offsetof(CPUX86State, pmu_tally) + tally * sizeof(uint64_t));
}

static void gen_pmu_extra_tally(enum pmu_tally tally)
{
	TCGv_ptr pmu = tcg_temp_new_ptr();

	tcg_gen_ld_ptr(pmu, cpu_env, offsetof(CPUX86State, pmu));
	gen_pmu_increment(pmu, offsetof(struct X86PMU, tally) + tally * sizeof(uint64_t));
	tcg_temp_free_ptr(pmu);
}

static void gen_pmu_arithmetic(const char *helper)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmu_fp_stems); i++) {
		if (!g_str_has_prefix(helper, pmu_fp_stems[i].stem))
			continue;
		for (unsigned int shape = 0; shape < NR_FP_SHAPES; shape++) {
			if (!strcmp(helper + strlen(pmu_fp_stems[i].stem), pmu_fp_endings[shape]))
				gen_pmu_extra_tally(TALLY_FP(pmu_fp_stems[i].kind, shape));
		}
	}
}

/* Counts this instruction if it is floating-point arithmetic or a non-temporal move. */
static void gen_pmu_extras(DisasContext *s)
{
	const TCGOp *last = tcg_last_op();

	for (TCGOp *op = s->pmu_scanned; op != last;) {
		op = QTAILQ_NEXT(op, link);
		if (op->opc == INDEX_op_call)
			gen_pmu_arithmetic(tcg_call_info(op)->name);
	}

	if (s->pmu_vector_move == 0x2a) /* MOVNTDQA */
		gen_pmu_extra_tally(TALLY_STREAM_LOAD);
	/* MOVNTPS and MOVNTPD, MOVNTQ and MOVNTDQ, MOVNTI */
	else if (s->pmu_vector_move == 0x2b || s->pmu_vector_move == 0xe7 || s->pmu_opcode == 0x1c3)
		gen_pmu_extra_tally(TALLY_STREAM_STORE);
}

static unsigned int pmu_op_access(TCGOp *op)
{
	switch (op->opc) {
	case INDEX_op_qemu_ld_i32:
	case INDEX_op_qemu_ld_i64:
		return ACCESS_LOAD;
	case INDEX_op_qemu_st_i32:
	case INDEX_op_qemu_st8_i32:
	case INDEX_op_qemu_st_i64:
		return ACCESS_STORE;
	case INDEX_op_call:
		for (size_t i = 0; i < ARRAY_SIZE(pmu_memory_helpers); i++) {
			if (g_str_has_prefix(tcg_call_info(op)->name, pmu_memory_helpers[i].prefix))
				return pmu_memory_helpers[i].access;
		}
		return 0;
	default:
		return 0;
	}
}

/* Counts the memory accesses of the code emitted for this instruction since the last call. */
static void gen_pmu_accesses(DisasContext *s)
{
	unsigned int access = 0;

	if (!s->pmu_scanned)
		return;
	while (s->pmu_scanned != tcg_last_op()) {
		s->pmu_scanned = QTAILQ_NEXT(s->pmu_scanned, link);
		access |= pmu_op_access(s->pmu_scanned);
	}

	if (access == (ACCESS_LOAD | ACCESS_STORE))
		gen_pmu_tally(TALLY_LOAD_AND_STORE);
	else if (access)
		gen_pmu_tally(access == ACCESS_LOAD ? TALLY_LOAD_ONLY : TALLY_STORE_ONLY);
}

/* @jumps: this path leads somewhere other than the next instruction. */
static void gen_pmu_branch(DisasContext *s, bool jumps)
{
	switch (s->pmu_opcode) {
	case 0x70 ... 0x7f: /* Jcc */
	case 0x180 ... 0x18f:
	case 0xe0 ... 0xe3: /* LOOP, JCXZ */
		gen_pmu_tally(jumps ? TALLY_COND_TAKEN : TALLY_COND_NOT_TAKEN);
		break;
	case 0x6c ... 0x6f: /* string instructions */
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		if (jumps)
			gen_pmu_tally(TALLY_REP_ROUND);
		break;
	case 0x9a: /* far CALL and JMP, to which the indirect forms are mapped */
	case 0xea:
	case 0xca ... 0xcd: /* far RET, INT */
	case 0xcf: /* IRET */
	case 0x105: /* SYSCALL, SYSRET, SYSENTER, SYSEXIT */
	case 0x107:
	case 0x134:
	case 0x135:
		gen_pmu_tally(TALLY_FAR_JUMP);
		break;
	default:
		if (jumps)
			gen_pmu_tally(TALLY_NEAR_JUMP);
	}
}

/* Goes on every path out of an instruction, after the last thing that can fault. */
static void gen_pmu_step(DisasContext *s, bool jumps)
{
	if (!s->pmu_scanned)
		return;
	if (s->pmu_extras)
		gen_pmu_extras(s);
	gen_pmu_accesses(s);
	gen_pmu_branch(s, jumps);
	tcg_gen_subi_i64(cpu_pmu_countdown, cpu_pmu_countdown, 1);
}

/* Goes after the first insn_start op, so that the helper can unwind to it. */
static void gen_pmu_block_head(DisasContext *s)
{
	TCGLabel *fits = gen_new_label();
	TCGv_i32 length = tcg_temp_new_i32();
	TCGv_i64 wide_length = tcg_temp_new_i64();

	/* gen_pmu_block_end() replaces the constant. */
	tcg_gen_mov_i32(length, tcg_constant_i32(0));
	s->pmu_length_ops[0] = tcg_last_op();
	tcg_gen_extu_i32_i64(wide_length, length);
	tcg_gen_brcond_i64(TCG_COND_GE, cpu_pmu_countdown, wide_length, fits);

	/* Temporaries do not outlive a branch. */
	tcg_gen_mov_i32(length, tcg_constant_i32(0));
	s->pmu_length_ops[1] = tcg_last_op();
	gen_helper_pmu_block_head(cpu_env, length);
	gen_set_label(fits);

	tcg_temp_free_i64(wide_length);
	tcg_temp_free_i32(length);
}

static void gen_pmu_block_end(DisasContext *s)
{
	/* The jump that joins this block to the next is no instruction. */
	s->pmu_scanned = NULL;
	for (size_t i = 0; s->pmu_length_ops[0] && i < ARRAY_SIZE(s->pmu_length_ops); i++)
		tcg_set_insn_param(s->pmu_length_ops[i], 1,
				   tcgv_i32_arg(tcg_constant_i32(s->base.num_insns)));
}

static void gen_pmu_insn_start(DisasContext *s, const CPUX86State *env)
{
	if (s->base.num_insns == 1) {
		s->pmu_extras = env->pmu && env->pmu->model->has_extra_tallies;
		s->pmu_length_ops[0] = NULL;
		/* A CF_NOIRQ block retries one instruction, which has passed the check already. */
		if (env->pmu && !(tb_cflags(s->base.tb) & CF_NOIRQ))
			gen_pmu_block_head(s);
	}
	s->pmu_opcode = -1;
	s->pmu_vector_move = -1;
	s->pmu_scanned = env->pmu ? tcg_last_op() : NULL;
}

static void gen_pmu_insn_end(DisasContext *s)
{
	if (s->base.is_jmp != DISAS_NORETURN)
		gen_pmu_step(s, s->base.is_jmp == DISAS_JUMP);
}
