// SPDX-License-Identifier: MIT
/*
 * provoke MISTAKE: make that mistake with a real context on an Intel PMU, then run pfdbg --why
 * on this process, or on all with a second argument.  The output and status are pfdbg's.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <linux/perfmon.h>

#include "../library/filter.h"

#define SETUP_FAILED 99
#define PERIOD 100000
#define FAR_AWAY (1ULL << 40)
#define USER_INSTRUCTIONS 0x4100c0
#define KERNEL_INSTRUCTIONS 0x4200c0

static long first_call;
static int fd;
static pid_t examined;
static bool keeps_working; /* while pfdbg looks */
static bool never_rests;

static long call(enum pfm_call number, const void *argument)
{
	return syscall(first_call + number, fd, argument, 1);
}

static void must(long result, const char *what)
{
	if (result < 0)
		err(SETUP_FAILED, "%s", what);
}

static void must_fail(long result, int error, const char *what)
{
	if (result >= 0 || errno != error)
		err(SETUP_FAILED, "%s gave %ld", what, result);
}

static void create_with(__u32 flags, const char *format, const void *argument, size_t size)
{
	const struct pfarg_ctx context = { .ctx_flags = flags | PFM_FL_CLOEXEC };

	fd = syscall(first_call + PFM_CALL_CREATE_CONTEXT, &context, format, argument, size);
	must(fd, "create");
}

static void create(__u32 flags)
{
	create_with(flags, NULL, NULL, 0);
}

static long try_pmc(__u16 reg, __u64 value)
{
	return call(PFM_CALL_WRITE_PMCS, &(struct pfarg_pmc){ .reg_num = reg, .reg_value = value });
}

static struct pfarg_pmd periodic_pmd(__u16 reg, __u64 period, __u32 flags)
{
	return (struct pfarg_pmd){
		.reg_num = reg,
		.reg_flags = flags,
		.reg_value = -period,
		.reg_long_reset = -period,
		.reg_short_reset = -period,
	};
}

static void write_pmd(__u16 reg, __u64 period, __u32 flags)
{
	const struct pfarg_pmd pmd = periodic_pmd(reg, period, flags);

	must(call(PFM_CALL_WRITE_PMDS, &pmd), "write PMD");
}

static void program(__u16 reg, __u64 period, __u32 flags)
{
	must(try_pmc(reg, USER_INSTRUCTIONS), "write PMC");
	write_pmd(reg, period, flags);
}

static void create_armed(__u32 flags, __u64 period)
{
	create(flags);
	program(0, period, PFM_REGFL_OVFL_NOTIFY);
}

static long try_load(pid_t target)
{
	return call(PFM_CALL_LOAD_CONTEXT, &(struct pfarg_load){ .load_pid = target });
}

static void start_on(pid_t target)
{
	must(try_load(target), "load");
	must(call(PFM_CALL_START, NULL), "start");
}

