// SPDX-License-Identifier: MIT
#include "measure/records.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/procfs.h"

/* Such a CPU may yet come online, but adds nothing to the allowance of locked memory. */
#define OFFLINE_RING_SIZE (32 * 1024UL)

static int open_dummy(struct perf_event_attr attr, pid_t tid, int cpu)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = attr.exclude_hv = 1;
	attr.sample_id_all = attr.use_clockid = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	attr.clockid = CLOCK_MONOTONIC;
	/* A record of a loss needs room itself, so the last loss might have none. */
	attr.read_format = PERF_FORMAT_LOST;
	return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool add_ring(struct records *records, int fd, int cpu, size_t size)
{
	void *const page = fd < 0 ? MAP_FAILED :
				    mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE,
					 MAP_SHARED, fd, 0);
	const int cause = errno;

	if (page != MAP_FAILED) {
		*APPEND(records->rings, records->nr_rings) = (struct record_ring){ fd, cpu, size,
										   -1, page };
		return true;
	}
	if (fd >= 0)
		close(fd);
	records_close(records);
	/* perf's way to say that too much memory is locked. */
	errno = fd >= 0 && cause == EPERM ? ENOMEM : cause;
	return false;
}

/* The rings belong to events on pfmon that record nothing, so they outlive every target. */
bool records_open(struct records *records, size_t size)
{
	bool present[MAX_CPUS], online[MAX_CPUS];

	*records = (struct records){};
	present_cpus(present);
	online_cpus(online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		const size_t bytes = online[cpu] || size < OFFLINE_RING_SIZE ? size :
									       OFFLINE_RING_SIZE;
		const struct perf_event_attr attr = { .disabled = 1,
						      .watermark = 1,
						      .wakeup_watermark = bytes / 4 };

		if (present[cpu] && !add_ring(records, open_dummy(attr, getpid(), cpu), cpu, bytes))
			return false;
	}
	return true;
}

/* An event that writes to @ring what @tid and its descendants do there, or all tasks for -1. */
static int open_source(const struct record_ring *ring, pid_t tid)
{
	const struct perf_event_attr attr = { .inherit = tid > 0,
					      .mmap = 1,
					      .mmap2 = 1,
					      .build_id = 1,
					      .comm = 1,
					      .comm_exec = 1,
					      .task = 1 };
	const int fd = open_dummy(attr, tid, ring->cpu);

	if (fd < 0 || !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		return fd;
	close(fd);
	return -1;
}

bool records_watch(struct records *records, pid_t tid)
{
	for (size_t i = 0; i < records->nr_rings; i++) {
		const int fd = open_source(&records->rings[i], tid);

		if (fd < 0)
			return false;
		*APPEND(records->sources, records->nr_sources) = fd;
	}
	return true;
}

static uint64_t lost_by(int fd)
{
	struct {
		uint64_t count, lost;
	} values;

	return read(fd, &values, sizeof(values)) == sizeof(values) ? values.lost : 0;
}

bool records_watch_cpus(struct records *records, const bool cpus[MAX_CPUS])
{
	for (struct record_ring *ring = records->rings; ring < records->rings + records->nr_rings;
	     ring++) {
		const int former = ring->cpu_source;

		if (!cpus[ring->cpu])
			continue;
		ring->cpu_source = open_source(ring, -1);
		if (former >= 0) {
			records->lost += lost_by(former);
			close(former);
		}
		/* ENODEV: it has just gone offline. */
		if (ring->cpu_source < 0 && errno != ENODEV)
			return false;
	}
	return true;
}

bool records_open_births(struct records *records, pid_t tid)
{
	*records = (struct records){ .watched = tid };
	return add_ring(records, open_dummy((struct perf_event_attr){ .task = 1 }, tid, -1), -1,
			getpagesize());
}

static struct window window_of(const struct record_ring *ring)
{
	return (struct window){
		.data = (const char *)ring->page + getpagesize(),
		.size = ring->size,
		.tail = ring->page->data_tail,
		.head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE),
	};
}

bool records_take(struct records *records, struct timeline *timeline, uint64_t until)
{
	bool sound = true;

	for (size_t i = 0; i < records->nr_rings; i++) {
		struct window window = window_of(&records->rings[i]);

		if (!timeline_take_records(timeline, &window, until)) {
			window.tail = window.head;
			sound = false;
		}
		__atomic_store_n(&records->rings[i].page->data_tail, window.tail, __ATOMIC_RELEASE);
	}
	return sound;
}

uint64_t records_lost(const struct records *records)
{
	uint64_t lost = records->lost;

	for (size_t i = 0; i < records->nr_rings; i++)
		lost += lost_by(records->rings[i].cpu_source);
	for (size_t i = 0; i < records->nr_sources; i++)
		lost += lost_by(records->sources[i]);
	return lost;
}

/* The ring is never emptied, so it does not wrap.  Only the thread's own exit is no birth. */
uint64_t records_births(const struct records *records)
{
	const struct perf_event_header *header;
	struct window window;
	uint64_t births;

	if (!records->nr_rings)
		return 0;
	window = window_of(records->rings);
	births = lost_by(records->rings->fd);
	births -= births && !procfs_alive(records->watched);
	for (; window.tail < window.head; window.tail += header->size) {
		header = (const void *)(window.data + window.tail);
		births += header->type == PERF_RECORD_FORK;
	}
	return births;
}

void records_close(struct records *records)
{
	for (size_t i = 0; i < records->nr_sources; i++)
		close(records->sources[i]);
	for (size_t i = 0; i < records->nr_rings; i++) {
		if (records->rings[i].cpu_source >= 0)
			close(records->rings[i].cpu_source);
		munmap(records->rings[i].page, getpagesize() + records->rings[i].size);
		close(records->rings[i].fd);
	}
	free(records->sources);
	free(records->rings);
	*records = (struct records){};
}
