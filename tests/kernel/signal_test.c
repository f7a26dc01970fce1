// SPDX-License-Identifier: GPL-2.0
/* Who gets the overflow signal, when, and when it ends. */
#include <pthread.h>
#include <sys/mman.h>

#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define LONG_PERIOD 500000 /* outlasts the start of a program */
#define LONG_ROUNDS (5 * LONG_PERIOD / 2 / NOPS_LENGTH)
#define AFTER_EXEC "PERFMON_AFTER_EXEC"
#define INHERITED_FD 100

static pid_t receiver;

static void note_receiver(int signo, siginfo_t *info, void *ucontext)
{
	receiver = gettid();
	signal_tally++;
}

static int signalling_context(__u32 flags, __u64 period)
{
	const int fd = notifying_context(flags, period);

	handle_signal(OVERFLOW_SIGNAL, note_receiver);
	request_signal(fd, OVERFLOW_SIGNAL);
	MUST(load_self(fd));
	return fd;
}

static void set_o_async_again(int fd)
{
	MUST(or_errno(fcntl(fd, F_SETFL, 0)));
	MUST(or_errno(fcntl(fd, F_SETFL, O_ASYNC)));
}

static bool signals_ended(int fd)
{
	return status_of(fd).flags & PFM_STATUS_SIGNALS_ENDED;
}

/* A signal for the process would go to the main thread, which does not block it. */
static void *overflow_with_the_signal_blocked(void *metadata)
{
	struct __test_metadata *_metadata = metadata;
	const int fd = signalling_context(0, PERIOD);
	struct pfarg_msg msg;

	block_signal(OVERFLOW_SIGNAL, true);
	msg = overflow_once(fd, PERIOD);
	sleep_ms(10);
	EXPECT_EQ(0, signal_tally);
	block_signal(OVERFLOW_SIGNAL, false);
	EXPECT_EQ(1, signal_tally);
	EXPECT_EQ(gettid(), receiver);
	EXPECT_EQ(gettid(), msg.msg_ovfl_tid);
	EXPECT_EQ(getpid(), msg.msg_ovfl_pid);
	return NULL;
}

TEST(plain_f_setown_reaches_the_monitored_thread)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, overflow_with_the_signal_blocked, _metadata));
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

TEST(f_setown_ex_reaches_the_monitored_thread)
{
	const struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };
	const int fd = signalling_context(0, PERIOD);

	ASSERT_EQ(0, fcntl(fd, F_SETOWN_EX, &owner));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
}

TEST(another_owner_gets_the_signal_instead)
{
	const int fd = signalling_context(0, PERIOD);
	siginfo_t info;
	sigset_t set;
	pid_t owner;

	block_signal(OVERFLOW_SIGNAL, true);
	sigprocmask(SIG_BLOCK, NULL, &set);
	owner = MUST(or_errno(fork()));
	if (!owner)
		_exit(sigwaitinfo(&set, &info) != OVERFLOW_SIGNAL || info.si_fd != fd);
	block_signal(OVERFLOW_SIGNAL, false);
	ASSERT_EQ(0, fcntl(fd, F_SETOWN, owner));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(0, wait_for(owner));
	EXPECT_EQ(0, signal_tally);
}

TEST(each_message_has_its_own_signal)
{
	const int fd = signalling_context(0, PERIOD);

	block_signal(OVERFLOW_SIGNAL, true);
	for (int i = 0; i < 5; i++) {
		overflow_once(fd, PERIOD);
		ASSERT_EQ(0, pfm_restart(fd));
	}
	block_signal(OVERFLOW_SIGNAL, false);
	EXPECT_EQ(5, signal_tally);
}

/* The period is prime to the loop, so wraps fall on each instruction, the system call too. */
TEST(the_signal_precedes_any_more_user_code)
{
	const __u64 length = STEP_LENGTH + SHORT_LENGTH,
		    period = 70 * length + 1 + RESTART_INSTRUCTIONS;
	struct step call = { .number = SYS_getppid, .spin = 1 };
	const int fd = signalling_context(0, period);

	record_overflows(fd);
	ASSERT_EQ(0, run_counted(fd, loop_syscall, 71 * length, &call));
	EXPECT_SAMPLES(expected_records(step_instructions(71 * length, 1), period), nr_records);
	for (int i = 0; i < nr_records; i++)
		EXPECT_ADDRESS(records[i].msg.msg_ovfl_ip, records[i].resumes_at);
}

static int signals_from_clearing_o_async(__u64 period)
{
	const int fd = signalling_context(0, period);
	struct step call = { SYS_fcntl, { fd, F_SETFL, 0 }, .spin = 1 };

	signal_tally = 0;
	MUST(run_counted(fd, loop_script, 1, &call));
	if (status_of(fd).unread_messages != 1)
		fail("the overflow has left no message");
	close(fd);
	return signal_tally;
}

TEST(clearing_o_async_drops_a_signal_that_waits_for_the_calls_return)
{
	const __u64 to_call = RUN_INSTRUCTIONS_BEFORE_LOOP + STEP_LENGTH_TO_CALL;

	if (!pmu_is_exact())
		SKIP(return, "the overflow must fall on one instruction");
	EXPECT_EQ(1, signals_from_clearing_o_async(to_call - 1));
	EXPECT_EQ(0, signals_from_clearing_o_async(to_call));
}

/* The new program has no handler, so a signal would kill it. */
static void __attribute__((constructor)) after_exec(void)
{
	const char *task = getenv(AFTER_EXEC);

	if (!task)
		return;
	loop_nops(LONG_ROUNDS, NULL);
	if (strcmp(task, "resume"))
		_exit(0);
	handle_signal(OVERFLOW_SIGNAL, note_receiver);
	set_o_async_again(INHERITED_FD);
	MUST(pfm_restart(INHERITED_FD));
	loop_nops(LONG_ROUNDS, NULL);
	_exit(signal_tally != 1);
}

