// SPDX-License-Identifier: MIT
/* Find the contexts that concern a process, and have each examined. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "setting.h"
#include "why.h"

/* Between two looks at a context: far longer than any handler needs to restart it. */
#define SECOND_LOOK_US 200000

struct looks {
	struct context earlier;
	struct context now;
	bool still_open;
};

struct survey {
	pid_t pid; /* 0 for every process */
	struct looks *contexts;
	size_t count;
	unsigned int unreadable; /* processes */
};

/* The next entry whose name is a number, or -1. */
static int next_number(DIR *directory)
{
	const struct dirent *entry;

	while ((entry = readdir(directory))) {
		char *end;
		const long number = strtol(entry->d_name, &end, 10);

		if (!*end)
			return (int)number;
	}
	return -1;
}

static bool monitors_process(const struct context *context, pid_t pid)
{
	char path[64];

	if (context->status.ctx_flags & PFM_FL_SYSTEM_WIDE)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, context->status.target);
	return access(path, F_OK) == 0;
}

static void keep(struct survey *survey, const struct context *context)
{
	struct looks *grown = reallocarray(survey->contexts, survey->count + 1, sizeof(*grown));

	if (!grown)
		err(CANNOT_TELL, "cannot list the contexts");
	grown[survey->count++] = (struct looks){ .earlier = *context };
	survey->contexts = grown;
}

/* Returns 0 or an errno. */
static int survey_process(struct survey *survey, pid_t holder)
{
	const bool wants_all = !survey->pid || holder == survey->pid;
	struct context context;
	DIR *descriptors;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo", holder);
	descriptors = opendir(path);
	if (!descriptors)
		return errno;
	while ((fd = next_number(descriptors)) >= 0)
		if (context_read(&context, holder, fd) &&
		    (wants_all || monitors_process(&context, survey->pid)))
			keep(survey, &context);
	closedir(descriptors);
	return 0;
}

static bool is_kernel_thread(pid_t pid)
{
	char path[64], command[2];

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	return !pfg_read_text(path, command, sizeof(command)) && !command[0];
}

/* A monitor such as pfmon holds the contexts of the process that it watches. */
static void survey_other_processes(struct survey *survey)
{
	DIR *processes = opendir("/proc");
	pid_t holder;

	if (!processes)
		err(CANNOT_TELL, "cannot read /proc");
	while ((holder = next_number(processes)) >= 0)
		if (holder != survey->pid && survey_process(survey, holder) == EACCES &&
		    !is_kernel_thread(holder))
			survey->unreadable++;
	closedir(processes);
}

static void look_again(struct survey *survey)
{
	usleep(SECOND_LOOK_US);
	for (size_t i = 0; i < survey->count; i++) {
		struct looks *looks = &survey->contexts[i];

		looks->still_open = context_read_again(&looks->now, &looks->earlier);
	}
}

static bool has_sampler(const struct survey *survey)
{
	for (size_t i = 0; i < survey->count; i++) {
		const struct looks *looks = &survey->contexts[i];

		if (context_samples(looks->still_open ? &looks->now : &looks->earlier))
			return true;
	}
	return false;
}

static bool examine(const struct looks *looks, bool beside_sampler)
{
	const struct context *earlier = &looks->earlier;
	char path[64], name[32] = "?", subject[96];

	snprintf(path, sizeof(path), "/proc/%d/comm", earlier->holder);
	pfg_read_text(path, name, sizeof(name));
	make_printable(name);
	snprintf(subject, sizeof(subject), "%s[%d] fd %d", name, earlier->holder, earlier->fd);

	if (looks->still_open)
		return why_context(earlier, &looks->now, subject, beside_sampler);
	printf("%s: note: it was closed while pfdbg looked.\n", subject);
	return false;
}

static bool report_no_context(pid_t pid)
{
	if (pid)
		printf("no context: process %d holds none and none monitors it, so it has not begun, was refused one or uses perf_event; run it again after pfdbg --on, and read the kernel log.\n",
		       pid);
	else
		printf("no cause found: perfmon is ready and no context is open; ask again while the program runs.\n");
	why_restricted(pid ? pid : getpid());
	return pid != 0;
}

enum verdict why(pid_t pid)
{
	struct survey survey = { .pid = pid };
	bool found, beside_sampler;
	int error;

	if (why_no_interface())
		return CAUSE_FOUND;

	error = pid ? survey_process(&survey, pid) : 0;
	if (error == ENOENT)
		errx(CANNOT_TELL, "there is no process %d", pid);
	if (error)
		errx(CANNOT_TELL,
		     "cannot examine process %d: %s; run pfdbg as its owner or as root", pid,
		     strerror(error));
	survey_other_processes(&survey);

	/* Neither the PMU nor permissions matter to a process that has got its contexts. */
	found = why_no_pmu(survey.count);
	found |= (!pid || !survey.count) && why_forbidden(pid ? pid : getpid());
	if (!survey.count)
		found |= why_no_device(pid ? pid : getpid()) || why_filtered(pid ? pid : getpid());
	if (survey.count)
		look_again(&survey);
	else if (!found)
		found = report_no_context(pid);
	beside_sampler = pid && has_sampler(&survey);
	for (size_t i = 0; i < survey.count; i++)
		found |= examine(&survey.contexts[i], beside_sampler);

	if (survey.unreadable && (!pid || !survey.count))
		printf("note: other users' processes were not examined (%u); root can see them.\n",
		       survey.unreadable);
	free(survey.contexts);
	return found ? CAUSE_FOUND : NO_CAUSE_FOUND;
}
