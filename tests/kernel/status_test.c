// SPDX-License-Identifier: GPL-2.0
/* PFM_IOC_STATUS and fdinfo: each field is provoked, and the two must agree. */
#include <sys/ioctl.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define STARTED (PFM_STATUS_STARTED | PFM_STATUS_EVER_STARTED)

/* The rest of the first line that starts so, or "absent". */
static const char *shown(int fd, const char *start)
{
	char path[32], *found;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	found = strstr(read_text(path), start);
	if (!found)
		return "absent";
	*strchrnul(found, '\n') = '\0';
	return found + strlen(start);
}

static void compare(int fd, const char *key, long long value)
{
	const char *text = shown(fd, key);
	char *end;

	if (strtoll(text, &end, 0) != value || end == text || *end)
		fail("fdinfo has %s%s, and the status %lld", key, text, value);
}

/* The status, once fdinfo has been seen to say the same. */
static struct pfm_status agreed(int fd)
{
	static const char *const states[] = { "unloaded", "loaded", "masked" };
	const struct pfm_status status = status_of(fd);

	if (strcmp(states[status.state], shown(fd, "pfm-state:\t")))
		fail("fdinfo does not have the state %s", states[status.state]);
	compare(fd, "pfm-status:\t", status.flags);
	compare(fd, "pfm-ctx-flags:\t", status.ctx_flags);
	compare(fd, "pfm-target:\t", status.target);
	compare(fd, "pfm-active-set:\t", status.active_set);
	compare(fd, "pfm-unread-messages:\t", status.unread_messages);
	compare(fd, "pfm-overflows:\t", status.overflows);
	compare(fd, "pfm-missed-overflows:\t", status.missed_overflows);
	compare(fd, "pfm-lost-samples:\t", status.lost_samples);
	compare(fd, "pfm-lost-messages:\t", status.lost_messages);
	compare(fd, "pfm-ignored-wraps:\t", status.ignored_wraps);
	compare(fd, "pfm-throttles:\t", status.throttles);
	compare(fd, "pfm-broken-blocks:\t", status.broken_blocks);
	compare(fd, "pfm-privileged-execs:\t", status.privileged_execs);
	compare(fd, "pfm-cpu-offlines:\t", status.cpu_offlines);
	compare(fd, "pfm-time-yielded:\t", status.time_yielded);
	compare(fd, "pfm-lost-records:\t", status.lost_records);
	compare(fd, "pfm-lost-threads:\t", status.lost_threads);
	compare(fd, "pfm-skipped-tasks:\t", status.skipped_tasks);
	return status;
}

TEST(new_context_has_no_history)
{
	const struct pfm_status expected = { .ctx_flags = PFM_FL_OVFL_PMD, .target = -1 };
	const int fd = MUST(create_context(PFM_FL_OVFL_PMD));
	const struct pfm_status status = agreed(fd);

	EXPECT_EQ(0, memcmp(&expected, &status, offsetof(struct pfm_status, id)));
	EXPECT_EQ(0, status.refusal_errno);
	EXPECT_STREQ("", status.refusal);
	EXPECT_STREQ("absent", shown(fd, "pfm-refusal:"));
	EXPECT_STREQ("absent", shown(fd, "pfm-pm"));
}

TEST(id_stays_with_the_context_and_not_with_its_descriptor)
{
	const int fd = counting_context(0), copy = dup(fd);
	const __u64 id = status_of(fd).id;

	close(fd);
	ASSERT_EQ(fd, counting_context(0));
	EXPECT_NE(id, status_of(fd).id);
	MUST(load_self(copy));
	EXPECT_EQ(id, status_of(copy).id);
}

TEST(bad_address_is_efault)
{
	EXPECT_EQ(-EFAULT, or_errno(ioctl(MUST(create_context(0)), PFM_IOC_STATUS, NULL)));
}

TEST(state_and_flags_follow_the_life_of_a_context)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(PFM_FL_OVFL_PMD, 1000);

	MUST(load_on(fd, worker->pid));
	EXPECT_EQ(PFM_STATE_LOADED, agreed(fd).state);
	EXPECT_EQ(worker->pid, agreed(fd).target);
	EXPECT_EQ(0, agreed(fd).flags);
	MUST(pfm_start(fd, NULL));
	EXPECT_EQ(STARTED, agreed(fd).flags);
	worker_run(worker, 1000);
	EXPECT_EQ(PFM_STATE_MASKED, agreed(fd).state);
	EXPECT_EQ(STARTED | PFM_STATUS_RESTART_OWED, agreed(fd).flags);
	MUST(pfm_restart(fd));
	MUST(pfm_stop(fd));
	EXPECT_EQ(PFM_STATUS_EVER_STARTED, agreed(fd).flags);
	worker_exit(worker);
	EXPECT_EQ(PFM_STATUS_EVER_STARTED | PFM_STATUS_TARGET_GONE, agreed(fd).flags);
	EXPECT_EQ(worker->pid, agreed(fd).target);
	MUST(load_self(fd));
	EXPECT_FALSE(agreed(fd).flags & PFM_STATUS_TARGET_GONE);
}

