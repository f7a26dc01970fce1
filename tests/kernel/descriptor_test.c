// SPDX-License-Identifier: GPL-2.0
/* The context as a file. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define ROUNDS 150 /* of loop_nops: between one period and two */

static siginfo_t last_signal;

static void keep_signal(int signo, siginfo_t *info, void *ucontext)
{
	last_signal = *info;
	signal_tally++;
}

static int loaded_context(void)
{
	const int fd = notifying_context(0, PERIOD);

	MUST(load_self(fd));
	return fd;
}

static short poll_now(int fd)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN | POLLRDNORM | POLLOUT | POLLPRI };

	MUST(or_errno(poll(&ready, 1, 0)));
	return ready.revents;
}

TEST(is_an_anonymous_read_only_file)
{
	const int fd = MUST(create_context(0));
	char path[32], link[32] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	ASSERT_LT(0, readlink(path, link, sizeof(link) - 1));
	EXPECT_STREQ("anon_inode:[pfmfd]", link);
	EXPECT_EQ(O_RDONLY, fcntl(fd, F_GETFL) & O_ACCMODE);
	EXPECT_EQ(-ENXIO, or_errno(open(path, O_RDONLY)));
}

TEST(closes_on_exec_only_on_request)
{
	EXPECT_EQ(0, fcntl(create_context(0), F_GETFD));
	EXPECT_EQ(FD_CLOEXEC, fcntl(create_context(PFM_FL_CLOEXEC), F_GETFD));
}

TEST(write_ebadf)
{
	EXPECT_EQ(-EBADF, or_errno(write(loaded_context(), "", 1)));
}

TEST(lseek_espipe)
{
	EXPECT_EQ(-ESPIPE, or_errno(lseek(loaded_context(), 0, SEEK_SET)));
}

TEST(unknown_ioctl_einval)
{
	EXPECT_EQ(-EINVAL, or_errno(ioctl(loaded_context(), _IO(PFM_IOC_MAGIC, 0xff))));
}

TEST(mmap_einval_with_nothing_to_map)
{
	const int fd = loaded_context();

	EXPECT_EQ(-EINVAL, or_errno((long)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0)));
	EXPECT_EQ(-EINVAL,
		  or_errno((long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET)));
}

TEST(read_einval_short_buffer)
{
	struct pfarg_msg msg;

	EXPECT_EQ(-EINVAL, or_errno(read(loaded_context(), &msg, sizeof(msg) - 1)));
}

TEST(read_eagain)
{
	const int fd = loaded_context();
	struct pfarg_msg msg;

	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, or_errno(read(fd, &msg, sizeof(msg))));
}

TEST(read_efault)
{
	const int fd = loaded_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(-EFAULT, or_errno(syscall(SYS_read, fd, 8, sizeof(struct pfarg_msg))));
}

TEST(read_sleeps_until_eintr_even_unloaded)
{
	const struct sigaction interrupt = { .sa_sigaction = keep_signal, .sa_flags = SA_SIGINFO };
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } };
	const int fd = MUST(create_context(0));
	struct pfarg_msg msg;

	ASSERT_EQ(0, sigaction(SIGALRM, &interrupt, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(-EINTR, or_errno(read(fd, &msg, sizeof(msg))));
}

TEST(read_gives_one_message_and_the_oldest)
{
	const int fd = MUST(create_context(PFM_FL_OVFL_PMD));
	struct pfarg_msg msgs[4];

	ASSERT_EQ(0, load_self(fd));
	for (int reg = 0; reg < 2; reg++) {
		count_on(fd, 0, reg, INSTRUCTIONS, USER);
		ASSERT_EQ(0, arm_pmd(fd, 0, reg, PERIOD, PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
		ASSERT_EQ(0, pfm_restart(fd));
		ASSERT_EQ(0, write_pmd(fd, 0, reg, 0));
	}
	for (int reg = 0; reg < 2; reg++) {
		ASSERT_EQ(sizeof(msgs[0]), read(fd, msgs, sizeof(msgs)));
		EXPECT_EQ(BIT(reg), msgs[0].msg_ovfl_pmds[0]);
	}
}

TEST(overflow_wakes_a_sleeping_reader)
{
	const int fd = loaded_context();
	const pid_t reader = MUST(or_errno(fork()));
	struct pfarg_msg msg;

	if (!reader)
		_exit(read(fd, &msg, sizeof(msg)) == sizeof(msg) ? msg.msg_type : 0);
	sleep_ms(5);
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(PFM_MSG_OVFL, wait_for(reader));
}

TEST(poll_is_ready_while_a_message_waits)
{
	const int fd = loaded_context();
	struct pfarg_msg msg;

	EXPECT_EQ(0, poll_now(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_EQ(POLLIN | POLLRDNORM, poll_now(fd));
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_EQ(POLLIN | POLLRDNORM, poll_now(fd));
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(0, poll_now(fd));
}

TEST(o_async_raises_sigio)
{
	const int fd = loaded_context();

	handle_signal(SIGIO, keep_signal);
	request_signal(fd, 0);
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
	EXPECT_EQ(SIGIO, last_signal.si_signo);
}

TEST(no_signal_once_o_async_is_cleared)
{
	const int fd = loaded_context();

	handle_signal(SIGIO, keep_signal);
	request_signal(fd, 0);
	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(0, signal_tally);
}

TEST(f_setsig_names_the_descriptor_that_set_o_async)
{
	const int fd = loaded_context();
	const int copy = MUST(or_errno(dup(fd)));

	handle_signal(OVERFLOW_SIGNAL, keep_signal);
	request_signal(copy, OVERFLOW_SIGNAL);
	overflow_once(fd, PERIOD);
	EXPECT_EQ(1, signal_tally);
	EXPECT_EQ(OVERFLOW_SIGNAL, last_signal.si_signo);
	EXPECT_EQ(POLL_IN, last_signal.si_code);
	EXPECT_EQ(copy, last_signal.si_fd);
	EXPECT_TRUE(last_signal.si_band & POLLIN);
}

TEST(last_close_frees_its_place_at_once)
{
	const int fd = loaded_context();
	const int copy = MUST(or_errno(dup(fd)));
	const int next = counting_context(0);

	take_places(gettid(), 0, PLACES - 1);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	ASSERT_EQ(0, close(fd));
	EXPECT_EQ(-EEXIST, load_self(next));
	ASSERT_EQ(0, close(copy));
	EXPECT_EQ(0, load_self(next));
}

TEST(a_child_is_not_monitored)
{
	const int fd = counting_context(0);
	pid_t child;

	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	child = MUST(or_errno(fork()));
	if (!child) {
		loop_nops(10000, NULL);
		_exit(-load_self(counting_context(0)));
	}
	EXPECT_EQ(0, wait_for(child));
	EXPECT_GT(NOPS_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

TEST(a_childs_close_and_exit_disturb_nothing)
{
	const int fd = loaded_context();
	pid_t child;

	record_overflows(fd);
	child = MUST(or_errno(fork()));
	if (!child)
		_exit(close(fd));
	ASSERT_EQ(0, wait_for(child));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 1000, NULL));
	EXPECT_SAMPLES(expected_records(NOPS_INSTRUCTIONS(1000), PERIOD), nr_records);
}

TEST(own_exit_unloads_without_a_message)
{
	const int fd = counting_context(0);
	const pid_t child = MUST(or_errno(fork()));

	if (!child)
		_exit(load_self(fd) || run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, wait_for(child));
	EXPECT_EQ(0, poll_now(fd));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
	EXPECT_EQ(0, load_self(fd));
}

TEST_HARNESS_MAIN
