// SPDX-License-Identifier: MIT
/*
 * Events that cannot be kept are told at the read that lacks them.  This needs root, and leaves
 * perf's sample rate low.
 */
#include "tally.h"

#include <sys/sendfile.h>
#include <sys/stat.h>

#define ROUNDS 1000000
#define PROGRAM "/tmp/session-true"

/* The branches of true(1), with its dynamic linker */
#define PROGRAM_OVERHEAD 100000

static uint64_t short_count(const struct pfg_session *session, uint32_t cause)
{
	struct pfg_value value;

	OK(pfg_read(session, &value, 1, &error));
	CHECK_EQ(value.state, PFG_SHORT);
	CHECK_EQ(value.causes, cause);
	return value.count;
}

/* A peek has no state with which to say that it is short. */
static void check_peek_fails(const struct pfg_session *session)
{
	struct pfg_counter counter;
	uint64_t count;

	OK(pfg_session_counter(session, 0, &counter, &error));
	CHECK_EQ(pfg_peek(&counter, &count), -ENXIO);
}

static void cycle_cpu_1(void)
{
	write_setting("/sys/devices/system/cpu/cpu1/online", "0");
	write_setting("/sys/devices/system/cpu/cpu1/online", "1");
}

static void spin_on_cpu_1(void)
{
	move_to_cpu(0, 1);
	spin(ROUNDS);
	move_to_cpu(0, 0);
}

static struct pfg_session *open_on_cpu_1(void)
{
	move_to_cpu(0, 0);
	return open_session("branches", OPTIONS(.flags = PFG_ON_CPU, .target = 1));
}

static void a_cpu_that_went_offline_gives_a_short_count(void)
{
	struct pfg_session *const session = open_on_cpu_1();

	OK(pfg_start(session, &error));
	spin_on_cpu_1();
	cycle_cpu_1();
	spin_on_cpu_1();
	CHECK_RANGE(short_count(session, PFG_CAUSE_CPU_OFFLINE), ROUNDS, ROUNDS + OVERHEAD);
	OK(pfg_stop(session, &error));
	CHECK_RANGE(short_count(session, PFG_CAUSE_CPU_OFFLINE), ROUNDS, ROUNDS + OVERHEAD);
}

static void and_fails_a_peek(void)
{
	struct pfg_session *const session = open_on_cpu_1();

	OK(pfg_start(session, &error));
	cycle_cpu_1();
	spin_on_cpu_1();
	check_peek_fails(session);
}

static void a_start_after_it_names_the_cause(void)
{
	struct pfg_session *const session = open_on_cpu_1();

	cycle_cpu_1();
	CHECK_EQ(pfg_start(session, &error), -EINVAL);
	CHECK_HAS(error.text, "offline");
}

static void it_costs_a_thread_that_ran_there_nothing(void)
{
	struct pfg_session *const session = open_session("branches", OPTIONS(.flags = PFG_INHERIT));

	move_to_cpu(0, 1);
	OK(pfg_start(session, &error));
	spin(ROUNDS);
	cycle_cpu_1();
	spin_on_cpu_1();
	CHECK_RANGE(exact_count(session, 0), 2 * ROUNDS, 2 * ROUNDS + OVERHEAD);
}

/* A copy of true(1) that belongs to root, which the caller then ceases to be */
static void install_program(mode_t mode)
{
	const int from = open("/bin/true", O_RDONLY), to = creat(PROGRAM, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	CHECK(!fchmod(to, mode) && !close(from) && !close(to));
	give_up_root();
}

/* The child spins before it runs the program. */
static struct pfg_session *count_child(mode_t mode, uint32_t flags)
{
	struct pfg_session *session = NULL;
	pid_t child;
	int go[2];

	install_program(mode);
	CHECK(!pipe(go));
	if (flags & PFG_INHERIT)
		session = start_session("branches", OPTIONS(.flags = flags));
	child = fork();
	if (!child) {
		await_byte(go);
		spin(ROUNDS);
		_exit(execl(PROGRAM, PROGRAM, NULL));
	}
	if (!session)
		session = start_session("branches", OPTIONS(.flags = flags, .target = child));
	send_byte(go);
	CHECK_EQ(wait_for(child), 0);
	return session;
}

static void check_short(mode_t mode, uint32_t flags)
{
	const struct pfg_session *const session = count_child(mode, flags);

	CHECK_RANGE(short_count(session, PFG_CAUSE_PRIVILEGED_EXEC), ROUNDS, ROUNDS + OVERHEAD);
	check_peek_fails(session);
}

static void a_set_uid_descendant_makes_the_count_short(void)
{
	check_short(S_ISUID | 0755, PFG_INHERIT);
}

static void so_does_a_set_gid_one(void)
{
	check_short(S_ISGID | 0755, PFG_INHERIT);
}

static void so_does_one_whose_program_may_not_be_read(void)
{
	check_short(0711, PFG_INHERIT);
}

static void so_does_a_target_that_turns_set_uid(void)
{
	check_short(S_ISUID | 0755, PFG_ON_THREAD);
}

static void an_ordinary_program_does_not(void)
{
	CHECK_RANGE(exact_count(count_child(0755, PFG_INHERIT), 0), ROUNDS + OVERHEAD,
		    ROUNDS + PROGRAM_OVERHEAD);
}

/* The rate allows 4 overflows in a tick, and the period gives 25.  A pause would end a throttle. */
static void a_throttled_count_says_so_while_it_runs(void)
{
	struct tally tally = { 0 };
	struct pfg_value value;

	write_setting("/proc/sys/kernel/perf_event_max_sample_rate", "1000");
	give_up_root();
	open_tally(&tally, "branches@10000");
	mask_signals(SIG_BLOCK);
	OK(pfg_start(tally.session, &error));
	spin(ROUNDS);
	OK(pfg_read(tally.session, &value, 1, &error));
	CHECK_EQ(value.state, PFG_THROTTLED);
	CHECK_RANGE(value.count, 10000, ROUNDS / 2);
}

int main(void)
{
	RUN(a_cpu_that_went_offline_gives_a_short_count);
	RUN(and_fails_a_peek);
	RUN(a_start_after_it_names_the_cause);
	RUN(it_costs_a_thread_that_ran_there_nothing);
	RUN(a_set_uid_descendant_makes_the_count_short);
	RUN(so_does_a_set_gid_one);
	RUN(so_does_one_whose_program_may_not_be_read);
	RUN(so_does_a_target_that_turns_set_uid);
	RUN(an_ordinary_program_does_not);
	RUN(a_throttled_count_says_so_while_it_runs);
	return finish_tests();
}
