// SPDX-License-Identifier: MIT
/* Taking a reading, and printing it. */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftest.h"

#define TIME_LIMIT_S 30

/* In a child, so that a fault or a storm of signals ends one check and not the report. */
void measure_apart(measure_fn *measure, const struct loop_event *event, struct readings *shared,
		   struct reading *reading)
{
	const pid_t child = fork();
	sigset_t none;
	int status;

	if (!child) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		signal(SIGALRM, SIG_DFL);
		alarm(TIME_LIMIT_S);
		measure(event, shared);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(CANNOT_TELL, "cannot run a check");
	if (!WIFSIGNALED(status))
		return;
	reading->taken = false;
	if (WTERMSIG(status) == SIGALRM)
		snprintf(reading->remark, sizeof(reading->remark), "not finished after %d s",
			 TIME_LIMIT_S);
	else
		snprintf(reading->remark, sizeof(reading->remark), "killed: %s",
			 strsignal(WTERMSIG(status)));
}

void print_figure(bool known, uint64_t value)
{
	if (known)
		printf(" %10llu", (unsigned long long)value);
	else
		printf(" %10s", "-");
}

void print_remarks(const struct readings *readings)
{
	if (*readings->perfmon.remark)
		printf("    perfmon: %s\n", readings->perfmon.remark);
	if (*readings->perf.remark)
		printf("    perf_event: %s\n", readings->perf.remark);
}

/* Returns -1. */
int remark_errno(struct reading *reading, const char *action)
{
	snprintf(reading->remark, sizeof(reading->remark), "%s: %s", action, strerror(errno));
	return -1;
}
