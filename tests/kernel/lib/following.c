// SPDX-License-Identifier: GPL-2.0
/* Making and reading contexts that follow threads. */
#include <sys/ioctl.h>

#include "following.h"

int following_context(__u32 flags)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | PFM_FL_INHERIT | flags));

	count_event(fd, core_event(0, 0, INSTRUCTIONS));
	return fd;
}

void sample_pmd(int fd, int set, int reg, __u64 period)
{
	struct pfarg_pmd pmd = periodic_pmd(set, reg, period);

	pmd.reg_smpl_pmds[0] = BIT(reg);
	MUST(pfm_write_pmds(fd, &pmd, 1));
}

int sampling_follower(__u32 flags, struct pfm_ring_arg rings, __u64 period)
{
	const int fd = MUST(create_ring(PFM_FL_STRICT | PFM_FL_INHERIT | flags, &rings));

	count_event(fd, core_event(0, 0, INSTRUCTIONS));
	sample_pmd(fd, 0, 0, period);
	return fd;
}

static const struct pfm_ring_entry *peek(struct pfm_ring_hdr *hdr, int cpu)
{
	const struct pfm_ring_control *ring = &hdr->rings[cpu];

	while (__atomic_load_n(&ring->head, __ATOMIC_ACQUIRE) != ring->tail) {
		const struct pfm_ring_entry *entry = (void *)hdr + hdr->data_offset +
						     cpu * hdr->ring_size +
						     ring->tail % hdr->ring_size;

		if (!(entry->flags & PFM_RING_ENTRY_PAD))
			return entry;
		ring_take(hdr, cpu);
	}
	return NULL;
}

const struct pfm_ring_entry *oldest_entry(struct pfm_ring_hdr *hdr)
{
	const struct pfm_ring_entry *oldest = NULL;
	int its_cpu = 0;

	for (unsigned int cpu = 0; cpu < hdr->nr_rings; cpu++) {
		const struct pfm_ring_entry *entry = peek(hdr, cpu);

		if (entry && (!oldest || entry->time < oldest->time)) {
			oldest = entry;
			its_cpu = cpu;
		}
	}
	return oldest ? ring_take(hdr, its_cpu) : NULL;
}

static const void *next_of_kind(struct pfm_ring_hdr *hdr, __u16 kind)
{
	const struct pfm_ring_entry *entry;

	do {
		entry = oldest_entry(hdr);
	} while (entry && (entry->flags & PFM_RING_ENTRY_RECORD) != kind);
	return entry;
}

const struct pfm_ring_entry *next_sample(struct pfm_ring_hdr *hdr)
{
	return next_of_kind(hdr, 0);
}

const struct pfm_ring_record *next_record(struct pfm_ring_hdr *hdr)
{
	return next_of_kind(hdr, PFM_RING_ENTRY_RECORD);
}

__u64 count_samples(struct pfm_ring_hdr *hdr)
{
	__u64 samples = 0;

	while (next_sample(hdr))
		samples++;
	return samples;
}

bool is_in_crew_code(__u64 address)
{
	return address >= (uintptr_t)act_begin && address < (uintptr_t)act_end;
}

int read_threads(int fd, struct pfm_thread_counts *counts, int n)
{
	return or_errno(ioctl(fd, PFM_IOC_READ_THREADS(n), counts));
}

int report_threads(int fd)
{
	return or_errno(ioctl(fd, PFM_IOC_REPORT_THREADS, 0));
}

struct pfm_thread_counts take_thread(int fd)
{
	struct pfm_thread_counts counts;

	if (!MUST(read_threads(fd, &counts, 1)))
		fail("no thread's counts are waiting");
	return counts;
}

int take_threads(int fd, struct pfm_thread_counts *counts, int most)
{
	struct pfm_thread_counts one;
	int n = 0;

	while (MUST(read_threads(fd, &one, 1))) {
		if (n == most)
			fail("more than %d threads' counts; the next is of %u", most, one.tid);
		counts[n++] = one;
	}
	return n;
}

const struct pfm_thread_counts *find_thread(const struct pfm_thread_counts *counts, int n,
					    pid_t tid, int set)
{
	const struct pfm_thread_counts *found = NULL;

	for (int i = 0; i < n; i++) {
		if (counts[i].tid != tid || counts[i].set != set)
			continue;
		if (found)
			fail("set %d of thread %d is reported twice", set, tid);
		found = &counts[i];
	}
	if (!found)
		fail("set %d of thread %d is not among the %d reported", set, tid, n);
	return found;
}
