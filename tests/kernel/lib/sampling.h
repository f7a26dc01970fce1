/* SPDX-License-Identifier: GPL-2.0 */
/* Sample buffers and event sets.  Errors are reported as in support.h. */
#ifndef PERFMON_SAMPLING_H
#define PERFMON_SAMPLING_H

#include <sys/mman.h>
#include <time.h>

#include "support.h"

#define PAGE 4096
#define SMALLEST_RING 8192
#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

int create_default(__u32 flags, __u64 size);
int create_ring(__u32 flags, const struct pfm_ring_arg *arg);
/* Unloaded.  PMD0 samples user instructions; in the default format it also notifies. */
int default_context(__u32 flags, __u64 size, __u64 period);
int ring_context(__u32 flags, __u64 size, __u32 max_frames, __u64 period);

/* What arm_pmd() writes, for a test to add to. */
struct pfarg_pmd periodic_pmd(int set, int reg, __u64 period);

/* 0 if such a mapping can be made. */
int try_mapping(int fd, size_t size, int protection, int flags);
const struct pfm_dfl_smpl_hdr *map_default(int fd, size_t size);
struct pfm_ring_hdr *map_rings(int fd);

/* In a buffer whose entries all have nr_values values. */
const struct pfm_dfl_smpl_entry *default_entry(const struct pfm_dfl_smpl_hdr *hdr, __u64 index,
					       int nr_values);
/* Consumes an entry, which may be padding.  NULL if the ring is empty. */
const struct pfm_ring_entry *ring_take(struct pfm_ring_hdr *hdr, int cpu);
/* Consumes a ring, and returns the number of its samples. */
__u64 ring_drain(struct pfm_ring_hdr *hdr, int cpu);
/* The words that follow an entry. */
#define PAYLOAD(entry) ((const __u64 *)((entry) + 1))

int create_set(int fd, int set, __u32 flags, __u64 timeout);
int delete_set(int fd, int set);
int load_set_on(int fd, int set, pid_t thread_or_cpu);
/* Makes a set that PMD0 ends after so many user instructions.  PMD1 counts them too. */
void add_overflow_set(int fd, int set, __u64 period);
/* Makes a set that ends after so many ns.  PMD0 counts user instructions. */
void add_timed_set(int fd, int set, __u64 timeout);

__u64 now(clockid_t clock);
bool is_kernel_address(__u64 address);
bool is_zero(const void *bytes, size_t size);

#endif
