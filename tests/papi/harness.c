// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

/* In the guest's time. */
#define TEST_SECONDS 10

__asm__(".pushsection .text\n"
	".globl spin, spin_begin, spin_end\n"
	".balign 16\n"
	"spin: spin_begin: dec %rdi; jnz spin; ret\n"
	"spin_end:\n"
	".popsection");

int make_set(const char *first, ...)
{
	int set = PAPI_NULL;
	va_list names;

	OK(PAPI_create_eventset(&set));
	OK(PAPI_assign_eventset_component(set, 0));
	va_start(names, first);
	for (const char *name = first; name; name = va_arg(names, const char *))
		OK(PAPI_add_named_event(set, name));
	va_end(names);
	return set;
}

int make_multiplexed_set(void)
{
	const int set = SET(NULL);

	OK(PAPI_multiplex_init());
	OK(PAPI_set_multiplex(set));
	return set;
}

void inherit(int set)
{
	OK(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){ .inherit = { set, PAPI_INHERIT_ALL } }));
}

int attach_cpu(int set, unsigned int cpu)
{
	return PAPI_set_opt(PAPI_CPU_ATTACH, &(PAPI_option_t){ .cpu = { set, cpu } });
}

__attribute__((noipa)) void measure(int set, long rounds, long long *counts)
{
	const int started = PAPI_start(set);
	int stopped;

	spin(rounds);
	stopped = PAPI_stop(set, counts);
	OK(started);
	OK(stopped);
}

/* No cycle of the emulator has two branches. */
void add_idle_events(int set, int count)
{
	for (int i = 0; i < count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "branches:c=%d", 2 + i);
		OK(PAPI_add_named_event(set, name));
	}
}

int count_contexts(void)
{
	int count = 0;

	for (int fd = 0; fd < 64; fd++) {
		char path[32], link[32] = "";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		count += readlink(path, link, sizeof(link) - 1) > 0 && strstr(link, "pfmfd");
	}
	return count;
}

static const char *read_log(int fd)
{
	static char log[8192];
	const ssize_t length = pread(fd, log, sizeof(log) - 1, 0);

	log[length > 0 ? length : 0] = '\0';
	return log;
}

bool stderr_has(const char *text)
{
	return strstr(read_log(STDERR_FILENO), text);
}

void clear_stderr(void)
{
	OK(ftruncate(STDERR_FILENO, 0));
	CHECK_EQ(lseek(STDERR_FILENO, 0, SEEK_SET), 0);
}

void be_quiet(void)
{
	OK(unsetenv("PAPI_VERBOSE"));
}

bool warned_of(const char *text)
{
	const char *line = read_log(STDERR_FILENO);

	for (; (line = strstr(line, "PAPI Warning")); line++)
		if (memmem(line, strcspn(line, "\n"), text, strlen(text)))
			return true;
	return false;
}

void forbid_system_calls_but(int number)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, number, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_rt_sigreturn, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT(rules), rules }));
}

void write_setting(const char *path, const char *value)
{
	const int fd = open(path, O_WRONLY);

	CHECK_EQ(write(fd, value, strlen(value)), strlen(value));
	OK(close(fd));
}

pthread_t spawn(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	OK(pthread_create(&thread, NULL, function, argument));
	return thread;
}

void pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	OK(sched_setaffinity(0, sizeof(cpus), &cpus));
}

void expect_clean_exit(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

static const struct test *current;
static int current_log;

static void run_current(void)
{
	dup2(current_log, STDERR_FILENO);
	setenv("PAPI_VERBOSE", "1", 1);
	if (current->prepare)
		current->prepare();
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	current->run();
	/* It may have forbidden itself the system calls of exit(). */
	_exit(EXIT_SUCCESS);
}

int run_tests(const struct test *tests, int count)
{
	const bool kernel_is_slow = getenv("SLOW_KERNEL");

	test_seconds = kernel_is_slow ? 0 : TEST_SECONDS;
	for (current = tests; current < tests + count; current++) {
		if (current->needs_fast_kernel && kernel_is_slow)
			continue;
		current_log = memfd_create("stderr", 0);
		if (!run_test(current->name, NULL, run_current))
			fputs(read_log(current_log), stderr);
		close(current_log);
	}
	return finish_tests();
}
