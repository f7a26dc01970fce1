// SPDX-License-Identifier: GPL-2.0
/* The "ring" sampling format: one ring for each CPU, which loses samples rather than mask. */
#include <poll.h>
#include <sys/sysinfo.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define ENTRY sizeof(struct pfm_ring_entry)
#define CAPACITY (SMALLEST_RING / ENTRY)
#define ROOMY (16 * PAGE)
#define PERIOD 1000ULL
#define DEPTH 5

static const struct pfm_ring_arg smallest = { .ring_size = SMALLEST_RING };

static int share(int owner)
{
	const struct pfm_ring_arg arg = { .flags = PFM_RING_FL_SHARE, .share_fd = owner };

	return create_ring(0, &arg);
}

static int sharing_context(int owner)
{
	const int fd = MUST(share(owner));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, PERIOD, 0));
	return fd;
}

/* Loaded on the caller, which is then on CPU 0. */
static int own_ring(__u64 size, __u32 max_frames)
{
	const int fd = ring_context(0, size, max_frames, PERIOD);

	pin_to_cpu(0);
	MUST(load_self(fd));
	return fd;
}

static void run_periods(int fd, __u64 periods)
{
	const __u64 rounds = (periods * PERIOD - RUN_INSTRUCTIONS) / SHORT_LENGTH;

	MUST(run_counted(fd, loop_short, rounds, NULL));
}

static int poll_events(int fd)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN | POLLPRI };

	MUST(or_errno(poll(&ready, 1, 0)));
	return ready.revents;
}

TEST(size_is_a_power_of_two_from_two_pages)
{
	const __u64 sizes[] = { 0, PAGE, SMALLEST_RING + 8, 3 * PAGE, UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const struct pfm_ring_arg arg = { .ring_size = sizes[i] };

		EXPECT_EQ(-EINVAL, create_ring(0, &arg));
	}
}

TEST(absurd_size_is_refused)
{
	for (int shift = 50; shift < 64; shift++) {
		const struct pfm_ring_arg arg = { .ring_size = BIT(shift) };

		EXPECT_EQ(-EINVAL, create_ring(0, &arg));
	}
}

TEST(unknown_flags_and_reserved_words_are_refused)
{
	struct pfm_ring_arg flagged = smallest, dirty = smallest;

	flagged.flags = 2;
	dirty.reserved[ARRAY_SIZE(dirty.reserved) - 1] = 1;
	EXPECT_EQ(-EINVAL, create_ring(0, &flagged));
	EXPECT_EQ(-EINVAL, create_ring(0, &dirty));
}

TEST(chain_depth_is_limited)
{
	struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_frames = PFM_RING_MAX_FRAMES };

	EXPECT_LE(0, create_ring(0, &arg));
	arg.max_frames++;
	EXPECT_EQ(-EINVAL, create_ring(0, &arg));
}

TEST(chain_depth_obeys_perfs_setting)
{
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_frames = 9 };

	change_setting(SYSCTL "perf_event_max_stack", "8");
	EXPECT_EQ(-EOVERFLOW, create_ring(0, &arg));
}

TEST(sharing_needs_a_context)
{
	EXPECT_EQ(-EBADF, share(-1));
	EXPECT_EQ(-EBADF, share(STDOUT_FILENO));
}

TEST(sharing_needs_rings_and_takes_no_size)
{
	struct pfm_ring_arg sized = smallest;

	sized.flags = PFM_RING_FL_SHARE;
	sized.share_fd = MUST(create_ring(0, &smallest));
	EXPECT_EQ(-EINVAL, create_ring(0, &sized));
	EXPECT_EQ(-EINVAL, share(MUST(create_context(0))));
	EXPECT_EQ(-EINVAL, share(MUST(create_default(0, PAGE))));
}

