/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the perfmon selftests share.  A helper that returns int gives -errno on failure, so that
 * a test can assert on it.  Any other helper fails the test by itself.
 */
#ifndef PERFMON_SUPPORT_H
#define PERFMON_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perfmon.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../kselftest.h"
#include "loops.h"

#define BIT(n) (1ULL << (n))
#define SYSFS "/sys/kernel/perfmon/"
#define SYSCTL "/proc/sys/kernel/"
/* For loaded contexts on a thread or CPU, besides summed ones. */
#define PLACES 16

/* system.c */

#define MUST(call) must_succeed(call, #call, __FILE__, __LINE__)
long must_succeed(long result, const char *call, const char *file, int line);
void __noreturn __printf(1, 2) fail(const char *format, ...);
/* Turns the C library's -1 into -errno. */
long or_errno(long result);

/* Without the last newline, in a buffer that the next call reuses. */
const char *read_text(const char *path);
long long read_number(const char *path);
int write_text(const char *path, const char *text);

/* Changes a file of sysfs or procfs until the test ends. */
void change_setting(const char *path, const char *text);
/* Makes the changes so far last until the program ends. */
void keep_settings(void);

/* The kernel log from now on. */
int kmsg_open(void);
/* The text of the next record that contains the needle, or NULL.  The buffer is reused. */
const char *kmsg_find(int kmsg, const char *needle);
/* Consumes the log. */
int kmsg_count(int kmsg, const char *needle);

void pin_to_cpu(int cpu);
void sleep_ms(unsigned int ms);
/*
 * Waits, for a second at most, until our output has been read and no other task wants a CPU.
 * kselftest's runner copies each line while the test that printed it begins.
 */
void await_quiet(void);
/* Gives up root and every capability, but stays dumpable.  Does nothing for other users. */
void become_ordinary_user(void);
/* The exit status, or 128 plus the signal. */
int wait_for(pid_t child);
/* A seeded generator, so that a failure repeats. */
__u64 next_random(__u64 *state);

/* machine.c */

/* Unless an early constructor clears this, the program is skipped where perfmon is unavailable. */
extern bool pmu_is_needed;
/* Sets perf's most interrupts a second, and the share of the CPU beyond which it lowers that. */
void set_throttle(const char *rate, const char *percent);

/* calls.c: the twelve calls, then short forms */

long pfm_number(enum pfm_call call);
int pfm_create_context(const struct pfarg_ctx *ctx, const char *format, const void *arg,
		       size_t size);
int pfm_write_pmcs(int fd, const struct pfarg_pmc *pmcs, int n);
int pfm_write_pmds(int fd, const struct pfarg_pmd *pmds, int n);
int pfm_read_pmds(int fd, struct pfarg_pmd *pmds, int n);
int pfm_load_context(int fd, const struct pfarg_load *load);
int pfm_start(int fd, const struct pfarg_start *start);
int pfm_stop(int fd);
int pfm_restart(int fd);
int pfm_create_evtsets(int fd, const struct pfarg_setdesc *sets, int n);
int pfm_getinfo_evtsets(int fd, struct pfarg_setinfo *sets, int n);
int pfm_delete_evtsets(int fd, const struct pfarg_setdesc *sets, int n);
int pfm_unload_context(int fd);

int create_context(__u32 flags);
int load_on(int fd, pid_t thread_or_cpu);
int load_self(int fd);
/* Loads so many contexts with no events, which take the target's places until they are closed. */
void take_places(pid_t thread_or_cpu, __u32 flags, int count);
int write_pmc(int fd, int set, int reg, __u64 value);
int write_pmd(int fd, int set, int reg, __u64 value);
/* The value and both reset values become -period. */
int arm_pmd(int fd, int set, int reg, __u64 period, __u32 flags);
__u64 read_pmd(int fd, int set, int reg);
struct pfarg_setinfo set_info(int fd, int set);
struct pfm_status status_of(int fd);
/* Never sleeps: -EAGAIN if the queue is empty. */
int take_message(int fd, struct pfarg_msg *msg);
/* With plain F_SETOWN on the calling thread, as PAPI does it. */
void request_signal(int fd, int signo);

/* pmu.c */

#define PMC_FIXED 16
#define PMD_FIXED 16 /* instructions; cycles and reference cycles follow */
#define PMD_SLOTS 19

#define SEL_USER BIT(16)
#define SEL_KERNEL BIT(17)
#define SEL_INTERRUPT BIT(20)
#define SEL_ANY_THREAD BIT(21)
#define SEL_ENABLE BIT(22)

enum event {
	INSTRUCTIONS,
	CYCLES,
	BRANCHES
};

/* As in a fixed counter's control bits. */
enum level {
	KERNEL = 1,
	USER = 2,
	USER_AND_KERNEL = 3
};

struct pmu {
	bool intel;
	int nr_general; /* that a new context may use */
	int nr_fixed;
};

