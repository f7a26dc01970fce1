// SPDX-License-Identifier: GPL-2.0
/* The header against the numbers that existing perfmon2 programs were compiled with. */
#include <linux/perf_event.h>

#include "lib/support.h"
#include "../kselftest_harness.h"

TEST(pfarg_ctx)
{
	struct pfarg_ctx arg;

	EXPECT_EQ(64, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_ctx, ctx_flags));
	EXPECT_EQ(4, sizeof(arg.ctx_flags));
	EXPECT_EQ(8, offsetof(struct pfarg_ctx, ctx_refusal));
}

TEST(pfarg_event)
{
	EXPECT_EQ(48, sizeof(struct pfarg_event));
	EXPECT_EQ(2, offsetof(struct pfarg_event, reg_set));
	EXPECT_EQ(4, offsetof(struct pfarg_event, source));
	EXPECT_EQ(6, offsetof(struct pfarg_event, levels));
	EXPECT_EQ(8, offsetof(struct pfarg_event, code));
	EXPECT_EQ(16, offsetof(struct pfarg_event, extra));
}

/* A reader takes these from either kind before it knows which it has. */
TEST(pfm_ring_record)
{
	EXPECT_EQ(96, sizeof(struct pfm_ring_record));
	EXPECT_EQ(96, offsetof(struct pfm_ring_record, name));
	EXPECT_EQ(offsetof(struct pfm_ring_entry, flags), offsetof(struct pfm_ring_record, flags));
	EXPECT_EQ(offsetof(struct pfm_ring_entry, pid), offsetof(struct pfm_ring_record, pid));
	EXPECT_EQ(offsetof(struct pfm_ring_entry, tid), offsetof(struct pfm_ring_record, tid));
	EXPECT_EQ(offsetof(struct pfm_ring_entry, time), offsetof(struct pfm_ring_record, time));
}

TEST(pfm_thread_counts)
{
	EXPECT_EQ(512, sizeof(struct pfm_thread_counts));
	EXPECT_EQ(16, offsetof(struct pfm_thread_counts, born));
	EXPECT_EQ(48, offsetof(struct pfm_thread_counts, values));
	EXPECT_EQ(304, offsetof(struct pfm_thread_counts, command));
}

TEST(software_codes_are_perfs)
{
	EXPECT_EQ(PERF_COUNT_SW_CPU_CLOCK, PFM_SW_CPU_CLOCK);
	EXPECT_EQ(PERF_COUNT_SW_TASK_CLOCK, PFM_SW_TASK_CLOCK);
	EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS, PFM_SW_PAGE_FAULTS);
	EXPECT_EQ(PERF_COUNT_SW_CONTEXT_SWITCHES, PFM_SW_CONTEXT_SWITCHES);
	EXPECT_EQ(PERF_COUNT_SW_CPU_MIGRATIONS, PFM_SW_CPU_MIGRATIONS);
	EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS_MIN, PFM_SW_MINOR_FAULTS);
	EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS_MAJ, PFM_SW_MAJOR_FAULTS);
}

TEST(pfarg_pmc)
{
	struct pfarg_pmc arg;

	EXPECT_EQ(48, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_pmc, reg_num));
	EXPECT_EQ(2, sizeof(arg.reg_num));
	EXPECT_EQ(2, offsetof(struct pfarg_pmc, reg_set));
	EXPECT_EQ(2, sizeof(arg.reg_set));
	EXPECT_EQ(4, offsetof(struct pfarg_pmc, reg_flags));
	EXPECT_EQ(4, sizeof(arg.reg_flags));
	EXPECT_EQ(8, offsetof(struct pfarg_pmc, reg_value));
	EXPECT_EQ(8, sizeof(arg.reg_value));
}

