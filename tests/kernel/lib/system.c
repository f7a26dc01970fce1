// SPDX-License-Identifier: GPL-2.0
/* Files, the kernel log, processes and signals: nothing here knows about counters. */
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "support.h"

#define NOBODY 65534
#define MAX_SETTINGS 32

struct saved_settings {
	pid_t harness;
	int count;
	int kept;
	struct {
		char path[128];
		char text[64];
	} old[MAX_SETTINGS];
};

/* Shared, so that the harness can put the settings back after a test has crashed. */
static struct saved_settings *settings;

int (*restart_hook)(int signo, siginfo_t *info, void *ucontext);
__u64 signal_tally;

void fail(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "# %s\n", text);
	_exit(EXIT_FAILURE);
}

long must_succeed(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		fail("%s:%d: %s: %s", file, line, call, strerror(-result));
	return result;
}

long or_errno(long result)
{
	return result == -1 ? -errno : result;
}

const char *read_text(const char *path)
{
	static char text[4096];
	const int fd = open(path, O_RDONLY);
	const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (size < 0)
		fail("cannot read %s: %m", path);
	close(fd);
	text[size - (size && text[size - 1] == '\n')] = '\0';
	return text;
}

long long read_number(const char *path)
{
	const char *text = read_text(path);
	char *end;
	const long long number = strtoull(text, &end, 0);

	if (end == text || *end)
		fail("%s holds '%s', which is not a number", path, text);
	return number;
}

int write_text(const char *path, const char *text)
{
	const int fd = or_errno(open(path, O_WRONLY));
	long written;

	if (fd < 0)
		return fd;
	written = or_errno(write(fd, text, strlen(text)));
	close(fd);
	return written < 0 ? written : 0;
}

static void write_setting(const char *path, const char *text)
{
	const int err = write_text(path, text);

	if (err)
		fail("cannot write '%s' to %s: %s", text, path, strerror(-err));
}

void change_setting(const char *path, const char *text)
{
	const int slot = settings->count;

	if (slot == MAX_SETTINGS)
		fail("more than %d changes of settings", MAX_SETTINGS);
	snprintf(settings->old[slot].path, sizeof(settings->old[slot].path), "%s", path);
	snprintf(settings->old[slot].text, sizeof(settings->old[slot].text), "%.63s",
		 read_text(path));
	write_setting(path, text);
	settings->count++;
}

void keep_settings(void)
{
	settings->kept = settings->count;
}

static void restore_settings(int kept)
{
	if (getpid() != settings->harness)
		return;
	while (settings->count > kept) {
		const int slot = --settings->count;

		write_setting(settings->old[slot].path, settings->old[slot].text);
	}
}

static void restore_after_test(void)
{
	restore_settings(settings->kept);
}

static void restore_all(void)
{
	restore_settings(0);
}

/* The harness forks for each test. */
static void __attribute__((constructor(101))) share_settings(void)
{
	settings = mmap(NULL, sizeof(*settings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (settings == MAP_FAILED)
		fail("cannot map a shared page: %m");
	settings->harness = getpid();
	pthread_atfork(restore_after_test, NULL, NULL);
	atexit(restore_all);
}

int kmsg_open(void)
{
	const int kmsg = MUST(or_errno(open("/dev/kmsg", O_RDONLY | O_NONBLOCK)));

	MUST(or_errno(lseek(kmsg, 0, SEEK_END)));
	return kmsg;
}

const char *kmsg_find(int kmsg, const char *needle)
{
	static char record[8192];
	ssize_t size;

	while ((size = read(kmsg, record, sizeof(record) - 1)) > 0 || errno == EPIPE) {
		char *text;

		/* The log has overtaken the reader. */
		if (size < 0)
			continue;
		record[size] = '\0';
		text = strchr(record, ';') + 1;
		*strchrnul(text, '\n') = '\0';
		if (strstr(text, needle))
			return text;
	}
	if (errno != EAGAIN)
		fail("cannot read /dev/kmsg: %m");
	return NULL;
}

int kmsg_count(int kmsg, const char *needle)
{
	int count = 0;

	while (kmsg_find(kmsg, needle))
		count++;
	return count;
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(or_errno(sched_setaffinity(0, sizeof(set), &set)));
}

void sleep_ms(unsigned int ms)
{
	struct timespec left = { .tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L };

	while (nanosleep(&left, &left))
		;
}

static bool is_quiet(void)
{
	int unread = 0, runnable = 0;
	struct stat output;

	if (!fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode))
		ioctl(STDOUT_FILENO, FIONREAD, &unread);
	if (sscanf(read_text("/proc/loadavg"), "%*s %*s %*s %d", &runnable) != 1)
		fail("/proc/loadavg has no count of runnable tasks");
	return !unread && runnable == 1;
}

void await_quiet(void)
{
	for (int waited = 0; waited < 1000 && !is_quiet(); waited++)
		sleep_ms(1);
}

void become_ordinary_user(void)
{
	if (geteuid())
		return;
	MUST(or_errno(setgroups(0, NULL)));
	MUST(or_errno(setresgid(NOBODY, NOBODY, NOBODY)));
	MUST(or_errno(setresuid(NOBODY, NOBODY, NOBODY)));
	MUST(or_errno(prctl(PR_SET_DUMPABLE, 1)));
}

int wait_for(pid_t child)
{
	int status;

	MUST(or_errno(TEMP_FAILURE_RETRY(waitpid(child, &status, 0))));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* SplitMix64 */
__u64 next_random(__u64 *state)
{
	__u64 mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

void handle_signal(int signo, void (*handler)(int, siginfo_t *, void *))
{
	const struct sigaction action = {
		.sa_sigaction = handler,
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};

	MUST(or_errno(sigaction(signo, &action, NULL)));
}

void block_signal(int signo, bool blocked)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signo);
	MUST(or_errno(sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL)));
}
