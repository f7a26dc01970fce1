// SPDX-License-Identifier: GPL-2.0
/* Nothing that comes back holds a kernel address that was not asked for, or a stale byte. */
#include <sys/ioctl.h>

#include "lib/accounts.h"
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define ROOMY (64 * PAGE)
#define POISON 0xa5
/* Prime to the loop's length, so that overflows fall on each instruction, the call included. */
#define PERIOD 49
#define CALLS (4 * PERIOD)
#define ALL_ZERO(field) is_zero(&(field), sizeof(field))

static void make_calls(int fd, __u64 calls)
{
	struct step step = { .number = SYS_getppid, .spin = 1 };

	MUST(run_counted(fd, loop_syscall, calls, &step));
}

/* Skid can carry an overflow out of it, but must not make it the kernel's. */
static bool is_in_the_loop(__u64 ip)
{
	const __s64 offset = ip - (uintptr_t)loop_syscall;

	return pmu_is_exact() ? offset >= 0 && offset < NOPS_BYTES : llabs(offset) < ADDRESS_SLACK;
}

static void lose_kernel_access(void)
{
	change_setting(PARANOID, "2");
	become_ordinary_user();
	pin_to_cpu(0);
}

TEST(message_for_an_overflow_on_a_system_call)
{
	const __u64 to_call = RUN_INSTRUCTIONS_BEFORE_LOOP + STEP_LENGTH_TO_CALL;
	struct pfarg_msg msg;
	int fd;

	lose_kernel_access();
	fd = notifying_context(0, to_call);
	MUST(load_self(fd));
	make_calls(fd, 100);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_TRUE(is_in_the_loop(msg.msg_ovfl_ip));
}

TEST(default_samples_across_system_calls)
{
	const struct pfm_dfl_smpl_hdr *hdr;
	int fd;

	lose_kernel_access();
	fd = default_context(0, PAGE, PERIOD);
	hdr = map_default(fd, PAGE);
	MUST(load_self(fd));
	make_calls(fd, CALLS);
	EXPECT_SAMPLES(CALLS * (STEP_LENGTH + SHORT_LENGTH) / PERIOD, hdr->hdr_count);
	for (__u64 i = 0; i < hdr->hdr_count; i++)
		EXPECT_TRUE(is_in_the_loop(default_entry(hdr, i, 0)->ip));
}

static int kernel_frames(const struct pfm_ring_entry *entry)
{
	int count = 0;

	for (int i = 0; i < entry->nr_frames; i++)
		count += is_kernel_address(PAYLOAD(entry)[i]);
	return count;
}

TEST(ring_samples_and_chains_across_system_calls)
{
	const struct pfm_ring_entry *entry;
	struct pfm_ring_hdr *hdr;
	__u64 samples = 0;
	int fd;

	lose_kernel_access();
	fd = ring_context(0, ROOMY, 16, PERIOD);
	hdr = map_rings(fd);
	MUST(load_self(fd));
	make_calls(fd, CALLS);
	for (; (entry = ring_take(hdr, 0)); samples++) {
		EXPECT_TRUE(is_in_the_loop(entry->ip));
		EXPECT_EQ(entry->ip, PAYLOAD(entry)[0]);
		EXPECT_EQ(0, kernel_frames(entry));
	}
	EXPECT_SAMPLES(CALLS * (STEP_LENGTH + SHORT_LENGTH) / PERIOD, samples);
}

TEST(only_the_pmd_that_counts_the_kernel_sees_it)
{
	const int fd = ring_context(0, ROOMY, 32, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	int samples[2] = {};

	count_on(fd, 0, 1, INSTRUCTIONS, KERNEL);
	MUST(arm_pmd(fd, 0, 1, 200003, 0));
	pin_to_cpu(0);
	MUST(load_self(fd));
	while (!samples[0] || samples[1] < 10) {
		make_calls(fd, CALLS);
		while ((entry = ring_take(hdr, 0))) {
			int in_kernel;

			if (entry->flags & PFM_RING_ENTRY_PAD)
				continue;
			in_kernel = kernel_frames(entry);
			ASSERT_EQ(entry->ip, PAYLOAD(entry)[0]);
			for (int i = 0; i < entry->nr_frames; i++)
				ASSERT_EQ(i < in_kernel, is_kernel_address(PAYLOAD(entry)[i]));
			if (entry->ovfl_pmd == 0)
				ASSERT_EQ(0, in_kernel);
			samples[entry->ovfl_pmd] += entry->ovfl_pmd == 0 || in_kernel > 1;
		}
	}
}

TEST(messages_have_no_stray_bytes)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(0, 1000);
	const struct pfarg_msg end = { .msg_type = PFM_MSG_END };
	struct pfarg_msg msg;

	monitor(fd, worker->pid);
	/* Every slot of the queue has been used by the time of the end. */
	for (int i = 0; i < 20; i++) {
		worker_run(worker, 300);
		memset(&msg, POISON, sizeof(msg));
		ASSERT_EQ(0, take_message(fd, &msg));
		EXPECT_EQ(1, msg.msg_ovfl_pmds[0]);
		EXPECT_TRUE(is_zero(msg.msg_ovfl_pmds + 1, sizeof(msg.msg_ovfl_pmds) - 8));
		MUST(pfm_restart(fd));
	}
	worker_exit(worker);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(0, memcmp(&end, &msg, sizeof(msg)));
}