TEST(pfarg_pmd)
{
	struct pfarg_pmd arg;

	EXPECT_EQ(176, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_pmd, reg_num));
	EXPECT_EQ(2, sizeof(arg.reg_num));
	EXPECT_EQ(2, offsetof(struct pfarg_pmd, reg_set));
	EXPECT_EQ(2, sizeof(arg.reg_set));
	EXPECT_EQ(4, offsetof(struct pfarg_pmd, reg_flags));
	EXPECT_EQ(4, sizeof(arg.reg_flags));
	EXPECT_EQ(8, offsetof(struct pfarg_pmd, reg_value));
	EXPECT_EQ(8, sizeof(arg.reg_value));
	EXPECT_EQ(16, offsetof(struct pfarg_pmd, reg_long_reset));
	EXPECT_EQ(8, sizeof(arg.reg_long_reset));
	EXPECT_EQ(24, offsetof(struct pfarg_pmd, reg_short_reset));
	EXPECT_EQ(8, sizeof(arg.reg_short_reset));
	EXPECT_EQ(32, offsetof(struct pfarg_pmd, reg_last_reset_val));
	EXPECT_EQ(8, sizeof(arg.reg_last_reset_val));
	EXPECT_EQ(40, offsetof(struct pfarg_pmd, reg_ovfl_switch_cnt));
	EXPECT_EQ(8, sizeof(arg.reg_ovfl_switch_cnt));
	EXPECT_EQ(48, offsetof(struct pfarg_pmd, reg_reset_pmds));
	EXPECT_EQ(40, sizeof(arg.reg_reset_pmds));
	EXPECT_EQ(88, offsetof(struct pfarg_pmd, reg_smpl_pmds));
	EXPECT_EQ(40, sizeof(arg.reg_smpl_pmds));
	EXPECT_EQ(128, offsetof(struct pfarg_pmd, reg_smpl_eventid));
	EXPECT_EQ(8, sizeof(arg.reg_smpl_eventid));
	EXPECT_EQ(136, offsetof(struct pfarg_pmd, reg_random_mask));
	EXPECT_EQ(8, sizeof(arg.reg_random_mask));
	EXPECT_EQ(144, offsetof(struct pfarg_pmd, reg_random_seed));
	EXPECT_EQ(4, sizeof(arg.reg_random_seed));
}

TEST(pfarg_start)
{
	struct pfarg_start arg;

	EXPECT_EQ(32, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_start, start_set));
	EXPECT_EQ(2, sizeof(arg.start_set));
}

TEST(pfarg_load)
{
	struct pfarg_load arg;

	EXPECT_EQ(32, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_load, load_pid));
	EXPECT_EQ(4, sizeof(arg.load_pid));
	EXPECT_EQ(4, offsetof(struct pfarg_load, load_set));
	EXPECT_EQ(2, sizeof(arg.load_set));
}

TEST(pfarg_setdesc)
{
	struct pfarg_setdesc arg;

	EXPECT_EQ(64, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_setdesc, set_id));
	EXPECT_EQ(2, sizeof(arg.set_id));
	EXPECT_EQ(4, offsetof(struct pfarg_setdesc, set_flags));
	EXPECT_EQ(4, sizeof(arg.set_flags));
	EXPECT_EQ(8, offsetof(struct pfarg_setdesc, set_timeout));
	EXPECT_EQ(8, sizeof(arg.set_timeout));
}

TEST(pfarg_setinfo)
{
	struct pfarg_setinfo arg;

	EXPECT_EQ(200, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_setinfo, set_id));
	EXPECT_EQ(2, sizeof(arg.set_id));
	EXPECT_EQ(4, offsetof(struct pfarg_setinfo, set_flags));
	EXPECT_EQ(4, sizeof(arg.set_flags));
	EXPECT_EQ(8, offsetof(struct pfarg_setinfo, set_ovfl_pmds));
	EXPECT_EQ(40, sizeof(arg.set_ovfl_pmds));
	EXPECT_EQ(48, offsetof(struct pfarg_setinfo, set_runs));
	EXPECT_EQ(8, sizeof(arg.set_runs));
	EXPECT_EQ(56, offsetof(struct pfarg_setinfo, set_timeout));
	EXPECT_EQ(8, sizeof(arg.set_timeout));
	EXPECT_EQ(64, offsetof(struct pfarg_setinfo, set_act_duration));
	EXPECT_EQ(8, sizeof(arg.set_act_duration));
	EXPECT_EQ(72, offsetof(struct pfarg_setinfo, set_avail_pmcs));
	EXPECT_EQ(40, sizeof(arg.set_avail_pmcs));
	EXPECT_EQ(112, offsetof(struct pfarg_setinfo, set_avail_pmds));
	EXPECT_EQ(40, sizeof(arg.set_avail_pmds));
}