TEST(header_describes_the_mapping)
{
	const int fd = MUST(create_ring(0, &smallest));
	const struct pfm_ring_hdr *hdr = map_rings(fd);

	EXPECT_EQ(PFM_RING_VERSION, hdr->version);
	EXPECT_EQ(get_nprocs_conf(), hdr->nr_rings);
	EXPECT_EQ(SMALLEST_RING, hdr->ring_size);
	EXPECT_EQ(0, hdr->data_offset % PAGE);
	EXPECT_EQ(hdr->data_offset + hdr->nr_rings * hdr->ring_size, hdr->map_size);
	EXPECT_EQ(-EINVAL, try_mapping(fd, hdr->map_size + 1, PROT_READ | PROT_WRITE, MAP_SHARED));
}

/* The kernel would never see the tail of such a mapping move. */
TEST(private_writable_mapping_is_refused)
{
	const int fd = MUST(create_ring(0, &smallest));

	EXPECT_EQ(-EINVAL, try_mapping(fd, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE));
}

TEST(entries_say_who_where_and_when)
{
	const int fd = own_ring(ROOMY, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);
	__u64 time = now(CLOCK_MONOTONIC);

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	pmd.reg_smpl_pmds[0] = BIT(1);
	pmd.reg_smpl_eventid = 0x1122334455667788;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	pin_to_cpu(1);
	forbid_preemption(0);
	MUST(run_counted(fd, loop_nops, 1500, NULL));
	for (__u64 i = 1; i <= 151; i++) {
		const struct pfm_ring_entry *entry = ring_take(hdr, 1);

		ASSERT_NE(NULL, entry);
		ASSERT_EQ(ENTRY + 8, entry->size);
		ASSERT_EQ(0, entry->flags | entry->set | entry->ovfl_pmd | entry->nr_frames);
		ASSERT_EQ(getpid(), entry->pid);
		ASSERT_EQ(gettid(), entry->tid);
		ASSERT_EQ(1, entry->cpu);
		ASSERT_EQ(PERIOD, entry->period);
		ASSERT_EQ(pmd.reg_smpl_eventid, entry->eventid);
		ASSERT_EQ(1, entry->nr_values);
		ASSERT_LT(time, entry->time);
		EXPECT_ADDRESS(nops_address(i * PERIOD), entry->ip);
		EXPECT_COUNT(i * PERIOD, *PAYLOAD(entry));
		time = entry->time;
	}
	EXPECT_LT(time, now(CLOCK_MONOTONIC));
	EXPECT_SAMPLES(0, ring_drain(hdr, 1));
	EXPECT_EQ(0, hdr->rings[0].head);
}

TEST(random_periods_add_up)
{
	const int fd = own_ring(ROOMY, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);
	const struct pfm_ring_entry *entry;
	__u64 total = 0, extra = 0;

	pmd.reg_flags = PFM_REGFL_RANDOM;
	pmd.reg_random_mask = 0xff;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	run_periods(fd, 200);
	while ((entry = ring_take(hdr, 0))) {
		total += entry->period;
		extra |= entry->period - PERIOD;
	}
	MUST(pfm_read_pmds(fd, &pmd, 1));
	EXPECT_EQ(0xff, extra);
	EXPECT_COUNT(200 * PERIOD, total + pmd.reg_value - pmd.reg_last_reset_val);
}

TEST(padding_fills_the_end_of_each_lap)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 samples = 0, pads = 0;

	for (int i = 0; i < 5; i++) {
		run_periods(fd, 100);
		while ((entry = ring_take(hdr, 0))) {
			if (entry->flags & PFM_RING_ENTRY_PAD) {
				EXPECT_EQ(SMALLEST_RING % ENTRY, entry->size);
				EXPECT_EQ(++pads * SMALLEST_RING, hdr->rings[0].tail);
			} else {
				ASSERT_EQ(PERIOD, entry->period);
				samples++;
			}
		}
	}
	EXPECT_SAMPLES(500, samples);
	EXPECT_EQ(500 / CAPACITY, pads);
	EXPECT_EQ(0, hdr->rings[0].lost);
}

TEST(entries_that_divide_the_ring_fill_it_without_padding)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);

	pmd.reg_smpl_pmds[0] = BIT(0);
	MUST(pfm_write_pmds(fd, &pmd, 1));
	for (int lap = 1; lap <= 2; lap++) {
		run_periods(fd, 130);
		EXPECT_EQ(lap * SMALLEST_RING, hdr->rings[0].head);
		EXPECT_EQ(SMALLEST_RING / (ENTRY + 8), ring_drain(hdr, 0));
	}
}