static void work(unsigned long instructions)
{
	unsigned long rounds = instructions / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

static void run_periods(unsigned int periods)
{
	start_on(getpid());
	work(periods * PERIOD + PERIOD / 2);
}

static void consume(int signal)
{
	struct pfarg_msg message;

	(void)signal;
	must(read(fd, &message, sizeof(message)), "read");
}

static void restart(int signal)
{
	(void)signal;
	must(call(PFM_CALL_RESTART, NULL), "restart");
}

static void consume_and_restart(int signal)
{
	consume(signal);
	restart(signal);
}

static void handle_with(void (*handler)(int))
{
	signal(SIGIO, handler);
	must(fcntl(fd, F_SETOWN, getpid()), "F_SETOWN");
	must(fcntl(fd, F_SETFL, O_ASYNC), "O_ASYNC");
}

static pid_t start_sleeper(void)
{
	const pid_t child = fork();

	must(child, "fork");
	if (child)
		return child;
	close(fd);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

/* Pinned events of a CPU come before every thread's. */
static void take_general_counters(void)
{
	struct perf_event_attr branches = {
		.size = sizeof(branches),
		.type = PERF_TYPE_RAW,
		.config = 0xc4,
		.pinned = 1,
	};

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		for (int i = 0; i < 2; i++)
			must(syscall(SYS_perf_event_open, &branches, -1, cpu, -1, 0), "perf event");
}

static void create_on_general_counter(void)
{
	create_armed(0, FAR_AWAY);
	must(try_pmc(0, 0x4100c4), "write PMC");
}

static void none(void)
{
	create_armed(0, PERIOD);
	handle_with(consume_and_restart);
	run_periods(3);
	keeps_working = true;
}

/* It overflows between any two lines of its fdinfo. */
static void hurried(void)
{
	create_armed(0, PERIOD / 50);
	handle_with(consume_and_restart);
	run_periods(1);
	keeps_working = true;
	never_rests = true;
}

static void arm_once(void)
{
	const struct pfarg_pmd pmd = { .reg_flags = PFM_REGFL_OVFL_NOTIFY, .reg_value = -PERIOD };

	must(call(PFM_CALL_WRITE_PMDS, &pmd), "write PMD");
}

static void create_one_shot(void (*handler)(int))
{
	create(0);
	must(try_pmc(0, USER_INSTRUCTIONS), "write PMC");
	arm_once();
	handle_with(handler);
}

/* It sleeps where the PMD is not armed, so that pfdbg finds it there. */
static void rearm_late(int signal)
{
	consume_and_restart(signal);
	usleep(10000);
	arm_once();
}

static void armed_by_hand(void)
{
	create_one_shot(rearm_late);
	run_periods(1);
	keeps_working = true;
	never_rests = true;
}

static void never_armed_again(void)
{
	create_one_shot(consume_and_restart);
	run_periods(3);
}

static void saturate_anew(int signal)
{
	const struct pfarg_pmd pmd = { .reg_value = -PERIOD };

	(void)signal;
	must(call(PFM_CALL_UNLOAD_CONTEXT, NULL), "unload");
	must(call(PFM_CALL_WRITE_PMDS, &pmd), "write PMD");
	run_periods(1);
}

/* It overflows between pfdbg's looks, but tells nobody. */
static void notify_forgotten(void)
{
	create(0);
	must(try_pmc(0, USER_INSTRUCTIONS), "write PMC");
	run_periods(1);
	saturate_anew(0);
	signal(SIGALRM, saturate_anew);
	ualarm(50000, 50000);
}

/* The only PMD that samples has ended its set's turn, and is reset at the next. */
static void between_turns(void)
{
	const struct pfm_ring_arg ring = { .ring_size = 8192 };
	const struct pfarg_setdesc sets[] = {
		{ .set_id = 0, .set_flags = PFM_SETFL_OVFL_SWITCH },
		{ .set_id = 1, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = FAR_AWAY },
	};
	struct pfarg_pmd pmd = periodic_pmd(0, PERIOD, 0);

	create_with(0, PFM_RING_NAME, &ring, sizeof(ring));
	must(call(PFM_CALL_CREATE_EVTSETS, &sets[0]), "create set 0");
	must(call(PFM_CALL_CREATE_EVTSETS, &sets[1]), "create set 1");
	must(try_pmc(0, USER_INSTRUCTIONS), "write PMC");
	pmd.reg_ovfl_switch_cnt = 1;
	must(call(PFM_CALL_WRITE_PMDS, &pmd), "write PMD");
	run_periods(3);
}

static void no_context(void)
{
}

static void hostile_name(void)
{
	prctl(PR_SET_NAME, "a\nb\033c");
	create_armed(0, PERIOD);
}

static void kernel_level(void)
{
	create_armed(0, PERIOD);
	must_fail(try_pmc(0, KERNEL_INSTRUCTIONS), EACCES, "counting the kernel");
}

static void forbidden(void)
{
	must_fail(syscall(first_call, &(struct pfarg_ctx){ 0 }, NULL, NULL, 0), EACCES, "create");
}

static void never_loaded(void)
{
	create_armed(0, PERIOD);
	must_fail(try_pmc(9, USER_INSTRUCTIONS), EINVAL, "writing PMC9");
}

static void never_started(void)
{
	create_armed(0, PERIOD);
	must(try_load(getpid()), "load");
}

static void monitor_never_started(void)
{
	create_armed(0, PERIOD);
	examined = start_sleeper();
	must(try_load(examined), "load");
}

static void stopped(void)
{
	create_armed(0, FAR_AWAY);
	run_periods(1);
	must(call(PFM_CALL_STOP, NULL), "stop");
}

static void target_gone(void)
{
	struct pfarg_msg end;
	pid_t child;

	create_armed(0, FAR_AWAY);
	child = start_sleeper();
	start_on(child);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	must(read(fd, &end, sizeof(end)), "read");
}

static void nothing_armed(void)
{
	create(0);
	program(0, 0, 0);
	run_periods(1);
}

static void pmc_forgotten(void)
{
	create(0);
	write_pmd(1, PERIOD, PFM_REGFL_OVFL_NOTIFY);
	run_periods(1);
}

static void never_restarted(void)
{
	create_armed(0, PERIOD);
	handle_with(consume);
	run_periods(3);
}

static void saturated(void)
{
	create_armed(0, FAR_AWAY);
	program(1, PERIOD, 0);
	run_periods(3);
}

static void buffer_saturated(void)
{
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = 4096 };

	create_with(0, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));
	program(0, PERIOD / 10, 0);
	run_periods(20);
}

