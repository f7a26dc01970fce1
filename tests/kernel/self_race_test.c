// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that samples itself, with an overflow placed inside whatever it does.  PMD0 counts
 * the kernel's instructions too.  A first run measures the operation, and the runs that follow
 * make PMD0 wrap at points spread over that length: at every instruction, given enough effort.
 */
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/race_fixture.h"

#define NEVER BIT(40)
#define POINTS 8
#define FEW_POINTS 2
#define SPIN 20

enum mode {
	MASKING,
	REARMING,
	SAMPLING,
	SWITCHING,
	NR_MODES
};

struct trial {
	const char *name;
	enum mode mode;
	int fd;
	struct pfm_ring_hdr *rings;
	__u64 point;
	__u64 overflows; /* before this run */
	bool needs_signals;
	bool blind; /* the context is gone before it can tell where it wrapped */

	struct step *steps;
	int nr_steps;
	__u64 user_count; /* of the steps, with no overflow */
};

/* Returns the length of the operation. */
typedef __u64 trial_fn(struct trial *trial);

static atomic_int nr_signals, nr_messages, nr_signals_after_close;
static __u64 point_from_handler;
static enum mode handler_mode;

static void expect(const struct trial *trial, const char *what, __u64 expected, __u64 seen)
{
	static const char *const modes[] = { "masking", "rearming", "sampling", "switching" };

	if (seen != expected)
		fail("%s, %s, wrap after %llu: %s: %lld, not %lld", trial->name, modes[trial->mode],
		     trial->point, what, seen, expected);
}

static bool signals(enum mode mode)
{
	return mode == MASKING || mode == REARMING;
}

static void arm(int fd, enum mode mode, __u64 point, __u64 long_reset)
{
	const struct pfarg_pmd pmd = {
		.reg_flags = signals(mode) ? PFM_REGFL_OVFL_NOTIFY : 0,
		.reg_value = -point,
		.reg_long_reset = long_reset,
		.reg_ovfl_switch_cnt = mode == SWITCHING,
	};

	MUST(pfm_write_pmds(fd, &pmd, 1));
}

static int take_overflow(int signo, siginfo_t *info, void *ucontext)
{
	struct pfarg_msg msg;
	const int err = take_message(info->si_fd, &msg);

	nr_signals++;
	nr_messages += !err;
	nr_signals_after_close += err == -EBADF;
	return info->si_fd;
}

static void open_context(struct trial *trial)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING, .max_frames = 4 };
	const __u32 flags = PFM_FL_OVFL_PMD | PFM_FL_TOTALS | PFM_FL_USER_READ |
			    (trial->mode == REARMING ? PFM_FL_REARM : 0);
	const int fd = MUST(trial->mode == SAMPLING ? create_ring(flags, &rings) :
						      create_context(flags));

	MUST(create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0));
	MUST(create_set(fd, 1, 0, 0));
	count_on(fd, 0, 0, INSTRUCTIONS, USER_AND_KERNEL);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	count_on(fd, 1, 1, INSTRUCTIONS, USER);
	trial->fd = fd;
	trial->overflows = 0;
	trial->rings = trial->mode == SAMPLING ? map_rings(fd) : NULL;
}

static void unmap_rings(struct trial *trial)
{
	if (trial->rings)
		MUST(or_errno(munmap(trial->rings, trial->rings->map_size)));
	trial->rings = NULL;
}

static void close_context(struct trial *trial)
{
	unmap_rings(trial);
	close(trial->fd);
}

/* Leaves the context stopped, in set 0, and due to wrap once. */
static void prepare(struct trial *trial)
{
	const struct pfarg_start first_set = {};
	const struct pfm_status status = status_of(trial->fd);

	if (status.state == PFM_STATE_UNLOADED) {
		request_signal(trial->fd, OVERFLOW_SIGNAL);
		MUST(load_self(trial->fd));
	} else if (status.active_set) {
		MUST(write_pmd(trial->fd, 0, 0, 0));
		MUST(pfm_start(trial->fd, &first_set));
		MUST(pfm_stop(trial->fd));
	}
	arm(trial->fd, trial->mode, trial->point, 0);
	nr_signals = 0;
	nr_messages = 0;
}

/* The overflow must have been counted, once, if and only if the count passed the point. */
static __u64 check_overflow(struct trial *trial)
{
	const __u64 length = read_pmd(trial->fd, 0, 0) + trial->point;
	const __u64 overflows = status_of(trial->fd).overflows;
	const bool wrapped = length >= trial->point;
	__u64 samples = 0;

	expect(trial, "overflows", wrapped, overflows - trial->overflows);
	trial->overflows = overflows;
	if (trial->rings) {
		for (unsigned int cpu = 0; cpu < trial->rings->nr_rings; cpu++)
			samples += ring_drain(trial->rings, cpu);
		expect(trial, "samples", wrapped, samples);
	}
	return length;
}

static __u64 check_overflow_and_signal(struct trial *trial)
{
	const __u64 length = check_overflow(trial);
	const bool wrapped = length >= trial->point;

	expect(trial, "signals", wrapped && signals(trial->mode), nr_signals);
	expect(trial, "messages", wrapped && trial->mode == MASKING, nr_messages);
	return length;
}