TEST(full_ring_counts_its_losses_and_masks_nothing)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfarg_msg msg;

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	run_periods(fd, 200);
	EXPECT_EQ(CAPACITY, ring_drain(hdr, 0));
	EXPECT_SAMPLES(200 - CAPACITY, hdr->rings[0].lost);
	EXPECT_EQ(hdr->rings[0].lost, status_of(fd).lost_samples);
	EXPECT_COUNT(200 * PERIOD, read_pmd(fd, 0, 1));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	run_periods(fd, 10);
	EXPECT_SAMPLES(10, ring_drain(hdr, 0));
}

TEST(pollpri_lasts_while_a_ring_is_half_full)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);

	run_periods(fd, SMALLEST_RING / 2 / ENTRY);
	EXPECT_EQ(0, poll_events(fd));
	run_periods(fd, 1);
	EXPECT_EQ(POLLPRI, poll_events(fd));
	EXPECT_EQ(POLLPRI, poll_events(fd));
	ring_take(hdr, 0);
	EXPECT_EQ(0, poll_events(fd));
}

TEST(sharer_wakes_a_poll_on_the_owner_every_time)
{
	struct worker *worker = worker_create(1);
	struct pollfd owner = { .fd = MUST(create_ring(0, &smallest)), .events = POLLPRI };
	struct pfm_ring_hdr *hdr = map_rings(owner.fd);

	monitor(sharing_context(owner.fd), worker->pid);
	for (int i = 0; i < 3; i++) {
		worker_release(worker, 100 * PERIOD / 4);
		ASSERT_EQ(1, poll(&owner, 1, -1));
		EXPECT_EQ(POLLPRI, owner.revents);
		worker_wait(worker);
		EXPECT_SAMPLES(100, ring_drain(hdr, 1));
	}
}