TEST(status_has_no_stray_bytes)
{
	const int fd = counting_context(0);
	struct pfm_status status;
	size_t length;

	/* A long reason, then a shorter one. */
	ASSERT_EQ(-EINVAL, create_set(fd, 1, PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH, 1));
	ASSERT_EQ(-EINVAL, delete_set(fd, 5));
	memset(&status, POISON, sizeof(status));
	ASSERT_EQ(0, ioctl(fd, PFM_IOC_STATUS, &status));
	length = strnlen(status.refusal, PFM_REFUSAL_LEN - 1);
	EXPECT_TRUE(is_zero(status.refusal + length, PFM_REFUSAL_LEN - length));
	EXPECT_EQ(0, status.reserved1);
	EXPECT_TRUE(ALL_ZERO(status.reserved2));
}

static void check_set_info(struct __test_metadata *_metadata, __u32 flags, size_t filled)
{
	const int fd = counting_context(flags);
	const struct pfarg_setinfo clean = set_info(fd, 0);
	struct pfarg_setinfo dirty = {};

	memset(&dirty, POISON, filled);
	dirty.set_id = 0;
	dirty.set_reserved1 = 0;
	ASSERT_EQ(0, pfm_getinfo_evtsets(fd, &dirty, 1));
	EXPECT_EQ(0, memcmp(&clean, &dirty, sizeof(clean)));
	EXPECT_EQ(0, clean.set_reserved1);
	EXPECT_TRUE(ALL_ZERO(clean.set_reserved2));
	EXPECT_TRUE(ALL_ZERO(clean.set_ovfl_pmds));
}

TEST(set_info_has_no_stray_bytes)
{
	check_set_info(_metadata, 0, offsetof(struct pfarg_setinfo, set_enabled_duration));
	check_set_info(_metadata, PFM_FL_ROTATE, offsetof(struct pfarg_setinfo, set_reserved2));
}

TEST(failed_read_returns_the_callers_own_bytes)
{
	struct pfarg_pmd pmds[20], before[20];

	memset(pmds, POISON, sizeof(pmds));
	memcpy(before, pmds, sizeof(pmds));
	EXPECT_EQ(-EINVAL, pfm_read_pmds(counting_context(0), pmds, ARRAY_SIZE(pmds)));
	EXPECT_EQ(0, memcmp(before, pmds, sizeof(pmds)));
}

static void dirty_free_pages(void)
{
	const size_t size = 4 * ROOMY;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memset(pages, POISON, size);
	munmap(pages, size);
}

TEST(default_buffer_starts_zeroed_to_the_end_of_its_page)
{
	const struct pfm_dfl_smpl_hdr *hdr;

	dirty_free_pages();
	hdr = map_default(MUST(create_default(0, ROOMY - 100)), ROOMY);
	EXPECT_TRUE(ALL_ZERO(hdr->hdr_reserved));
	EXPECT_TRUE(is_zero(hdr + 1, ROOMY - sizeof(*hdr)));
}

TEST(rings_start_zeroed)
{
	const struct pfm_ring_hdr *hdr;

	dirty_free_pages();
	hdr = map_rings(ring_context(0, SMALLEST_RING, 0, PERIOD));
	EXPECT_TRUE(ALL_ZERO(hdr->reserved));
	EXPECT_TRUE(is_zero(hdr->rings, hdr->map_size - sizeof(*hdr)));
}

TEST_HARNESS_MAIN