static void sweep(struct trial *trial, trial_fn *run, __u64 usual_points, __u64 *seed)
{
	const __u64 points = with_effort(usual_points);
	__u64 length, stride;
	bool hit = trial->blind;

	trial->point = NEVER;
	length = run(trial);
	expect(trial, "instructions to place an overflow in", true, length > 0);
	stride = (length + points - 1) / points;

	for (__u64 from = 1; from <= length; from += stride) {
		trial->point = from + random_below(seed, stride);
		hit |= run(trial) >= trial->point;
	}

	/* The first run was cold, so all the points may lie beyond the end of the others. */
	while (!hit) {
		trial->point /= 2;
		expect(trial, "an overflow inside the operation", true, trial->point > 0);
		hit = run(trial) >= trial->point;
	}
}

static void sweep_modes(struct trial trial, trial_fn *run, __u64 usual_points, __u64 *seed)
{
	restart_hook = take_overflow;
	for (trial.mode = 0; trial.mode < NR_MODES; trial.mode++) {
		/* Unmasked, only a handler of known length keeps the user's count known. */
		const bool tallies = trial.steps && trial.mode == REARMING;

		if (trial.needs_signals && !signals(trial.mode))
			continue;
		handle_signal(OVERFLOW_SIGNAL, tallies ? tallying_handler : restarting_handler);
		open_context(&trial);
		for (int i = 0; i < trial.nr_steps; i++) {
			if (trial.steps[i].number >= pfm_number(0) ||
			    trial.steps[i].number == SYS_ioctl)
				trial.steps[i].args[0] = trial.fd;
		}
		sweep(&trial, run, usual_points, seed);
		close_context(&trial);
	}
}

static __u64 run_steps(struct trial *trial)
{
	const __u64 handler = trial->mode == MASKING ? RESTART_INSTRUCTIONS : TALLY_INSTRUCTIONS;
	__u64 count;

	prepare(trial);
	count = -read_pmd(trial->fd, 0, 1) - read_pmd(trial->fd, 1, 1);
	signal_tally = 0;
	MUST(run_counted(trial->fd, loop_script, trial->nr_steps, trial->steps));
	nr_signals += signal_tally;
	count += read_pmd(trial->fd, 0, 1) + read_pmd(trial->fd, 1, 1);

	for (int i = 0; i < trial->nr_steps; i++)
		expect(trial, "a step's result", 0, trial->steps[i].result);
	/* The handler counts unless a stop came before it. */
	if (nr_signals && count == trial->user_count + handler)
		count -= handler;
	expect(trial, "user instructions", trial->user_count,
	       measured(trial->user_count, count, COUNT_SLACK));
	return check_overflow_and_signal(trial);
}

static void sweep_steps(const char *name, struct step *steps, int nr_steps, __u64 uncounted,
			__u64 *seed)
{
	const struct trial trial = {
		.name = name,
		.steps = steps,
		.nr_steps = nr_steps,
		.user_count = step_instructions(nr_steps, SPIN) - uncounted,
	};

	for (int i = 0; i < nr_steps; i++)
		steps[i].spin = SPIN;
	sweep_modes(trial, run_steps, POINTS, seed);
}

#define CALL(call, arg) ((struct step){ pfm_number(PFM_CALL_##call), { 0, (long)(arg), 1 } })