TEST(contexts_share_the_ring_of_each_cpu)
{
	const int owner = ring_context(0, ROOMY, 0, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(owner);
	struct worker *workers[4];
	__u64 samples[4] = {};

	for (int i = 0; i < 4; i++) {
		workers[i] = worker_create(i % 2);
		monitor(i ? sharing_context(owner) : owner, workers[i]->pid);
	}
	for (int i = 0; i < 4; i++)
		worker_release(workers[i], (100 + i) * PERIOD / 4);
	for (int i = 0; i < 4; i++)
		worker_wait(workers[i]);
	for (int cpu = 0; cpu < 2; cpu++) {
		const struct pfm_ring_entry *entry;

		while ((entry = ring_take(hdr, cpu))) {
			for (int i = cpu; i < 4; i += 2)
				samples[i] += entry->tid == workers[i]->pid;
		}
	}
	for (int i = 0; i < 4; i++)
		EXPECT_SAMPLES(100 + i, samples[i]);
}

TEST(rings_outlive_their_owner)
{
	const int owner = MUST(create_ring(0, &smallest));
	const int fd = sharing_context(owner);

	close(owner);
	pin_to_cpu(0);
	MUST(load_self(fd));
	run_periods(fd, 100);
	EXPECT_SAMPLES(100, ring_drain(map_rings(fd), 0));
}

TEST(reader_keeps_up_with_a_running_writer)
{
	struct worker *worker = worker_create(1);
	const int fd = ring_context(0, SMALLEST_RING, 0, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	__u64 samples = 0, rounds;

	pin_to_cpu(0);
	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	while (samples < 4 * CAPACITY)
		samples += ring_drain(hdr, 1);
	rounds = worker_halt(worker);
	samples += ring_drain(hdr, 1);
	EXPECT_SAMPLES(JOB_INSTRUCTIONS(rounds) / PERIOD, samples + hdr->rings[1].lost);
}

TEST(nonsense_in_tail_only_loses_samples)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	struct pfm_ring_control *ring = &hdr->rings[0];
	const __u64 tails[] = { BIT(63), BIT(32), -2ULL * SMALLEST_RING, 8 };

	for (size_t i = 0; i < ARRAY_SIZE(tails); i++) {
		ring->tail = tails[i];
		run_periods(fd, 5);
		EXPECT_EQ(0, ring->head);
		EXPECT_SAMPLES(5 * (i + 1), ring->lost);
	}
	ring->tail = 0;
	run_periods(fd, 5);
	EXPECT_SAMPLES(5, ring_drain(hdr, 0));
}

TEST(kernel_does_not_read_back_the_header)
{
	const int fd = own_ring(SMALLEST_RING, 0);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_hdr intact = *hdr;

	memset(hdr, 0x7f, sizeof(*hdr));
	hdr->rings[0].head = BIT(40) + 3;
	run_periods(fd, 5);
	*hdr = intact;
	EXPECT_SAMPLES(5, ring_drain(hdr, 0));
}

static __u64 return_addresses[DEPTH];

static __attribute__((noipa)) void descend(int fd, int depth)
{
	/* Asking for the frame's address forces a frame pointer. */
	return_addresses[depth] = ((uintptr_t *)__builtin_frame_address(0))[1];
	if (depth) {
		descend(fd, depth - 1);
	} else {
		MUST(pfm_start(fd, NULL));
		for (int i = 0; i < 2 * PERIOD; i++)
			asm volatile("");
		MUST(pfm_stop(fd));
	}
	asm volatile("");
}

static const struct pfm_ring_entry *sample_deep_down(__u32 max_frames)
{
	const int fd = own_ring(ROOMY, max_frames);
	struct pfarg_pmd pmd = periodic_pmd(0, 0, PERIOD);
	const struct pfm_ring_entry *entry;

	pmd.reg_smpl_pmds[0] = BIT(0);
	MUST(pfm_write_pmds(fd, &pmd, 1));
	descend(fd, DEPTH - 1);
	entry = ring_take(map_rings(fd), 0);
	if (!entry)
		fail("no sample");
	return entry;
}

TEST(call_chain_follows_the_values_innermost_first)
{
	const struct pfm_ring_entry *entry = sample_deep_down(PFM_RING_MAX_FRAMES);
	const __u64 *frames = PAYLOAD(entry) + 1;

	ASSERT_LE(DEPTH + 1, entry->nr_frames);
	EXPECT_EQ(ENTRY + 8 + 8 * entry->nr_frames, entry->size);
	EXPECT_EQ(0, entry->flags);
	EXPECT_EQ(entry->ip, frames[0]);
	for (int i = 0; i < DEPTH; i++)
		EXPECT_EQ(return_addresses[i], frames[i + 1]);
}

TEST(cut_call_chain_says_so)
{
	const struct pfm_ring_entry *entry = sample_deep_down(3);

	ASSERT_EQ(3, entry->nr_frames);
	EXPECT_EQ(PFM_RING_ENTRY_CUT, entry->flags);
	EXPECT_EQ(return_addresses[1], PAYLOAD(entry)[3]);
}

TEST(blocking_at_three_quarters_loses_nothing)
{
	const __u64 batch = SMALLEST_RING * 3 / 4 / ENTRY + 1;
	struct worker *worker = worker_create(1);
	const int fd = ring_context(PFM_FL_NOTIFY_BLOCK, SMALLEST_RING, 0, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);

	MUST(arm_pmd(fd, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	monitor(fd, worker->pid);
	worker_release(worker, (4 * batch + 7) * PERIOD / 4);
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(PFM_MSG_OVFL, await_message(fd).msg_type);
		worker_await_sleep(worker);
		EXPECT_EQ(batch, ring_drain(hdr, 1));
		ASSERT_EQ(0, pfm_restart(fd));
	}
	worker_wait(worker);
	/* Each restart drops the skid. */
	EXPECT_NEAR(7, ring_drain(hdr, 1), 4 * MAX_SKID / PERIOD);
	EXPECT_EQ(0, hdr->rings[1].lost);
}

TEST_HARNESS_MAIN