TEST(pfarg_msg)
{
	struct pfarg_msg arg;

	EXPECT_EQ(64, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfarg_msg, msg_type));
	EXPECT_EQ(4, sizeof(arg.msg_type));
	EXPECT_EQ(4, offsetof(struct pfarg_msg, msg_ovfl_pid));
	EXPECT_EQ(4, sizeof(arg.msg_ovfl_pid));
	EXPECT_EQ(8, offsetof(struct pfarg_msg, msg_active_set));
	EXPECT_EQ(2, sizeof(arg.msg_active_set));
	EXPECT_EQ(10, offsetof(struct pfarg_msg, msg_ovfl_cpu));
	EXPECT_EQ(2, sizeof(arg.msg_ovfl_cpu));
	EXPECT_EQ(12, offsetof(struct pfarg_msg, msg_ovfl_tid));
	EXPECT_EQ(4, sizeof(arg.msg_ovfl_tid));
	EXPECT_EQ(16, offsetof(struct pfarg_msg, msg_ovfl_ip));
	EXPECT_EQ(8, sizeof(arg.msg_ovfl_ip));
	EXPECT_EQ(24, offsetof(struct pfarg_msg, msg_ovfl_pmds));
	EXPECT_EQ(40, sizeof(arg.msg_ovfl_pmds));
}

TEST(pfm_dfl_smpl_arg)
{
	struct pfm_dfl_smpl_arg arg;

	EXPECT_EQ(64, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfm_dfl_smpl_arg, buf_size));
	EXPECT_EQ(8, sizeof(arg.buf_size));
	EXPECT_EQ(8, offsetof(struct pfm_dfl_smpl_arg, buf_flags));
	EXPECT_EQ(4, sizeof(arg.buf_flags));
}

TEST(pfm_dfl_smpl_hdr)
{
	struct pfm_dfl_smpl_hdr arg;

	EXPECT_EQ(128, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfm_dfl_smpl_hdr, hdr_count));
	EXPECT_EQ(8, sizeof(arg.hdr_count));
	EXPECT_EQ(8, offsetof(struct pfm_dfl_smpl_hdr, hdr_cur_offs));
	EXPECT_EQ(8, sizeof(arg.hdr_cur_offs));
	EXPECT_EQ(16, offsetof(struct pfm_dfl_smpl_hdr, hdr_overflows));
	EXPECT_EQ(8, sizeof(arg.hdr_overflows));
	EXPECT_EQ(24, offsetof(struct pfm_dfl_smpl_hdr, hdr_buf_size));
	EXPECT_EQ(8, sizeof(arg.hdr_buf_size));
	EXPECT_EQ(32, offsetof(struct pfm_dfl_smpl_hdr, hdr_min_buf_space));
	EXPECT_EQ(8, sizeof(arg.hdr_min_buf_space));
	EXPECT_EQ(40, offsetof(struct pfm_dfl_smpl_hdr, hdr_version));
	EXPECT_EQ(4, sizeof(arg.hdr_version));
	EXPECT_EQ(44, offsetof(struct pfm_dfl_smpl_hdr, hdr_buf_flags));
	EXPECT_EQ(4, sizeof(arg.hdr_buf_flags));
}

TEST(pfm_dfl_smpl_entry)
{
	struct pfm_dfl_smpl_entry arg;

	EXPECT_EQ(40, sizeof(arg));
	EXPECT_EQ(0, offsetof(struct pfm_dfl_smpl_entry, pid));
	EXPECT_EQ(4, sizeof(arg.pid));
	EXPECT_EQ(4, offsetof(struct pfm_dfl_smpl_entry, ovfl_pmd));
	EXPECT_EQ(2, sizeof(arg.ovfl_pmd));
	EXPECT_EQ(8, offsetof(struct pfm_dfl_smpl_entry, last_reset_val));
	EXPECT_EQ(8, sizeof(arg.last_reset_val));
	EXPECT_EQ(16, offsetof(struct pfm_dfl_smpl_entry, ip));
	EXPECT_EQ(8, sizeof(arg.ip));
	EXPECT_EQ(24, offsetof(struct pfm_dfl_smpl_entry, tstamp));
	EXPECT_EQ(8, sizeof(arg.tstamp));
	EXPECT_EQ(32, offsetof(struct pfm_dfl_smpl_entry, cpu));
	EXPECT_EQ(2, sizeof(arg.cpu));
	EXPECT_EQ(34, offsetof(struct pfm_dfl_smpl_entry, set));
	EXPECT_EQ(2, sizeof(arg.set));
	EXPECT_EQ(36, offsetof(struct pfm_dfl_smpl_entry, tgid));
	EXPECT_EQ(4, sizeof(arg.tgid));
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
