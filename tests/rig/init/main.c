// SPDX-License-Identifier: MIT
/*
 * The guest's first process: set the machine up, run one command, report and stop.
 * The verdict leaves last and by its own port, so a guest that dies cannot pass.
 */
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "init.h"

#define KMEMLEAK "/sys/kernel/debug/kmemleak"
/* kmemleak says nothing of a younger object. */
#define KMEMLEAK_MIN_AGE_SECONDS 5

/* The taint flags B (bad page), D (oops), W (warning) and L (soft lockup). */
#define TAINT_COMPLAINTS (1UL << 5 | 1UL << 7 | 1UL << 9 | 1UL << 14)

static _Noreturn void stop_machine(void)
{
	/* QEMU exits instead of rebooting. */
	reboot(RB_AUTOBOOT);
	_exit(1);
}

void die(const char *format, ...)
{
	const char *cause = strerror(errno);
	char step[512];
	va_list args;

	va_start(args, format);
	vsnprintf(step, sizeof(step), format, args);
	va_end(args);
	dprintf(open("/dev/kmsg", O_WRONLY), "<2>rig: cannot %s: %s\n", step, cause);
	stop_machine();
}

/* Reads a file of NUL-terminated strings into a NULL-terminated array. */
static char **read_strings(const char *path)
{
	FILE *file = fopen(path, "re");
	char **strings = NULL;

	if (!file)
		die("open %s", path);
	for (size_t n = 0;; n++) {
		size_t size = 0;

		strings = reallocarray(strings, n + 1, sizeof(*strings));
		if (!strings)
			die("read %s", path);
		strings[n] = NULL;
		if (getdelim(&strings[n], &size, '\0', file) < 0) {
			strings[n] = NULL;
			fclose(file);
			return strings;
		}
	}
}

static struct job read_job(void)
{
	char **directories = read_strings("/job/directories");
	char **user = read_strings("/job/user");
	char **terminal = read_strings("/job/terminal");

	return (struct job){
		.argv = read_strings("/job/argv"),
		.env = read_strings("/job/env"),
		.checkout = directories[0],
		.cwd = directories[1],
		.uid = strtoul(user[0], NULL, 10),
		.gid = strtoul(user[1], NULL, 10),
		.rows = strtoul(terminal[0], NULL, 10),
		.columns = strtoul(terminal[1], NULL, 10),
	};
}

static void start_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request))
		die("start the loopback interface");
	close(fd);
}

/* Catches a warning even if the command has silenced the console. */
static void report_taint(int taint, int verdict)
{
	char text[32] = "";

	if (read(taint, text, sizeof(text) - 1) <= 0)
		die("read the taint flags");
	if (strtoul(text, NULL, 10) & TAINT_COMPLAINTS)
		dprintf(verdict, "The kernel is tainted: %s", text);
}

static void scan_for_leaks(int kmemleak)
{
	if (write(kmemleak, "scan", 4) != 4)
		die("scan for leaks");
}

/* An object is reported once two scans have found it unchanged and without a reference. */
static void report_leaks(int verdict)
{
	int kmemleak = open(KMEMLEAK, O_WRONLY);
	struct timespec old_enough;

	if (kmemleak < 0 && errno == ENOENT)
		return;
	clock_gettime(CLOCK_MONOTONIC, &old_enough);
	old_enough.tv_sec += KMEMLEAK_MIN_AGE_SECONDS;
	scan_for_leaks(kmemleak);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &old_enough, NULL);
	scan_for_leaks(kmemleak);
	close(kmemleak);

	kmemleak = open(KMEMLEAK, O_RDONLY);
	if (!copy_stream(kmemleak, verdict))
		die("report leaks");
}

int main(void)
{
	struct job job;
	int verdict, taint, status;

	mount_kernel_filesystems();
	job = read_job();
	mount_host(&job);
	start_loopback();
	verdict = open_port(PORT_VERDICT);
	taint = open("/proc/sys/kernel/tainted", O_RDONLY | O_CLOEXEC);

	status = run_command(&job);

	sync();
	report_leaks(verdict);
	report_taint(taint, verdict);
	dprintf(verdict, "status %d\n", status);
	stop_machine();
}