/* The first call creates and closes a context. */
const struct pmu *pmu(void);
__u64 selector(enum event event, enum level level);
/* This PMD's share of PMC_FIXED. */
__u64 fixed_control(int pmd, enum level level);
/* Programs a general counter and zeroes its PMD. */
void count_on(int fd, int set, int reg, enum event event, enum level level);
/* Unloaded.  PMD0 counts user instructions from 0, or notifies after each period. */
int counting_context(__u32 flags);
int notifying_context(__u32 flags, __u64 period);

/* A perf event on user instructions; pinned if it is for a CPU. */
int perf_open_instructions(pid_t thread, int cpu);
/* The same for branches, which no fixed counter can count. */
int perf_open_branches(pid_t thread, int cpu, bool pinned);
/* Pins perf events to every general counter of a CPU that can count branches. */
void perf_take_counters(int cpu);
void perf_release_counters(void);

bool pmu_is_emulated(void);
/* The emulator's two newest models, and false on any real CPU. */
bool pmu_is_emulated_spr(void);
bool pmu_is_emulated_zen4(void);
/* What this PMD of the emulator adds for an instruction, which takes a cycle of six slots. */
#define EMULATED_STEP(pmd) ((pmd) == PMD_SLOTS ? 6 : 1)
/* What this CPU, or every CPU, has executed for anyone.  Only the emulator knows: elsewhere 0. */
__u64 cpu_instructions(void);
__u64 machine_instructions(void);

/* True if the counters have no noise and no skid, as the emulator's unless it is asked for skid. */
bool pmu_is_exact(void);
/* Whatever the slack, less than half of what is expected is not near: a dead counter must fail. */
bool is_near(__u64 expected, __u64 seen, __u64 slack);
/* Returns expected if the PMU is not exact and seen is near; otherwise seen. */
__u64 measured(__u64 expected, __u64 seen, __u64 slack);
/*
 * No counter is loaded with less than 2, so an overflow comes 1 late if its thread is preempted
 * just before.  Where that would show, these give and take real-time priority.  Thread 0 is the
 * caller, which ranks above the others.
 */
void forbid_preemption(pid_t thread);
void allow_preemption(pid_t thread);

/*
 * Real counters add an event for each interrupt, and their overflows come late.  The tests allow
 * for so many instructions of skid, which can carry an address anywhere in loops.S.
 */
#define MAX_SKID 500
#define COUNT_SLACK 2000
#define ADDRESS_SLACK (8 * NOPS_BYTES)
#define EXPECT_COUNT(expected, seen) EXPECT_NEAR(expected, seen, COUNT_SLACK)
#define EXPECT_SAMPLES(expected, seen) EXPECT_NEAR(expected, seen, 1)
#define EXPECT_ADDRESS(expected, seen) EXPECT_NEAR(expected, seen, ADDRESS_SLACK)
#define EXPECT_NEAR(expected, seen, slack)                                   \
	do {                                                                 \
		const __u64 predicted = (expected);                          \
		const __u64 observed = measured(predicted, (seen), (slack)); \
		EXPECT_EQ(predicted, observed);                              \
	} while (0)

/* For an expectation that was itself counted, since two dead counters agree. */
#define EXPECT_SAME_COUNT(reference, seen)             \
	do {                                           \
		const __u64 other_count = (reference); \
		EXPECT_NE(0, other_count);             \
		EXPECT_COUNT(other_count, seen);       \
	} while (0)

/* loops.S */

typedef void loop_fn(__u64 rounds, void *arg);
loop_fn loop_nops, loop_short, loop_syscall, loop_script;

/* A system call, then that many rounds of a loop like loop_short: at least one. */
struct step {
	long number;
	long args[3];
	__u64 spin;
	long result;
};

/* Starts the context, runs the loop and stops.  The result is the first error of the two. */
int run_counted(int fd, loop_fn *loop, __u64 rounds, void *arg);

/* Totals for run_counted(). */
#define NOPS_INSTRUCTIONS(rounds) (RUN_INSTRUCTIONS + NOPS_LENGTH * (__u64)(rounds))
#define SHORT_INSTRUCTIONS(rounds) (RUN_INSTRUCTIONS + SHORT_LENGTH * (__u64)(rounds))
#define LOOP_BRANCHES(rounds) ((__u64)(rounds) + RUN_BRANCHES)

/* Where loop_nops stands once run_counted() has retired so many instructions. */
__u64 nops_address(__u64 instructions);

/*
 * A SA_SIGINFO handler that calls the hook while the context is masked, then restarts the
 * descriptor that the hook returns.  Only RESTART_INSTRUCTIONS of it are counted.
 */
void restarting_handler(int signo, siginfo_t *info, void *ucontext);
extern int (*restart_hook)(int signo, siginfo_t *info, void *ucontext);

/* A handler of TALLY_INSTRUCTIONS that adds 1 to signal_tally. */
void tallying_handler(int signo, siginfo_t *info, void *ucontext);
extern __u64 signal_tally;

void handle_signal(int signo, void (*handler)(int, siginfo_t *, void *));
void block_signal(int signo, bool blocked);

#endif