TEST_F_TIMEOUT(race, overflow_in_reads_and_writes, RACE_TIMEOUT)
{
	struct pfarg_pmd counter = { .reg_num = 1 }, idle = { .reg_set = 1 };
	struct pfarg_setinfo info = {};
	struct pfm_status status;
	struct step steps[] = {
		CALL(READ_PMDS, &counter),
		CALL(WRITE_PMDS, &idle),
		CALL(GETINFO_EVTSETS, &info),
		{ SYS_ioctl, { 0, PFM_IOC_STATUS, (long)&status } },
	};

	sweep_steps("reads and writes", steps, ARRAY_SIZE(steps), 0, &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_a_change_of_events, RACE_TIMEOUT)
{
	const __u64 value = selector(INSTRUCTIONS, USER);
	struct pfarg_pmc changed = { 1, 0, PFM_REGFL_NO_EMUL64, value }, back = { 1, 0, 0, value };
	struct step steps[] = { CALL(WRITE_PMCS, &changed), CALL(WRITE_PMCS, &back) };

	sweep_steps("new events", steps, ARRAY_SIZE(steps), 0, &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_stop_and_start, RACE_TIMEOUT)
{
	struct step steps[] = { CALL(STOP, NULL), CALL(START, NULL) };

	sweep_steps("stop and start", steps, ARRAY_SIZE(steps), STEP_LENGTH + SHORT_LENGTH * SPIN,
		    &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_set_switches, RACE_TIMEOUT)
{
	struct pfarg_start away = { .start_set = 1 }, back = { .start_set = 0 };
	struct step steps[] = { CALL(START, &away), CALL(START, &back) };

	sweep_steps("set switches", steps, ARRAY_SIZE(steps), 0, &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_a_task_switch, RACE_TIMEOUT)
{
	struct timespec time = { .tv_nsec = 500 * MICROSECOND };
	struct step step = { SYS_nanosleep, { (long)&time } };

	sweep_steps("sleep", &step, 1, 0, &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_a_migration, RACE_TIMEOUT)
{
	struct step steps[2];

	migration_steps(steps, SPIN);
	pin_to_cpu(1);
	sweep_steps("migration", steps, ARRAY_SIZE(steps), 0, &self->seed);
}

static __u64 run_unload(struct trial *trial)
{
	prepare(trial);
	MUST(pfm_start(trial->fd, NULL));
	MUST(pfm_unload_context(trial->fd));
	return check_overflow_and_signal(trial);
}

TEST_F_TIMEOUT(race, overflow_in_unload, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "unload" }, run_unload, POINTS, &self->seed);
}

static __u64 run_fork(struct trial *trial)
{
	pid_t child;

	prepare(trial);
	MUST(pfm_start(trial->fd, NULL));
	child = MUST(or_errno(fork()));
	if (!child)
		_exit(0);
	MUST(pfm_stop(trial->fd));
	expect(trial, "the child's status", 0, wait_for(child));
	return check_overflow_and_signal(trial);
}

TEST_F_TIMEOUT(race, overflow_in_fork, RACE_TIMEOUT)
{
	perf_open_inheritable();
	sweep_modes((struct trial){ "fork" }, run_fork, FEW_POINTS, &self->seed);
}

/* The first overflow brings the handler, which places the second on its own way out. */
static int arm_again(int signo, siginfo_t *info, void *ucontext)
{
	take_overflow(signo, info, ucontext);
	if (nr_signals == 1)
		arm(info->si_fd, handler_mode, point_from_handler, -point_from_handler);
	else
		arm(info->si_fd, handler_mode, NEVER, 0);
	return info->si_fd;
}

static __u64 run_handler(struct trial *trial)
{
	const bool wraps = trial->point != NEVER;
	__u64 length;

	restart_hook = arm_again;
	handler_mode = trial->mode;
	point_from_handler = trial->point;
	prepare(trial);
	arm(trial->fd, trial->mode, 1, 0);
	MUST(run_counted(trial->fd, loop_short, wraps ? trial->point : 1, NULL));
	length = read_pmd(trial->fd, 0, 0) + trial->point;

	trial->overflows += 1 + wraps;
	expect(trial, "overflows in all", trial->overflows, status_of(trial->fd).overflows);
	expect(trial, "signals", 1 + wraps, nr_signals);
	expect(trial, "messages", trial->mode == MASKING ? 1 + wraps : 0, nr_messages);
	return length;
}

TEST_F_TIMEOUT(race, overflow_in_the_handler, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "handler", .needs_signals = true }, run_handler, POINTS,
		    &self->seed);
}

static __u64 run_close(struct trial *trial, bool mapped)
{
	const struct pfm_view *view = mapped ? map_view(trial->fd) : NULL;
	const bool measuring = trial->point == NEVER;
	/* A freed context cannot be read, so an unload stands in for that. */
	const int fd = measuring ? dup(trial->fd) : trial->fd;
	__u64 length = 0;

	unmap_rings(trial);
	prepare(trial);
	MUST(pfm_start(fd, NULL));
	MUST(or_errno(close(fd)));
	if (mapped)
		MUST(or_errno(munmap((void *)view, PAGE)));
	if (measuring) {
		MUST(pfm_unload_context(trial->fd));
		length = check_overflow(trial);
		close(trial->fd);
	}

	expect(trial, "signals after the close", 0, nr_signals_after_close);
	/* The next load proves that this context has gone. */
	open_context(trial);
	return length;
}

static __u64 run_last_close(struct trial *trial)
{
	return run_close(trial, false);
}

static __u64 run_close_and_munmap(struct trial *trial)
{
	return run_close(trial, true);
}

TEST_F_TIMEOUT(race, overflow_in_close, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "close", .blind = true }, run_last_close, FEW_POINTS,
		    &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_close_and_munmap, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "munmap", .blind = true }, run_close_and_munmap, FEW_POINTS,
		    &self->seed);
}

static __u64 run_child(struct trial *trial, bool execs)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		prepare(trial);
		MUST(pfm_start(trial->fd, NULL));
		if (execs)
			exec_spinner(1);
		_exit(0);
	}
	expect(trial, "exit status", 0, wait_for(child));
	expect(trial, "state", PFM_STATE_UNLOADED, status_of(trial->fd).state);
	return check_overflow(trial);
}

static __u64 run_exec(struct trial *trial)
{
	return run_child(trial, true);
}

static __u64 run_exit(struct trial *trial)
{
	return run_child(trial, false);
}

TEST_F_TIMEOUT(race, overflow_in_exec, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "exec" }, run_exec, FEW_POINTS, &self->seed);
}

TEST_F_TIMEOUT(race, overflow_in_exit, RACE_TIMEOUT)
{
	sweep_modes((struct trial){ "exit" }, run_exit, FEW_POINTS, &self->seed);
}

TEST_HARNESS_MAIN
