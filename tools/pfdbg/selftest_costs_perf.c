// SPDX-License-Identifier: MIT
/* perf_event at its cheapest: one group, switched by its leader alone, and read without times. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "selftest_costs.h"

/* The control page, and one for the sample. */
#define MAPPED_BYTES (2 * sysconf(_SC_PAGESIZE))

static int fds[MAX_COST_EVENTS];
static size_t nr_fds;
static uint64_t counts[1 + MAX_COST_EVENTS]; /* after their number */
static volatile struct perf_event_mmap_page *control;
static volatile sig_atomic_t overflows;

/* The event has stopped itself, so this needs no DISABLE, though PAPI makes one. */
static void take_and_refresh(int signal)
{
	const int saved_errno = errno;

	(void)signal;
	control->data_tail = control->data_head;
	overflows++;
	ioctl(fds[0], PERF_EVENT_IOC_REFRESH, 1);
	errno = saved_errno;
}

static int catch_overflows(void)
{
	const struct sigaction action = { .sa_handler = take_and_refresh, .sa_flags = SA_RESTART };
	const struct f_owner_ex owner = { F_OWNER_TID, getpid() };
	void *const ring = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);

	if (ring == MAP_FAILED)
		return -1;
	control = ring;
	return sigaction(SIGIO, &action, NULL) || fcntl(fds[0], F_SETOWN_EX, &owner) ||
	       fcntl(fds[0], F_SETSIG, SIGIO) || fcntl(fds[0], F_SETFL, O_ASYNC);
}

static int open_group(const struct loop_event *events, size_t count, uint64_t period,
		      struct reading *reading)
{
	for (; nr_fds < count; nr_fds++) {
		struct perf_event_attr attr = perf_attributes(&events[nr_fds], nr_fds ? 0 : period);

		attr.read_format = PERF_FORMAT_GROUP;
		attr.disabled = !nr_fds;
		fds[nr_fds] = syscall(SYS_perf_event_open, &attr, 0, -1, nr_fds ? fds[0] : -1, 0);
		if (fds[nr_fds] < 0)
			return remark_errno(reading, "cannot open the events");
	}
	return period && catch_overflows() ? remark_errno(reading, "cannot catch overflows") : 0;
}

static void close_group(void)
{
	signal(SIGIO, SIG_IGN);
	if (control)
		munmap((void *)control, MAPPED_BYTES);
	control = NULL;
	while (nr_fds)
		close(fds[--nr_fds]);
}

static int start(void)
{
	return control ? ioctl(fds[0], PERF_EVENT_IOC_REFRESH, 1) :
			 ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static int stop(void)
{
	return ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

static int read_group(void)
{
	return read(fds[0], counts, sizeof(counts)) < 0 ? -1 : 0;
}

static uint64_t first_count(void)
{
	return counts[1];
}

const struct interface perf_interface = {
	.open = open_group,
	.close = close_group,
	.start = start,
	.stop = stop,
	.read = read_group,
	.first_count = first_count,
	.overflows = &overflows,
};
