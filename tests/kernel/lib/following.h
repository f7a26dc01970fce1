/* SPDX-License-Identifier: GPL-2.0 */
/* Contexts that follow threads: their samples, their records and each thread's counts. */
#ifndef PERFMON_FOLLOWING_H
#define PERFMON_FOLLOWING_H

#include "crew.h"
#include "sampling.h"

#define SKIP_ALL (PFM_FL_SKIP_THREADS | PFM_FL_SKIP_FORKS | PFM_FL_SKIP_VFORKS)
#define ROOMY_RING (32 * PAGE)
/* What one request can hold. */
#define THREADS_AT_ONCE 31

/* Strict, inheriting and unloaded.  PMD0 counts user instructions. */
int following_context(__u32 flags);
/* The same with rings, where PMD0 samples and records itself. */
int sampling_follower(__u32 flags, struct pfm_ring_arg rings, __u64 period);
/* Arms a PMD that records itself. */
void sample_pmd(int fd, int set, int reg, __u64 period);

/* Consumes the oldest sample or record in any ring.  NULL if there is none. */
const struct pfm_ring_entry *oldest_entry(struct pfm_ring_hdr *hdr);
/* The same, but it passes over the other kind. */
const struct pfm_ring_entry *next_sample(struct pfm_ring_hdr *hdr);
const struct pfm_ring_record *next_record(struct pfm_ring_hdr *hdr);
/* Consumes all rings. */
__u64 count_samples(struct pfm_ring_hdr *hdr);
bool is_in_crew_code(__u64 address);

int read_threads(int fd, struct pfm_thread_counts *counts, int n);
int report_threads(int fd);
/* The oldest in the queue, which must not be empty. */
struct pfm_thread_counts take_thread(int fd);
/* Empties the queue into the array, and returns how many there were. */
int take_threads(int fd, struct pfm_thread_counts *counts, int most);
/* The one of that thread and set, which must be there just once. */
const struct pfm_thread_counts *find_thread(const struct pfm_thread_counts *counts, int n,
					    pid_t tid, int set);

#define EXPECT_BETWEEN(least, seen, most)           \
	do {                                        \
		const __s64 between = (seen);       \
		EXPECT_LE((__s64)(least), between); \
		EXPECT_GE((__s64)(most), between);  \
	} while (0)

#endif
