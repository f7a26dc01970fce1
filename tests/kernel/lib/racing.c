// SPDX-License-Identifier: GPL-2.0
/* What the races and the random tests share. */
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>

#include "racing.h"
#include "sampling.h"

#define SPINNER "PERFMON_SPINNER"
#define WAITS "PERFMON_SPINNER_WAITS"
#define TOGGLE_MS 20
#define SPARE_ROUNDS 40

struct charges {
	long long threads;
	long long cpus;
	long long buffers;
};

static struct charges at_first;
static pid_t toggler;

static __u64 number_from(const char *variable, __u64 fallback)
{
	const char *text = getenv(variable);
	__u64 number;
	char *end;

	if (!text)
		return fallback;
	number = strtoull(text, &end, 0);
	if (end == text || *end || *text == '-' || !number)
		fail("%s is '%s', which is not a positive number", variable, text);
	return number;
}

__u64 first_seed(void)
{
	return number_from("PERFMON_SEED", 1);
}

__u64 with_effort(__u64 usual)
{
	return (usual * number_from("PERFMON_EFFORT", 100) + 99) / 100;
}

bool machine_is_shared(void)
{
	return getenv("PERFMON_SHARED");
}

__u64 random_below(__u64 *seed, __u64 limit)
{
	return next_random(seed) % limit;
}

bool one_in(__u64 *seed, __u64 chances)
{
	return !random_below(seed, chances);
}

struct rounds plan_rounds(__u64 usual)
{
	return (struct rounds){ .planned = with_effort(usual) };
}

bool next_round(struct rounds *rounds)
{
	if (rounds->begun >= rounds->planned && 4 * rounds->met >= rounds->planned) {
		fprintf(stderr, "# %llu races, %llu overlapped\n", rounds->begun, rounds->met);
		return false;
	}
	if (rounds->begun == 2 * rounds->planned + SPARE_ROUNDS)
		fail("only %llu of %llu rounds have raced", rounds->met, rounds->begun);
	rounds->begun++;
	return true;
}

bool spans_overlap(struct span one, struct span other)
{
	return one.began < other.ended && other.began < one.ended;
}

void spin_at_random(__u64 *seed, int bits)
{
	const __u64 longest = BIT(14 + random_below(seed, bits - 13));
	const __u64 end = now(CLOCK_MONOTONIC) + random_below(seed, longest);

	while (now(CLOCK_MONOTONIC) < end)
		;
}

static struct charges charges(void)
{
	return (struct charges){
		.threads = read_number(SYSFS "task_sessions_count"),
		.cpus = read_number(SYSFS "sys_sessions_count"),
		.buffers = read_number(SYSFS "smpl_buffer_mem_cur"),
	};
}

static void __noreturn toggle_tracing(void)
{
	/* Overflows take their fast path only while they are not traced. */
	static const char bits[] = "30102000";
	const int fd = MUST(or_errno(open(SYSFS "debug", O_WRONLY)));

	MUST(or_errno(prctl(PR_SET_PDEATHSIG, SIGKILL)));
	for (size_t i = 0;; i++) {
		const __u64 began = now(CLOCK_MONOTONIC);

		MUST(or_errno(pwrite(fd, &bits[i % strlen(bits)], 1, 0)));
		/* On a slow machine, leave most of the time to the test. */
		sleep_ms(TOGGLE_MS + 20 * (now(CLOCK_MONOTONIC) - began) / MILLISECOND);
	}
}

void race_begin(void)
{
	at_first = charges();
	change_setting(SYSFS "debug", "0");
	toggler = MUST(or_errno(fork()));
	if (!toggler)
		toggle_tracing();
}

void race_on_two_cpus(void)
{
	const unsigned long cpus = 3;

	MUST(or_errno(sched_setaffinity(toggler, sizeof(cpus), (const cpu_set_t *)&cpus)));
	MUST(or_errno(sched_setaffinity(0, sizeof(cpus), (const cpu_set_t *)&cpus)));
}

void race_end(void)
{
	struct charges left;

	kill(toggler, SIGKILL);
	if (wait_for(toggler) != 128 + SIGKILL)
		fail("tracing could not be switched");

	closefrom(STDERR_FILENO + 1);
	left = charges();
	if (!machine_is_shared() && memcmp(&left, &at_first, sizeof(left)))
		fail("left behind: %lld thread sessions, %lld CPU sessions, %lld bytes of buffers",
		     left.threads - at_first.threads, left.cpus - at_first.cpus,
		     left.buffers - at_first.buffers);
}

int last_cpu(void)
{
	return sysconf(_SC_NPROCESSORS_CONF) - 1;
}

void plug_last_cpu(bool online)
{
	static char path[64];

	if (!path[0]) {
		snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", last_cpu());
		change_setting(path, "1");
	}
	MUST(write_text(path, online ? "1" : "0"));
}

void perf_open_inheritable(void)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.inherit = 1,
		.exclude_kernel = 1,
	};

	MUST(or_errno(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)));
}

__u64 default_capacity(const struct pfm_dfl_smpl_hdr *hdr)
{
	const __u64 room = hdr->hdr_buf_size - sizeof(*hdr) - hdr->hdr_min_buf_space;

	return room / sizeof(struct pfm_dfl_smpl_entry) + 1;
}

static void __noreturn become_spinner(unsigned int rounds, bool waits)
{
	char variable[32];
	char *const environment[] = { variable, waits ? WAITS "=1" : NULL, NULL };

	snprintf(variable, sizeof(variable), SPINNER "=%u", rounds);
	execle("/proc/thread-self/exe", "spinner", NULL, environment);
	fail("cannot exec: %m");
}

void exec_spinner(unsigned int rounds)
{
	become_spinner(rounds, false);
}

void exec_waiting_spinner(unsigned int rounds, int input)
{
	MUST(or_errno(dup2(input, STDIN_FILENO)));
	become_spinner(rounds, true);
}

/* Before the harness and the other support code set themselves up, which is slow. */
static void __attribute__((constructor(101))) be_spinner(void)
{
	char byte;

	if (!getenv(SPINNER))
		return;
	if (getenv(WAITS))
		MUST(or_errno(read(STDIN_FILENO, &byte, 1)));
	loop_nops(number_from(SPINNER, 1), NULL);
	_exit(0);
}
