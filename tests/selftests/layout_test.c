// SPDX-License-Identifier: GPL-2.0
/* The header against the numbers that existing perfmon2 programs were compiled with. */
#include "support.h"
#include "../kselftest_harness.h"

#define FIELD(type, field, offset, size)                            \
	do {                                                        \
		EXPECT_EQ(offset, offsetof(struct type, field));    \
		EXPECT_EQ(size, sizeof(((struct type *)0)->field)); \
	} while (0)

TEST(pfarg_ctx)
{
	EXPECT_EQ(64, sizeof(struct pfarg_ctx));
	FIELD(pfarg_ctx, ctx_flags, 0, 4);
}

TEST(pfarg_pmc)
{
	EXPECT_EQ(48, sizeof(struct pfarg_pmc));
	FIELD(pfarg_pmc, reg_num, 0, 2);
	FIELD(pfarg_pmc, reg_set, 2, 2);
	FIELD(pfarg_pmc, reg_flags, 4, 4);
	FIELD(pfarg_pmc, reg_value, 8, 8);
}

TEST(pfarg_pmd)
{
	EXPECT_EQ(176, sizeof(struct pfarg_pmd));
	FIELD(pfarg_pmd, reg_num, 0, 2);
	FIELD(pfarg_pmd, reg_set, 2, 2);
	FIELD(pfarg_pmd, reg_flags, 4, 4);
	FIELD(pfarg_pmd, reg_value, 8, 8);
	FIELD(pfarg_pmd, reg_long_reset, 16, 8);
	FIELD(pfarg_pmd, reg_short_reset, 24, 8);
	FIELD(pfarg_pmd, reg_last_reset_val, 32, 8);
	FIELD(pfarg_pmd, reg_ovfl_switch_cnt, 40, 8);
	FIELD(pfarg_pmd, reg_reset_pmds, 48, 40);
	FIELD(pfarg_pmd, reg_smpl_pmds, 88, 40);
	FIELD(pfarg_pmd, reg_smpl_eventid, 128, 8);
	FIELD(pfarg_pmd, reg_random_mask, 136, 8);
	FIELD(pfarg_pmd, reg_random_seed, 144, 4);
}

TEST(pfarg_start)
{
	EXPECT_EQ(32, sizeof(struct pfarg_start));
	FIELD(pfarg_start, start_set, 0, 2);
}

TEST(pfarg_load)
{
	EXPECT_EQ(32, sizeof(struct pfarg_load));
	FIELD(pfarg_load, load_pid, 0, 4);
	FIELD(pfarg_load, load_set, 4, 2);
}

TEST(pfarg_setdesc)
{
	EXPECT_EQ(64, sizeof(struct pfarg_setdesc));
	FIELD(pfarg_setdesc, set_id, 0, 2);
	FIELD(pfarg_setdesc, set_flags, 4, 4);
	FIELD(pfarg_setdesc, set_timeout, 8, 8);
}

TEST(pfarg_setinfo)
{
	EXPECT_EQ(200, sizeof(struct pfarg_setinfo));
	FIELD(pfarg_setinfo, set_id, 0, 2);
	FIELD(pfarg_setinfo, set_flags, 4, 4);
	FIELD(pfarg_setinfo, set_ovfl_pmds, 8, 40);
	FIELD(pfarg_setinfo, set_runs, 48, 8);
	FIELD(pfarg_setinfo, set_timeout, 56, 8);
	FIELD(pfarg_setinfo, set_act_duration, 64, 8);
	FIELD(pfarg_setinfo, set_avail_pmcs, 72, 40);
	FIELD(pfarg_setinfo, set_avail_pmds, 112, 40);
}

TEST(pfarg_msg)
{
	EXPECT_EQ(64, sizeof(struct pfarg_msg));
	FIELD(pfarg_msg, msg_type, 0, 4);
	FIELD(pfarg_msg, msg_ovfl_pid, 4, 4);
	FIELD(pfarg_msg, msg_active_set, 8, 2);
	FIELD(pfarg_msg, msg_ovfl_cpu, 10, 2);
	FIELD(pfarg_msg, msg_ovfl_tid, 12, 4);
	FIELD(pfarg_msg, msg_ovfl_ip, 16, 8);
	FIELD(pfarg_msg, msg_ovfl_pmds, 24, 40);
}