static void no_owner(void)
{
	create_armed(0, PERIOD);
	run_periods(3);
}

static void owner_closed(void)
{
	create_armed(0, FAR_AWAY);
	handle_with(consume_and_restart);
	run_periods(1);
	examined = fork();
	must(examined, "fork");
	if (!examined) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	close(fd);
}

static void never_read(void)
{
	create_armed(0, PERIOD);
	handle_with(restart);
	run_periods(10);
	write_pmd(0, FAR_AWAY, PFM_REGFL_OVFL_NOTIFY);
}

static void counters_refused(void)
{
	create_on_general_counter();
	take_general_counters();
	must_fail(try_load(getpid()), EBUSY, "load");
}

static void counters_lost(void)
{
	create_on_general_counter();
	run_periods(1);
	take_general_counters();
	work(PERIOD);
}

/* The caller lowers perf's limit first. */
static void throttled(void)
{
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = 1 << 18 };

	create_with(0, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));
	program(0, 1000, PFM_REGFL_OVFL_NOTIFY);
	run_periods(10);
	write_pmd(0, FAR_AWAY, PFM_REGFL_OVFL_NOTIFY);
}

static void ring_full(void)
{
	const struct pfm_ring_arg ring = { .ring_size = 8192 };

	create_with(0, PFM_RING_NAME, &ring, sizeof(ring));
	program(0, 1000, 0);
	run_periods(5);
}

static void signal_blocked(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	create_armed(PFM_FL_REARM, PERIOD);
	handle_with(consume);
	run_periods(5);
	write_pmd(0, FAR_AWAY, PFM_REGFL_OVFL_NOTIFY);
}

static void left_out(void)
{
	create_armed(0, FAR_AWAY);
	program(1, PERIOD, PFM_REGFL_OVFL_NOTIFY);
	must(try_load(getpid()), "load");
	must(call(PFM_CALL_UNLOAD_CONTEXT, NULL), "unload");
	write_pmd(0, FAR_AWAY, PFM_REGFL_OVFL_NOTIFY);
	run_periods(1);
}

static void handler_hangs(void)
{
	create_armed(PFM_FL_REARM | PFM_FL_PAUSE, FAR_AWAY);
	handle_with(consume);
	run_periods(1);
	must(ioctl(fd, PFM_IOC_PAUSE, 0), "pause");
}

static void counters_lost_earlier(void)
{
	counters_lost();
	must(close_range(fd + 1, ~0U, 0), "closing the perf events");
	must(call(PFM_CALL_UNLOAD_CONTEXT, NULL), "unload");
	run_periods(1);
}

static void return_at_once(int signal)
{
	(void)signal;
}

static void send_and_wait(int to, int from)
{
	char byte = 0;

	must(write(to, &byte, 1), "write");
	must(read(from, &byte, 1), "read");
}

