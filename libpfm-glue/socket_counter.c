// SPDX-License-Identifier: MIT
#include "socket_counter.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Half of the shortest lap, which is AMD's energy at 2^-16 J, takes this long at 3 kW. */
#define WRAP_TIMER_NS 10000000000ULL
#define WRAP_BUFFER_BYTES (2 * (size_t)getpagesize())

static int open_event(struct perf_event_attr *attr, unsigned int cpu, int leader)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static int fail_to_open(const struct pfg_socket_event *event, struct pfg_error *error)
{
	const int code = errno;
	char level[16];

	if (code == EACCES || code == EPERM) {
		pfg_describe(error, EACCES, "%s: no permission to measure a whole socket; %s",
			     event->name,
			     "that needs CAP_PERFMON, or kernel.perf_event_paranoid at 0 or less");
		if (!pfg_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level)))
			pfg_append(error, " (it is %s)", level);
		return -EACCES;
	}
	if (code == EINVAL || code == ENOENT)
		return pfg_fail(error, EINVAL, "%s: Linux's driver for %s refuses this event",
				event->name, event->pmu);
	pfg_fail_errno(error, event->name);
	if (code == EMFILE)
		pfg_append(error, " (each box of each socket takes a descriptor; raise ulimit -n)");
	return -code;
}

/*
 * The drivers take the difference between two reads as signed, so they must read a register twice
 * in each lap.  Intel's uncore driver does.  RAPL's does so only up to 200 W, and AMD's not at all.
 * A clock in the group makes the kernel read, with no thread of ours: it samples the group's
 * counts into a buffer that is overwritten, and that nobody looks at.
 */
static int open_wrap_timer(struct socket_counter *counter, const struct pfg_socket_event *event,
			   struct pfg_error *error)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = WRAP_TIMER_NS,
					 .sample_type = PERF_SAMPLE_READ,
					 .read_format = PERF_FORMAT_GROUP };
	void *buffer;

	counter->wrap_timer = open_event(&clock, counter->cpu, counter->fd);
	if (counter->wrap_timer < 0)
		return fail_to_open(event, error);
	buffer = mmap(NULL, WRAP_BUFFER_BYTES, PROT_READ, MAP_SHARED, counter->wrap_timer, 0);
	if (buffer == MAP_FAILED)
		return pfg_fail(error, ENOMEM, "%s: no locked memory is left (raise ulimit -l)",
				event->name);
	counter->wrap_buffer = buffer;
	return 0;
}

int pfg_socket_counter_open(struct socket_counter *counter, const struct pfg_socket_event *event,
			    struct pfg_error *error)
{
	struct perf_event_attr attr = {
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
	};

	counter->latest.causes = PFG_CAUSE_NOT_STARTED;
	if (!pfg_box_type(counter->box, &attr.type))
		return pfg_fail_errno(error, counter->box);
	counter->fd = open_event(&attr, counter->cpu, -1);
	if (counter->fd < 0)
		return fail_to_open(event, error);
	if (!strncmp(counter->box, "uncore", strlen("uncore")) ||
	    !strncmp(counter->box, "cstate", strlen("cstate")))
		return 0;
	return open_wrap_timer(counter, event, error);
}

void pfg_socket_counter_close(struct socket_counter *counter, bool in_child)
{
	/* A child does not inherit perf's mappings, and may have another at the address. */
	if (counter->wrap_buffer && !in_child)
		munmap(counter->wrap_buffer, WRAP_BUFFER_BYTES);
	if (counter->wrap_timer >= 0)
		close(counter->wrap_timer);
	if (counter->fd >= 0)
		close(counter->fd);
}

int pfg_socket_counter_switch(struct socket_counter *counter, bool on, struct pfg_error *error)
{
	if (ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return pfg_fail_errno(error, "cannot start or stop a socket's counter");
	counter->latest.causes &= ~PFG_CAUSE_NOT_STARTED;
	return 0;
}

static int fetch(struct socket_counter *counter, struct pfg_error *error)
{
	uint64_t words[3];

	errno = 0;
	if (read(counter->fd, words, sizeof(words)) != sizeof(words))
		return pfg_fail_errno(error, "cannot read a socket's counter");
	counter->latest.raw = words[0];
	counter->latest.total_ns = words[1];
	counter->latest.active_ns = words[2];
	return 0;
}

/*
 * When its CPU goes offline, perf moves an event to another, and counts nothing meanwhile.  With no
 * other, it stops the event for good.  Either way it stops the event's clock too, and says nothing.
 */
int pfg_socket_counter_read(struct socket_counter *counter, uint64_t on_ns, struct pfg_error *error)
{
	int result = fetch(counter, error);
	const uint64_t enabled_ns = counter->latest.total_ns;
	struct cpu_mask cpus;

	if (result || enabled_ns >= on_ns || counter->latest.causes & PFG_CAUSE_CPU_OFFLINE)
		return result;
	/* The two clocks may merely have drifted apart. */
	result = fetch(counter, error);
	if (counter->latest.total_ns == enabled_ns || !pfg_box_cpus(counter->box, &cpus) ||
	    !mask_has(&cpus, counter->cpu))
		counter->latest.causes |= PFG_CAUSE_CPU_OFFLINE;
	return result;
}
