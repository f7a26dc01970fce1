// SPDX-License-Identifier: MIT
/* The work, through perf_event: one group, switched by its leader alone, with no times. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "interface.h"

#define PAGE 4096
#define RING_BYTES (128 * 1024) /* never half full, so nobody is woken for a buffered sample */

#define IOCTL(name, arg) checked_syscall(#name, SYS_ioctl, fds[0], PERF_EVENT_IOC_##name, arg)

struct signalled_sample {
	struct perf_event_header header;
	uint64_t ip;
};

struct buffered_sample {
	struct signalled_sample start;
	uint32_t pid, tid;
	uint64_t time;
};

static int fds[NR_EVENTS];
static unsigned int nr_fds;
static uint64_t readings[1 + NR_EVENTS]; /* a group's begin with their number */
static volatile struct perf_event_mmap_page *page;

static bool buffered;
static volatile uint64_t signals, in_spin;

static void open_event(struct perf_event_attr attr, pid_t thread, unsigned int event)
{
	static const uint64_t configs[NR_EVENTS] = {
		[INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
		[CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
		[BRANCHES] = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	};

	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = configs[event];
	attr.exclude_kernel = attr.exclude_hv = 1;
	attr.disabled = !event;
	fds[event] = syscall(SYS_perf_event_open, &attr, thread, -1, event ? fds[0] : -1, 0);
	if (fds[event] < 0)
		err(1, "perf_event_open");
	nr_fds = event + 1;
}

static void open_group(pid_t thread, unsigned int nr_events, bool user_reads)
{
	const struct perf_event_attr attr = { .read_format = nr_events > 1 ? PERF_FORMAT_GROUP :
									     0 };

	for (unsigned int i = 0; i < nr_events; i++)
		open_event(attr, thread, i);
	for (unsigned int i = nr_events; user_reads && i--;)
		page = map(fds[i], PAGE, PROT_READ, 0);
}

static void close_group(void)
{
	while (nr_fds)
		SYSCALL(SYS_close, fds[--nr_fds], 0, 0);
}

static void start(void)
{
	IOCTL(ENABLE, 0);
}

static void stop(void)
{
	IOCTL(DISABLE, 0);
}

static void start_stop(void)
{
	IOCTL(ENABLE, 0);
	IOCTL(DISABLE, 0);
}

/* A disabled group is all that perf has for an unloaded context. */
static void stay_disabled(void)
{
}

static void reload(void)
{
	IOCTL(RESET, PERF_IOC_FLAG_GROUP);
	IOCTL(ENABLE, 0);
	IOCTL(DISABLE, 0);
}

static void read_group(void)
{
	SYSCALL(SYS_read, fds[0], readings, sizeof(readings));
}

static void values(uint64_t *out)
{
	for (unsigned int i = 0; i < nr_fds; i++)
		out[i] = readings[i + (nr_fds > 1)];
}

static uint64_t read_page(void)
{
	const unsigned int shift = 64 - page->pmc_width;
	uint64_t value;
	uint32_t seq;

	do {
		seq = page->lock;
		if (!page->cap_user_rdpmc || !page->index)
			errx(1, "perf's page offers no counter to read");
		value = page->offset + ((int64_t)(__rdpmc(page->index - 1) << shift) >> shift);
	} while (page->lock != seq);
	return value;
}

static const void *ring_at(uint64_t position)
{
	return (const char *)page + PAGE + position % RING_BYTES;
}

static void take_from_ring(int signal __attribute__((unused)))
{
	const uint64_t head = page->data_head;
	const struct signalled_sample *const last = ring_at(head - sizeof(*last));

	in_spin += is_in_spin(last->ip);
	signals++;
	page->data_tail = head;
}

static void take_and_refresh(int signal)
{
	take_from_ring(signal);
	IOCTL(REFRESH, 1);
}

static void disable_take_and_refresh(int signal)
{
	IOCTL(DISABLE, 0);
	take_and_refresh(signal);
}

static void sample(enum sampling how)
{
	struct perf_event_attr attr = { .sample_period = PERIOD, .sample_type = PERF_SAMPLE_IP };

	buffered = how == BUFFER_DEFAULT || how == BUFFER_RING;
	if (buffered)
		attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	open_event(attr, 0, INSTRUCTIONS);
	page = map(fds[0], PAGE + RING_BYTES, PROT_READ | PROT_WRITE, 0);

	if (buffered) {
		start();
	} else if (how == SIGNAL_FREE_RUNNING) {
		signal_me(fds[0], take_from_ring);
		start();
	} else {
		signal_me(fds[0],
			  how == SIGNAL_AND_RESTART ? disable_take_and_refresh : take_and_refresh);
		IOCTL(REFRESH, 1);
	}
}

static uint64_t samples(void)
{
	return buffered ? page->data_head / sizeof(struct buffered_sample) : signals;
}

static uint64_t samples_in_spin(void)
{
	stop();
	read_group();
	if (readings[0] / PERIOD != samples())
		errx(1, "%" PRIu64 " events gave %" PRIu64 " samples", readings[0], samples());
	for (uint64_t i = 0; buffered && i < samples(); i++) {
		const struct buffered_sample *const entry = ring_at(i * sizeof(*entry));

		in_spin += is_in_spin(entry->start.ip);
	}
	return in_spin;
}

const struct interface perf_interface = {
	.side = "peer",
	.open = open_group,
	.close = close_group,
	.start = start,
	.stop = stop,
	.start_stop = start_stop,
	.unload = stay_disabled,
	.load = stay_disabled,
	.reload = reload,
	.read = read_group,
	.values = values,
	.rdpmc = read_page,
	.sample = sample,
	.samples = samples,
	.samples_in_spin = samples_in_spin,
};