/* The target overflows and blocks, and its own timer wakes it. */
static void block_broken(void)
{
	int ends[2];
	pid_t child;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	create_armed(PFM_FL_NOTIFY_BLOCK, 10 * PERIOD);
	child = fork();
	must(child, "fork");
	if (!child) {
		close(fd);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGALRM, return_at_once);
		must(read(ends[1], &(char){ 0 }, 1), "read");
		ualarm(50000, 50000);
		work(15 * PERIOD);
		ualarm(0, 0);
		send_and_wait(ends[1], ends[1]);
		_exit(0);
	}
	start_on(child);
	send_and_wait(ends[0], ends[0]);
	consume_and_restart(0);
}

/* The caller puts a set-user-ID program that succeeds in $PRIVILEGED. */
static void privileged_exec(void)
{
	create(PFM_FL_INHERIT);
	program(0, 0, 0);
	run_periods(1);
	if (system("exec $PRIVILEGED"))
		errx(SETUP_FAILED, "cannot run $PRIVILEGED");
}

static void cpu_offline(void)
{
	create_armed(PFM_FL_SYSTEM_WIDE, FAR_AWAY);
	start_on(1);
	if (system("cd /sys/devices/system/cpu/cpu1 && echo 0 >online && echo 1 >online"))
		errx(SETUP_FAILED, "cannot take CPU 1 offline");
}

static void deny_perf(void)
{
	must(refuse_calls(SYS_perf_event_open, SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM),
	     "seccomp");
}

static void filtered_later(void)
{
	create_armed(0, PERIOD);
	deny_perf();
	must_fail(try_load(getpid()), EPERM, "load");
}

/* Unlike pfdbg, which is this process's child. */
static void filtered_alone(void)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	examined = fork();
	must(examined, "fork");
	if (!examined) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		deny_perf();
		send_and_wait(ends[1], ends[1]);
		_exit(0);
	}
	must(read(ends[0], &(char){ 0 }, 1), "read");
}

/* As when pfmon counts a program that samples itself. */
static void counted_and_sampled(void)
{
	create(PFM_FL_INHERIT);
	program(0, 0, 0);
	start_on(getpid());
	none();
}

static void counted_and_armed_by_hand(void)
{
	create(0);
	program(0, 0, 0);
	start_on(getpid());
	armed_by_hand();
}

static void stopped_and_sampled(void)
{
	create(0);
	program(0, 0, 0);
	start_on(getpid());
	must(call(PFM_CALL_STOP, NULL), "stop");
	none();
}

static long try_event(__u16 reg, __u16 source, __u64 code)
{
	const struct pfarg_event event = {
		.reg_num = reg, .source = source, .levels = PFM_LEVEL_USER, .code = code
	};

	return ioctl(fd, PFM_IOC_WRITE_EVENTS(1), &event);
}

static void software(void)
{
	create(PFM_FL_STRICT);
	must(try_event(PFM_FIRST_SOFTWARE_PMD, PFM_SOURCE_SOFTWARE, PFM_SW_PAGE_FAULTS), "event");
	write_pmd(PFM_FIRST_SOFTWARE_PMD, FAR_AWAY, PFM_REGFL_OVFL_NOTIFY);
	start_on(getpid());
}

/* On a machine without a PMU. */
static void core_event_refused(void)
{
	software();
	create(PFM_FL_STRICT);
	must_fail(try_event(0, PFM_SOURCE_CORE, 0xc0), ENODEV, "event");
}

/* EBUSY, which on a CPU is also the errno for one context too many. */
static void late_restart(void)
{
	create_armed(PFM_FL_SYSTEM_WIDE, FAR_AWAY);
	start_on(0);
	must(call(PFM_CALL_UNLOAD_CONTEXT, NULL), "unload");
	must_fail(call(PFM_CALL_RESTART, NULL), EBUSY, "restart");
}

static void one_too_many_on_a_cpu(void)
{
	for (int i = 0; i < 16; i++) {
		create(PFM_FL_SYSTEM_WIDE);
		must(try_load(0), "load");
	}
	create_armed(PFM_FL_SYSTEM_WIDE, FAR_AWAY);
	must_fail(try_load(0), EBUSY, "load");
}

static void one_too_many(void)
{
	for (int i = 0; i < 16; i++) {
		create(0);
		must(try_load(getpid()), "load");
	}
	create_armed(0, FAR_AWAY);
	must_fail(try_load(getpid()), EEXIST, "load");
}

