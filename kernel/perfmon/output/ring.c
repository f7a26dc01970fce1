// SPDX-License-Identifier: GPL-2.0
/* Laying out a buffer as rings, and giving each CPU one of them. */

#include <linux/log2.h>
#include <linux/sched/clock.h>

#include "core/refusal.h"
#include "output/ring.h"

/* Leaves room for the largest entry beyond the point at which a target blocks. */
#define MIN_RING_SIZE SZ_8K
#define MAX_RING_SIZE SZ_1G

/* Longer than a host takes a CPU away.  After that, a backtrace or a panic has stopped it. */
#define NMI_PATIENCE (250 * NSEC_PER_MSEC)

DEFINE_PER_CPU(bool, pfm_ring_locking);

/* Spread @cpus evenly, so that those which share a ring are neighbours. */
static void assign_rings(struct pfm_buffer *buffer, const struct cpumask *cpus,
			 unsigned int nr_rings)
{
	const unsigned int nr_cpus = cpumask_weight(cpus);
	unsigned int cpu, nth = 0;

	for_each_cpu(cpu, cpus) {
		const unsigned int owner = cpumask_nth(nth++ * nr_rings / nr_cpus,
						       cpu_possible_mask);

		per_cpu_ptr(buffer->writers, cpu)->common =
			&per_cpu_ptr(buffer->writers, owner)->own;
	}
}

/* Each pass overrides the last, for the CPUs on which the target is likelier to run. */
static int share_among_cpus(struct pfm_context *ctx, unsigned int nr_rings)
{
	struct pfm_buffer *buffer = ctx->sampling.buffer;
	cpumask_var_t cpus;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return pfm_refuse(ctx, -ENOMEM, "no memory for the rings");

	assign_rings(buffer, cpu_possible_mask, nr_rings);
	cpumask_copy(cpus, cpu_online_mask);
	assign_rings(buffer, cpus, nr_rings);
	cpumask_and(cpus, cpus, &current->cpus_mask);
	assign_rings(buffer, cpus, nr_rings);
	free_cpumask_var(cpus);
	return 0;
}

int pfm_rings_create(struct pfm_context *ctx, u64 ring_size, unsigned int nr_rings)
{
	const bool shared = nr_rings && nr_rings < num_possible_cpus();
	struct pfm_ring_hdr *header;
	struct pfm_buffer *buffer;
	unsigned int cpu, nth = 0;
	size_t data_offset;
	int err;

	if (!is_power_of_2(ring_size) || ring_size < MIN_RING_SIZE || ring_size > MAX_RING_SIZE)
		return pfm_refuse(ctx, -EINVAL,
				  "a ring's size must be a power of two from %u to %u",
				  MIN_RING_SIZE, MAX_RING_SIZE);

	if (!shared)
		nr_rings = nr_cpu_ids;
	data_offset = PAGE_ALIGN(struct_size(header, rings, nr_rings));
	err = pfm_buffer_create(ctx, data_offset + ring_size * nr_rings);
	if (err)
		return err;

	buffer = ctx->sampling.buffer;
	buffer->capacity = ring_size;
	buffer->writers = alloc_percpu_gfp(struct pfm_ring_writer, GFP_KERNEL_ACCOUNT);
	if (!buffer->writers)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the rings");

	header = buffer->data;
	header->version = PFM_RING_VERSION;
	header->nr_rings = nr_rings;
	header->ring_size = ring_size;
	header->data_offset = data_offset;
	header->map_size = buffer->size;

	for_each_possible_cpu(cpu) {
		struct pfm_ring *ring = &per_cpu_ptr(buffer->writers, cpu)->own;
		const unsigned int index = shared ? nth++ : cpu;

		if (index == nr_rings)
			break;
		ring->control = &header->rings[index];
		ring->data = buffer->data + data_offset + index * ring_size;
		ring->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
	}
	return shared ? share_among_cpus(ctx, nr_rings) : 0;
}

static bool lock_in_nmi(struct pfm_ring *ring)
{
	const u64 deadline = local_clock() + NMI_PATIENCE;

	while (!arch_spin_trylock(&ring->lock)) {
		if (local_clock() > deadline)
			return false;
		cpu_relax();
	}
	return true;
}

/* The ring that this CPU may now write.  Only an NMI can get NULL. */
struct pfm_ring *pfm_ring_take(struct pfm_ring_writer *writer)
{
	if (!writer->common)
		return &writer->own;
	if (this_cpu_read(pfm_ring_locking))
		return NULL;

	this_cpu_write(pfm_ring_locking, true);
	barrier();
	if (!in_nmi()) {
		arch_spin_lock(&writer->common->lock);
	} else if (!lock_in_nmi(writer->common)) {
		this_cpu_write(pfm_ring_locking, false);
		return NULL;
	}
	return writer->common;
}

void pfm_ring_give_back(struct pfm_ring_writer *writer)
{
	if (!writer->common)
		return;

	arch_spin_unlock(&writer->common->lock);
	barrier();
	this_cpu_write(pfm_ring_locking, false);
}

/* Is any ring half full? */
bool pfm_rings_need_reader(const struct pfm_buffer *buffer)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct pfm_ring *ring = &per_cpu_ptr(buffer->writers, cpu)->own;

		if (ring->control && pfm_ring_bytes_used(ring) >= buffer->capacity / 2)
			return true;
	}
	return false;
}

/* Needs interrupts off, but no lock. */
void pfm_ring_lose_sample(struct pfm_context *ctx)
{
	struct pfm_ring_writer *writer = pfm_ring_writer(ctx);
	struct pfm_ring *ring = writer->common ?: &writer->own;
	long lost;

	atomic64_inc(&ctx->tally.lost_samples);
	atomic_long_inc(&ring->lost);
	do {
		lost = atomic_long_read(&ring->lost);
		/* Whoever may have overwritten a later figure must see that there is one. */
		smp_store_mb(ring->control->lost, lost);
	} while (lost != atomic_long_read(&ring->lost));
}