TEST(saturation_is_masked_with_no_restart_owed)
{
	const int fd = counting_context(PFM_FL_OVFL_PMD);

	MUST(arm_pmd(fd, 0, 0, 1000, 0));
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(PFM_STATE_MASKED, agreed(fd).state);
	EXPECT_EQ(PFM_STATUS_EVER_STARTED, agreed(fd).flags);
}

TEST(cpu_and_active_set_are_shown)
{
	const int fd = counting_context(PFM_FL_SYSTEM_WIDE);

	MUST(create_set(fd, 300, 0, 0));
	MUST(load_set_on(fd, 300, 1));
	EXPECT_EQ(1, agreed(fd).target);
	EXPECT_EQ(300, agreed(fd).active_set);
	EXPECT_EQ(PFM_FL_SYSTEM_WIDE, agreed(fd).ctx_flags);
}

TEST(signals_need_both_async_and_an_owner)
{
	const int fd = counting_context(PFM_FL_OVFL_PMD);

	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_ASYNC));
	EXPECT_EQ(0, agreed(fd).flags);
	ASSERT_EQ(0, fcntl(fd, F_SETOWN, gettid()));
	EXPECT_EQ(PFM_STATUS_SIGNALS_ON, agreed(fd).flags);
	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	EXPECT_EQ(0, agreed(fd).flags);
}

TEST(owners_close_ends_the_signals)
{
	const int fd = counting_context(0);
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		request_signal(fd, SIGIO);
		MUST(load_self(fd));
		_exit(close(fd));
	}
	ASSERT_EQ(0, wait_for(child));
	EXPECT_TRUE(agreed(fd).flags & PFM_STATUS_SIGNALS_ENDED);
}

TEST(vector_form_is_shown)
{
	int fd;

	EXPECT_EQ(PFM_STATUS_VECTOR_INDEX, agreed(counting_context(PFM_FL_OVFL_INDEX)).flags);
	change_setting(SYSFS "ovfl_vector", "index");
	fd = MUST(create_context(0));
	count_on(fd, 0, 1, BRANCHES, USER);
	MUST(arm_pmd(fd, 0, 1, 1000, PFM_REGFL_OVFL_NOTIFY));
	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	EXPECT_EQ(PFM_STATUS_VECTOR_INDEX, agreed(fd).flags);
}

TEST(overflows_and_unread_and_lost_messages_are_counted)
{
	const int fd = notifying_context(0, 1000);
	struct pfarg_msg msg;

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 1, 1000, 0));
	MUST(load_self(fd));
	for (int i = 0; i < 11; i++) {
		MUST(run_counted(fd, loop_nops, 15, NULL));
		MUST(pfm_restart(fd));
	}
	EXPECT_EQ(22, agreed(fd).overflows);
	EXPECT_EQ(8, agreed(fd).unread_messages);
	EXPECT_EQ(3, agreed(fd).lost_messages);
	MUST(take_message(fd, &msg));
	EXPECT_EQ(7, agreed(fd).unread_messages);
}

TEST(lost_samples_are_counted)
{
	const int fd = ring_context(0, SMALLEST_RING, 0, 1000);

	pin_to_cpu(0);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 2000, NULL));
	EXPECT_SAMPLES(202, agreed(fd).overflows);
	EXPECT_SAMPLES(202 - SMALLEST_RING / sizeof(struct pfm_ring_entry),
		       agreed(fd).lost_samples);
}

TEST(wrap_outside_the_round_is_counted)
{
	const int fd = notifying_context(0, 1000);

	MUST(load_self(fd));
	MUST(pfm_unload_context(fd));
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(1, agreed(fd).ignored_wraps);
	EXPECT_EQ(0, agreed(fd).overflows);
	EXPECT_EQ(0, strncmp("none ", shown(fd, "pfm-pmd:\tset=0 reg=0 position="), 5));
}

TEST(time_masked_grows_only_while_masked)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(0, 1000);
	__u64 masked;

	monitor(fd, worker->pid);
	worker_run(worker, 100);
	EXPECT_EQ(0, status_of(fd).time_masked);
	worker_run(worker, 1000);
	masked = status_of(fd).time_masked;
	EXPECT_LT(0, masked);
	worker_run(worker, 1000);
	EXPECT_LT(masked, status_of(fd).time_masked);
	MUST(pfm_restart(fd));
	masked = status_of(fd).time_masked;
	worker_run(worker, 100);
	EXPECT_EQ(masked, status_of(fd).time_masked);
	compare(fd, "pfm-time-masked:\t", masked);
}

TEST(time_without_counters_grows_once_they_are_lost)
{
	const int fd = counting_context(0);
	__u64 without;

	pin_to_cpu(0);
	count_on(fd, 0, 0, BRANCHES, USER);
	monitor(fd, gettid());
	EXPECT_EQ(0, status_of(fd).time_without_counters);
	perf_take_counters(0);
	without = status_of(fd).time_without_counters;
	EXPECT_LT(without, status_of(fd).time_without_counters);
	MUST(pfm_unload_context(fd));
	EXPECT_TRUE(agreed(fd).flags & PFM_STATUS_COUNTERS_LOST);
	compare(fd, "pfm-time-without-counters:\t", status_of(fd).time_without_counters);
}