static void __noreturn exec_self(const char *task)
{
	setenv(AFTER_EXEC, task, 1);
	execl("/proc/self/exe", "signal_test", NULL);
	fail("cannot exec: %m");
}

/* A child monitors itself through the descriptor, and execs. */
static int status_after_exec(int fd, const char *task)
{
	const pid_t child = MUST(or_errno(fork()));

	if (child)
		return wait_for(child);
	request_signal(fd, OVERFLOW_SIGNAL);
	MUST(load_self(fd));
	MUST(pfm_start(fd, NULL));
	exec_self(task);
}

TEST(exec_ends_signals_but_not_counting)
{
	const int fd = notifying_context(0, LONG_PERIOD);

	EXPECT_EQ(0, status_after_exec(fd, "spin"));
	EXPECT_TRUE(signals_ended(fd));
	EXPECT_EQ(1, status_of(fd).overflows);
}

TEST(exec_ends_signals_when_it_closes_the_descriptor)
{
	const int fd = notifying_context(PFM_FL_CLOEXEC, LONG_PERIOD);

	EXPECT_EQ(0, status_after_exec(fd, "spin"));
	EXPECT_TRUE(signals_ended(fd));
	EXPECT_EQ(1, status_of(fd).overflows);
}

static void *sleep_on(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	pause();
	return NULL;
}

TEST(exec_is_not_signalled_of_the_end_of_a_thread_that_it_kills)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		const int fd = counting_context(0);
		pthread_t thread;
		pid_t tid = 0;

		MUST(-pthread_create(&thread, NULL, sleep_on, &tid));
		while (!__atomic_load_n(&tid, __ATOMIC_ACQUIRE))
			sleep_ms(1);
		handle_signal(OVERFLOW_SIGNAL, note_receiver);
		request_signal(fd, OVERFLOW_SIGNAL);
		MUST(load_on(fd, tid));
		exec_self("spin");
	}
	EXPECT_EQ(0, wait_for(child));
}

/* The overflow comes at each point in turn of the way into the unload. */
TEST(an_unload_leaves_no_message_without_its_signal)
{
	const int fd = MUST(create_context(0));
	__u64 messages = 0;
	struct pfarg_msg msg;

	handle_signal(OVERFLOW_SIGNAL, note_receiver);
	request_signal(fd, OVERFLOW_SIGNAL);
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	for (int period = 10; period < 2000; period += 10) {
		MUST(arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
		MUST(load_self(fd));
		MUST(pfm_start(fd, NULL));
		MUST(pfm_unload_context(fd));
		messages += !take_message(fd, &msg);
	}
	EXPECT_LT(0, messages);
	EXPECT_EQ(messages, signal_tally);
}

TEST(o_async_resumes_signals_after_exec)
{
	ASSERT_EQ(INHERITED_FD, dup2(notifying_context(0, LONG_PERIOD), INHERITED_FD));
	EXPECT_EQ(0, status_after_exec(INHERITED_FD, "resume"));
	EXPECT_FALSE(signals_ended(INHERITED_FD));
}

TEST(a_childs_exec_ends_nothing)
{
	const int fd = signalling_context(PFM_FL_CLOEXEC, PERIOD);
	const pid_t child = MUST(or_errno(fork()));

	if (!child)
		exec_self("spin");
	ASSERT_EQ(0, wait_for(child));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
}

TEST(a_failed_exec_ends_nothing)
{
	const int fd = signalling_context(0, PERIOD);

	ASSERT_EQ(-1, execl("/dev/null", "null", NULL));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
}

TEST(close_ends_signals_while_a_child_holds_the_file)
{
	const int fd = signalling_context(0, LONG_PERIOD);
	const pid_t child = MUST(or_errno(fork()));
	struct pfarg_msg msg;

	if (!child)
		_exit(read(fd, &msg, sizeof(msg)) != sizeof(msg) || !signals_ended(fd));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	ASSERT_EQ(0, close(fd));
	loop_nops(LONG_ROUNDS, NULL);
	EXPECT_EQ(0, wait_for(child));
	EXPECT_EQ(0, signal_tally);
}

TEST(close_ends_signals_while_a_mapping_holds_the_file)
{
	const int fd = signalling_context(PFM_FL_REARM, LONG_PERIOD);
	const struct pfm_view *view = map_view(fd);

	ASSERT_EQ(0, pfm_start(fd, NULL));
	ASSERT_EQ(0, close(fd));
	loop_nops(LONG_ROUNDS, NULL);
	EXPECT_SAMPLES(2, view->msg_head);
	EXPECT_EQ(0, signal_tally);
}

TEST(closing_one_of_two_descriptors_ends_nothing)
{
	const int fd = signalling_context(0, PERIOD);

	ASSERT_EQ(0, close(dup(fd)));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
	EXPECT_FALSE(signals_ended(fd));
}

TEST(o_async_resumes_signals_after_close)
{
	const int original = signalling_context(0, PERIOD);
	const pid_t keeper = MUST(or_errno(fork()));
	int fd;

	if (!keeper)
		_exit(pause());
	ASSERT_EQ(0, close(original));
	fd = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, keeper, 0), original, 0);
	kill(keeper, SIGKILL);
	wait_for(keeper);
	ASSERT_LE(0, fd);
	overflow_once(fd, PERIOD);
	EXPECT_EQ(0, signal_tally);
	set_o_async_again(fd);
	ASSERT_EQ(0, pfm_restart(fd));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
	EXPECT_FALSE(signals_ended(fd));
}

TEST_HARNESS_MAIN