TEST(pfm_dfl_smpl_arg)
{
	EXPECT_EQ(64, sizeof(struct pfm_dfl_smpl_arg));
	FIELD(pfm_dfl_smpl_arg, buf_size, 0, 8);
	FIELD(pfm_dfl_smpl_arg, buf_flags, 8, 4);
}

TEST(pfm_dfl_smpl_hdr)
{
	EXPECT_EQ(128, sizeof(struct pfm_dfl_smpl_hdr));
	FIELD(pfm_dfl_smpl_hdr, hdr_count, 0, 8);
	FIELD(pfm_dfl_smpl_hdr, hdr_cur_offs, 8, 8);
	FIELD(pfm_dfl_smpl_hdr, hdr_overflows, 16, 8);
	FIELD(pfm_dfl_smpl_hdr, hdr_buf_size, 24, 8);
	FIELD(pfm_dfl_smpl_hdr, hdr_min_buf_space, 32, 8);
	FIELD(pfm_dfl_smpl_hdr, hdr_version, 40, 4);
	FIELD(pfm_dfl_smpl_hdr, hdr_buf_flags, 44, 4);
}

TEST(pfm_dfl_smpl_entry)
{
	EXPECT_EQ(40, sizeof(struct pfm_dfl_smpl_entry));
	FIELD(pfm_dfl_smpl_entry, pid, 0, 4);
	FIELD(pfm_dfl_smpl_entry, ovfl_pmd, 4, 2);
	FIELD(pfm_dfl_smpl_entry, last_reset_val, 8, 8);
	FIELD(pfm_dfl_smpl_entry, ip, 16, 8);
	FIELD(pfm_dfl_smpl_entry, tstamp, 24, 8);
	FIELD(pfm_dfl_smpl_entry, cpu, 32, 2);
	FIELD(pfm_dfl_smpl_entry, set, 34, 2);
	FIELD(pfm_dfl_smpl_entry, tgid, 36, 4);
}

TEST(call_order)
{
	EXPECT_EQ(0, PFM_CALL_CREATE_CONTEXT);
	EXPECT_EQ(1, PFM_CALL_WRITE_PMCS);
	EXPECT_EQ(2, PFM_CALL_WRITE_PMDS);
	EXPECT_EQ(3, PFM_CALL_READ_PMDS);
	EXPECT_EQ(4, PFM_CALL_LOAD_CONTEXT);
	EXPECT_EQ(5, PFM_CALL_START);
	EXPECT_EQ(6, PFM_CALL_STOP);
	EXPECT_EQ(7, PFM_CALL_RESTART);
	EXPECT_EQ(8, PFM_CALL_CREATE_EVTSETS);
	EXPECT_EQ(9, PFM_CALL_GETINFO_EVTSETS);
	EXPECT_EQ(10, PFM_CALL_DELETE_EVTSETS);
	EXPECT_EQ(11, PFM_CALL_UNLOAD_CONTEXT);
}

TEST(constants)
{
	EXPECT_EQ(0x01, PFM_FL_NOTIFY_BLOCK);
	EXPECT_EQ(0x02, PFM_FL_SYSTEM_WIDE);
	EXPECT_EQ(0x80, PFM_FL_OVFL_NO_MSG);
	EXPECT_EQ(1, PFM_REGFL_OVFL_NOTIFY);
	EXPECT_EQ(2, PFM_REGFL_RANDOM);
	EXPECT_EQ(4, PFM_REGFL_NO_EMUL64);
	EXPECT_EQ(1, PFM_SETFL_OVFL_SWITCH);
	EXPECT_EQ(2, PFM_SETFL_TIME_SWITCH);
	EXPECT_EQ(1, PFM_MSG_OVFL);
	EXPECT_EQ(2, PFM_MSG_END);
}

TEST_HARNESS_MAIN
