// SPDX-License-Identifier: MIT
/* The loop as perf_event sees it. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "selftest.h"

/* The control page, and one that has room for eight times the samples expected. */
#define MAPPED_PAGES 2

struct ip_record {
	struct perf_event_header header;
	uint64_t ip;
};

struct perf_event_attr perf_attributes(const struct loop_event *event, uint64_t period)
{
	return (struct perf_event_attr){
		.type = event->is_software ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.size = sizeof(struct perf_event_attr),
		.config = event->perf_config,
		.sample_period = period,
		.sample_type = period ? PERF_SAMPLE_IP : 0,
		.disabled = period != 0,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

/* Pinned, so that it counts the whole time or cannot be read. */
static int open_event(const struct loop_event *event, uint64_t period, struct reading *reading)
{
	struct perf_event_attr attr = perf_attributes(event, period);
	int fd;

	attr.pinned = 1;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? remark_errno(reading, "cannot open the event") : fd;
}

/* Starts counting.  Returns -1 if it cannot, which perf_end() accepts. */
int perf_begin(const struct loop_event *event, struct reading *reading)
{
	return open_event(event, 0, reading);
}

void perf_end(int fd, struct reading *reading)
{
	ssize_t length;

	if (fd < 0)
		return;
	length = read(fd, &reading->value, sizeof(reading->value));
	reading->taken = length == sizeof(reading->value);
	if (!length)
		errno = EBUSY;
	if (!reading->taken)
		remark_errno(reading, "the event got no counter");
}

void perf_count(const struct loop_event *event, struct readings *readings)
{
	const int fd = perf_begin(event, &readings->perf);

	run_work(event);
	perf_end(fd, &readings->perf);
}

/* Nothing is consumed, so the ring never wraps. */
static void count_records(const struct perf_event_mmap_page *control, struct reading *reading)
{
	const uint64_t size = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	const char *const data = (const char *)control + control->data_offset;

	reading->value = 0;
	for (uint64_t offset = 0; offset < size;) {
		const struct ip_record *record = (const void *)(data + offset);

		if (record->header.type == PERF_RECORD_SAMPLE)
			reading->value += is_in_loop(record->ip);
		else if (record->header.type == PERF_RECORD_THROTTLE)
			strcpy(reading->remark, "it was throttled");
		offset += record->header.size;
	}
}

void perf_samples(const struct loop_event *event, struct readings *readings)
{
	struct reading *reading = &readings->perf;
	const int fd = open_event(event, event->period, reading);
	const void *ring;

	if (fd < 0)
		return;
	ring = mmap(NULL, MAPPED_PAGES * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	if (ring == MAP_FAILED || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)) {
		remark_errno(reading, "cannot start sampling");
		return;
	}
	run_loop(event->rounds);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	perf_end(fd, reading);
	count_records(ring, reading);
}