/* The child measures itself with both general counters, and this process observes it. */
static void yielded(void)
{
	int ready[2];
	pid_t child;
	char byte;

	must(pipe(ready), "pipe");
	child = fork();
	must(child, "fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		create_on_general_counter();
		must(try_pmc(1, 0x4100c4), "write PMC");
		start_on(getpid());
		for (;;) {
			work(PERIOD);
			must(write(ready[1], "", 1), "write");
			usleep(10000);
		}
	}
	must(read(ready[0], &byte, 1), "read");
	create_on_general_counter();
	start_on(child);
	for (int i = 0; i < 3; i++)
		must(read(ready[0], &byte, 1), "read");
}

/* pfdbg itself is the child that is not followed. */
static void skipped(void)
{
	create(PFM_FL_INHERIT | PFM_FL_SKIP_FORKS);
	program(0, 0, 0);
	start_on(getpid());
	none();
}

#define MISTAKE(function)           \
	{                           \
#function, function \
	}

static const struct mistake {
	const char *name;
	void (*make)(void);
} mistakes[] = {
	MISTAKE(none),
	MISTAKE(hurried),
	MISTAKE(armed_by_hand),
	MISTAKE(never_armed_again),
	MISTAKE(notify_forgotten),
	MISTAKE(between_turns),
	MISTAKE(no_context),
	MISTAKE(hostile_name),
	MISTAKE(kernel_level),
	MISTAKE(forbidden),
	MISTAKE(never_loaded),
	MISTAKE(never_started),
	MISTAKE(monitor_never_started),
	MISTAKE(stopped),
	MISTAKE(target_gone),
	MISTAKE(nothing_armed),
	MISTAKE(pmc_forgotten),
	MISTAKE(never_restarted),
	MISTAKE(saturated),
	MISTAKE(buffer_saturated),
	MISTAKE(no_owner),
	MISTAKE(owner_closed),
	MISTAKE(never_read),
	MISTAKE(counters_refused),
	MISTAKE(counters_lost),
	MISTAKE(throttled),
	MISTAKE(ring_full),
	MISTAKE(signal_blocked),
	MISTAKE(left_out),
	MISTAKE(handler_hangs),
	MISTAKE(counters_lost_earlier),
	MISTAKE(block_broken),
	MISTAKE(privileged_exec),
	MISTAKE(cpu_offline),
	MISTAKE(filtered_later),
	MISTAKE(filtered_alone),
	MISTAKE(counted_and_sampled),
	MISTAKE(counted_and_armed_by_hand),
	MISTAKE(stopped_and_sampled),
	MISTAKE(software),
	MISTAKE(core_event_refused),
	MISTAKE(one_too_many),
	MISTAKE(one_too_many_on_a_cpu),
	MISTAKE(late_restart),
	MISTAKE(yielded),
	MISTAKE(skipped),
};

static int ask_pfdbg(bool about_all)
{
	char pid[16];
	pid_t child;
	int status;

	snprintf(pid, sizeof(pid), "%d", examined);
	child = fork();
	must(child, "fork");
	if (!child) {
		execlp("pfdbg", "pfdbg", "--why", about_all ? NULL : pid, NULL);
		err(SETUP_FAILED, "pfdbg");
	}
	while (waitpid(child, &status, keeps_working ? WNOHANG : 0) != child) {
		work(PERIOD);
		if (!never_rests)
			usleep(1000);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : SETUP_FAILED;
}

int main(int argc, char **argv)
{
	FILE *file = fopen("/sys/kernel/perfmon/syscall", "re");

	if (!file || fscanf(file, "%ld", &first_call) != 1)
		errx(SETUP_FAILED, "no perfmon in this kernel");
	fclose(file);
	examined = getpid();
	for (size_t i = 0; argc > 1 && i < sizeof(mistakes) / sizeof(*mistakes); i++) {
		if (strcmp(argv[1], mistakes[i].name) == 0) {
			mistakes[i].make();
			return ask_pfdbg(argc > 2);
		}
	}
	errx(SETUP_FAILED, "usage: provoke MISTAKE [all]");
}
