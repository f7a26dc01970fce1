// SPDX-License-Identifier: GPL-2.0
/* Making and reading sample buffers, and making event sets. */
#include "sampling.h"

int create_default(__u32 flags, __u64 size)
{
	const struct pfarg_ctx ctx = { .ctx_flags = flags };
	const struct pfm_dfl_smpl_arg arg = { .buf_size = size };

	return pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &arg, sizeof(arg));
}

int create_ring(__u32 flags, const struct pfm_ring_arg *arg)
{
	const struct pfarg_ctx ctx = { .ctx_flags = flags };

	return pfm_create_context(&ctx, PFM_RING_NAME, arg, sizeof(*arg));
}

int default_context(__u32 flags, __u64 size, __u64 period)
{
	const int fd = MUST(create_default(flags, size));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, period, PFM_REGFL_OVFL_NOTIFY));
	return fd;
}

int ring_context(__u32 flags, __u64 size, __u32 max_frames, __u64 period)
{
	const struct pfm_ring_arg arg = { .ring_size = size, .max_frames = max_frames };
	const int fd = MUST(create_ring(flags, &arg));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, period, 0));
	return fd;
}

struct pfarg_pmd periodic_pmd(int set, int reg, __u64 period)
{
	return (struct pfarg_pmd){
		.reg_num = reg,
		.reg_set = set,
		.reg_value = -period,
		.reg_long_reset = -period,
		.reg_short_reset = -period,
	};
}

int try_mapping(int fd, size_t size, int protection, int flags)
{
	void *start = mmap(NULL, size, protection, flags, fd, 0);

	return or_errno(start == MAP_FAILED ? -1 : munmap(start, size));
}

static void *map_or_fail(int fd, size_t size, int protection, int flags)
{
	void *start = mmap(NULL, size, protection, flags, fd, 0);

	if (start == MAP_FAILED)
		fail("cannot map %zu bytes of a sample buffer: %m", size);
	return start;
}

const struct pfm_dfl_smpl_hdr *map_default(int fd, size_t size)
{
	return map_or_fail(fd, size, PROT_READ, MAP_PRIVATE);
}

struct pfm_ring_hdr *map_rings(int fd)
{
	struct pfm_ring_hdr *first_page = map_or_fail(fd, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED);
	const size_t size = first_page->map_size;

	munmap(first_page, PAGE);
	return map_or_fail(fd, size, PROT_READ | PROT_WRITE, MAP_SHARED);
}

const struct pfm_dfl_smpl_entry *default_entry(const struct pfm_dfl_smpl_hdr *hdr, __u64 index,
					       int nr_values)
{
	const size_t size = sizeof(struct pfm_dfl_smpl_entry) + nr_values * sizeof(__u64);

	if (index >= hdr->hdr_count)
		fail("no sample %ju among %llu", (uintmax_t)index, hdr->hdr_count);
	return (const void *)(hdr + 1) + index * size;
}

const struct pfm_ring_entry *ring_take(struct pfm_ring_hdr *hdr, int cpu)
{
	struct pfm_ring_control *ring = &hdr->rings[cpu];
	const __u64 unread = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE) - ring->tail;
	const __u64 offset = ring->tail % hdr->ring_size;
	const struct pfm_ring_entry *entry = (void *)hdr + hdr->data_offset + cpu * hdr->ring_size +
					     offset;

	if (!unread)
		return NULL;
	if (!entry->size || entry->size % 8 || entry->size > unread ||
	    offset + entry->size > hdr->ring_size)
		fail("ring %d has an entry of %u bytes at %llu", cpu, entry->size, ring->tail);
	__atomic_store_n(&ring->tail, ring->tail + entry->size, __ATOMIC_RELEASE);
	return entry;
}

__u64 ring_drain(struct pfm_ring_hdr *hdr, int cpu)
{
	const struct pfm_ring_entry *entry;
	__u64 samples = 0;

	while ((entry = ring_take(hdr, cpu)))
		samples += !(entry->flags & PFM_RING_ENTRY_PAD);
	return samples;
}

int create_set(int fd, int set, __u32 flags, __u64 timeout)
{
	const struct pfarg_setdesc desc = { .set_id = set,
					    .set_flags = flags,
					    .set_timeout = timeout };

	return pfm_create_evtsets(fd, &desc, 1);
}

int delete_set(int fd, int set)
{
	const struct pfarg_setdesc desc = { .set_id = set };

	return pfm_delete_evtsets(fd, &desc, 1);
}

int load_set_on(int fd, int set, pid_t thread_or_cpu)
{
	const struct pfarg_load load = { .load_pid = thread_or_cpu, .load_set = set };

	return pfm_load_context(fd, &load);
}

void add_overflow_set(int fd, int set, __u64 period)
{
	struct pfarg_pmd pmd = periodic_pmd(set, 0, period);

	MUST(create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0));
	count_on(fd, set, 0, INSTRUCTIONS, USER);
	count_on(fd, set, 1, INSTRUCTIONS, USER);
	pmd.reg_ovfl_switch_cnt = 1;
	MUST(pfm_write_pmds(fd, &pmd, 1));
}

void add_timed_set(int fd, int set, __u64 timeout)
{
	MUST(create_set(fd, set, PFM_SETFL_TIME_SWITCH, timeout));
	count_on(fd, set, 0, INSTRUCTIONS, USER);
}

__u64 now(clockid_t clock)
{
	struct timespec time;

	MUST(or_errno(clock_gettime(clock, &time)));
	return time.tv_sec * SECOND + time.tv_nsec;
}

bool is_kernel_address(__u64 address)
{
	return address >> 63;
}

bool is_zero(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (((const char *)bytes)[i])
			return false;
	}
	return true;
}
