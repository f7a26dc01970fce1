// SPDX-License-Identifier: MIT
#include "socket_counter.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000ULL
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
	return pfg_fail_errno(error, event->name);
}

/* How often a box must be read not to lose a lap of its registers, or 0 if its driver does that. */
static unsigned int seconds_between_reads(const char *box)
{
	/*
	 * RAPL's driver allows for 200 W, and half of AMD's lap takes 10 s at 3 kW.  Skylake's
	 * driver reads PCIe bandwidth once a minute, which is enough for 4.6 GB/s.
	 */
	if (!fnmatch("@(power*|uncore_iio_free_running*)", box, FNM_EXTMATCH))
		return 10;
	/*
	 * These have 48 bits.  Where the driver has a timer, ours could do harm: such a Linux
	 * throttles whole groups, and never starts this PMU's again.
	 */
	if (!fnmatch("amd_*", box, 0) &&
	    access("/sys/module/amd_uncore/parameters/update_interval", F_OK))
		return 600;
	return 0;
}

/*
 * A clock in the group makes the kernel read, with no thread of ours: it samples the group's
 * counts into a buffer that is overwritten, and that nobody looks at.
 */
static int open_wrap_timer(struct socket_counter *counter, const struct pfg_socket_event *event,
			   struct pfg_error *error)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = seconds_between_reads(counter->box) *
							  NS_PER_S,
					 .sample_type = PERF_SAMPLE_READ,
					 .read_format = PERF_FORMAT_GROUP };
	void *buffer;

	if (!clock.sample_period)
		return 0;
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

/* Like perf's clock, this one is not slewed. */
static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int command(const struct socket_counter *counter, unsigned long request,
		   struct pfg_error *error)
{
	if (ioctl(counter->fd, request, 0))
		return pfg_fail_errno(error, "cannot start or stop a socket's counter");
	return 0;
}

/* Sets the count and times of @value to the kernel's, less those of @less. */
static int fetch(const struct socket_counter *counter, struct pfg_value *value,
		 const struct pfg_value *less, struct pfg_error *error)
{
	uint64_t words[3];

	errno = 0;
	if (read(counter->fd, words, sizeof(words)) != sizeof(words))
		return pfg_fail_errno(error, "cannot read a socket's counter");
	value->raw = words[0] - less->raw;
	value->total_ns = words[1] - less->total_ns;
	value->active_ns = words[2] - less->active_ns;
	return 0;
}

static int update(struct socket_counter *counter, struct pfg_error *error)
{
	return fetch(counter, &counter->latest, &counter->strayed, error);
}

/* For a running counter whose clock is behind ours.  The two may merely have drifted apart. */
static int look_for_lost_cpu(struct socket_counter *counter, struct pfg_error *error)
{
	const uint64_t enabled_ns = counter->latest.total_ns;
	const int result = update(counter, error);
	struct cpu_mask cpus;

	if (result)
		return result;
	if (!pfg_box_cpus(counter->box, &cpus))
		return pfg_fail_errno(error, counter->box);
	if (counter->latest.total_ns == enabled_ns || !mask_has(&cpus, counter->cpu))
		counter->latest.causes |= PFG_CAUSE_CPU_OFFLINE;
	return 0;
}

/*
 * When its CPU goes offline, perf moves an event to another, and counts nothing meanwhile.  With no
 * other, it stops the event for good.  Either way it stops the event's clock too, and says nothing.
 */
int pfg_socket_counter_read(struct socket_counter *counter, bool in_child, struct pfg_error *error)
{
	const uint64_t due_ns = counter->latest.total_ns + now_ns() - counter->checked_ns;
	int result;

	/* A child cannot know whether its parent has stopped it. */
	if (in_child)
		return update(counter, error);
	if (!counter->running)
		return 0;
	result = update(counter, error);
	if (!result && counter->latest.total_ns < due_ns)
		result = look_for_lost_cpu(counter, error);
	counter->checked_ns = now_ns();
	return result;
}

/* perf switches on an event that it moves, so a stopped one may have been counting. */
int pfg_socket_counter_start(struct socket_counter *counter, struct pfg_error *error)
{
	int result;

	if (counter->running)
		return 0;
	result = command(counter, PERF_EVENT_IOC_DISABLE, error);
	if (!result)
		result = fetch(counter, &counter->strayed, &counter->latest, error);
	if (!result)
		result = command(counter, PERF_EVENT_IOC_ENABLE, error);
	if (result)
		return result;
	counter->checked_ns = now_ns();
	counter->running = true;
	counter->latest.causes &= ~PFG_CAUSE_NOT_STARTED;
	return 0;
}

int pfg_socket_counter_stop(struct socket_counter *counter, struct pfg_error *error)
{
	/* Only a running counter shows whether it has lost its CPU. */
	int result = pfg_socket_counter_read(counter, false, error);

	if (result || !counter->running)
		return result;
	result = command(counter, PERF_EVENT_IOC_DISABLE, error);
	if (result)
		return result;
	counter->running = false;
	return update(counter, error);
}