TEST(refusal_names_the_element_and_register_and_outlasts_a_success)
{
	const struct pfarg_pmc pmcs[] = { { .reg_num = 0 }, { .reg_num = 15 } };
	const int fd = MUST(create_context(0));
	struct pfm_status status;
	char line[256];

	ASSERT_EQ(-EINVAL, pfm_write_pmcs(fd, pmcs, 2));
	MUST(pfm_write_pmcs(fd, pmcs, 1));
	status = status_of(fd);
	EXPECT_EQ(EINVAL, status.refusal_errno);
	EXPECT_EQ(1, status.refusal_element);
	EXPECT_NE(NULL, strstr(status.refusal, "PMC15"));
	snprintf(line, sizeof(line), "errno=22 element=1 %s", status.refusal);
	EXPECT_STREQ(line, shown(fd, "pfm-refusal:\t"));

	ASSERT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_EQ(EBUSY, status_of(fd).refusal_errno);
	EXPECT_EQ(-1, status_of(fd).refusal_element);
}

TEST(fdinfo_names_the_format)
{
	EXPECT_STREQ("none", shown(counting_context(0), "pfm-format:\t"));
	EXPECT_STREQ("default", shown(default_context(0, PAGE, 1000), "pfm-format:\t"));
	EXPECT_STREQ("ring", shown(ring_context(0, SMALLEST_RING, 0, 1000), "pfm-format:\t"));
}

TEST(fdinfo_lists_registers_with_their_positions)
{
	const int fd = MUST(create_context(0));
	const struct pfarg_pmd armed = {
		.reg_num = 1,
		.reg_set = 5,
		.reg_flags = PFM_REGFL_OVFL_NOTIFY,
		.reg_value = -0x100,
		.reg_long_reset = -0x200,
		.reg_short_reset = -0x300,
	};

	MUST(create_set(fd, 5, 0, 0));
	MUST(write_pmc(fd, 5, 1, selector(INSTRUCTIONS, USER)));
	MUST(pfm_write_pmds(fd, &armed, 1));
	MUST(write_pmd(fd, 5, 0, 0x77));
	EXPECT_STREQ("set=5 reg=1 value=0x5100c0", shown(fd, "pfm-pmc:\t"));
	EXPECT_NE(NULL, strstr(shown(fd, "pfm-pmd:\tset=5 reg=1 "),
			       "position=0 enabled=1 armed=1 notify=1 value=0xffffffffffffff00 "));
	EXPECT_STREQ("0xfffffffffffffe00 short_reset=0xfffffffffffffd00",
		     shown(fd, "value=0xffffffffffffff00 long_reset="));
	EXPECT_STREQ("value=0x77 long_reset=0x0 short_reset=0x0",
		     shown(fd, "set=5 reg=0 position=1 enabled=0 armed=0 notify=0 "));
}

static bool shown_armed(int fd)
{
	return strstr(shown(fd, "pfm-pmd:\tset=0 reg=0 "), " armed=1 ");
}

TEST(a_pmd_that_awaits_a_restart_is_armed_until_the_unload)
{
	const int fd = counting_context(0);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, 1000);

	pmd.reg_flags = PFM_REGFL_OVFL_NOTIFY;
	pmd.reg_short_reset = 0;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(PFM_STATE_MASKED, agreed(fd).state);
	EXPECT_TRUE(shown_armed(fd));
	MUST(pfm_unload_context(fd));
	EXPECT_FALSE(shown_armed(fd));
}

TEST(a_pmd_that_awaits_its_turn_is_armed)
{
	const int fd = MUST(create_context(0));
	struct pfarg_pmd pmd = periodic_pmd(0, 0, 1000);

	add_overflow_set(fd, 0, 1000);
	add_overflow_set(fd, 1, 1000000);
	pmd.reg_ovfl_switch_cnt = 1;
	pmd.reg_long_reset = 0;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(1, agreed(fd).active_set);
	EXPECT_TRUE(shown_armed(fd));
}

TEST(a_pmd_that_awaits_a_reset_to_zero_is_not_armed)
{
	const int fd = counting_context(0);
	const struct pfarg_pmd once = { .reg_flags = PFM_REGFL_OVFL_NOTIFY, .reg_value = -1000 };

	MUST(pfm_write_pmds(fd, &once, 1));
	MUST(load_self(fd));
	EXPECT_TRUE(shown_armed(fd));
	MUST(run_counted(fd, loop_nops, 100, NULL));
	EXPECT_EQ(PFM_STATE_MASKED, agreed(fd).state);
	EXPECT_FALSE(shown_armed(fd));
}

TEST(fdinfo_has_the_live_value)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = counting_context(0);

	monitor(fd, worker->pid);
	worker_run(worker, 1000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), strtoull(shown(fd, "notify=0 value="), NULL, 16));
}

TEST_HARNESS_MAIN
