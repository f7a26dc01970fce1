// SPDX-License-Identifier: GPL-2.0
/* Copies of the user's registers and stack in the "ring" format. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define RING (256 * PAGE)
#define PERIOD 100000ULL
#define RED_ZONE 128
#define MARK 0x1122334455667700ULL
#define FLOOD_PERIOD 10
#define FLOOD_ROUNDS 500
#define FILLER 0x5a
#define PART (PFM_RING_MAX_STACK / 4)

/* DWARF's numbers */
enum {
	RDX = 1,
	RBX = 3,
	RSP = 7,
	R12 = 12,
	R15 = 15,
	RIP = 16
};

static int stack_context(__u32 flags, __u64 ring_size, __u32 max_stack, enum level level)
{
	const struct pfm_ring_arg arg = { .ring_size = ring_size, .max_stack = max_stack };
	const int fd = MUST(create_ring(flags, &arg));

	count_on(fd, 0, 0, INSTRUCTIONS, level);
	MUST(arm_pmd(fd, 0, 0, PERIOD, 0));
	return fd;
}

/* Rounds of two instructions, with marks in the registers.  A null @sp keeps the stack. */
static __u64 spin_rounds_on(const __u64 *sp, __u64 rounds)
{
	__u64 used;

	__asm__ volatile("mov %%rsp, %%r13; mov %%rsp, %[used]\n"
			 "test %[sp], %[sp]; jz 1f; mov (%[sp]), %[used]\n"
			 "1: mov %[used], %%rsp; movabs %[mark], %%r12\n"
			 "lea 1(%%r12), %%rdx; lea 3(%%r12), %%rbx; lea 15(%%r12), %%r15\n"
			 "2: dec %[rounds]; jnz 2b; mov %%r13, %%rsp"
			 : [rounds] "+r"(rounds), [used] "=&r"(used)
			 : [sp] "r"(sp), [mark] "i"(MARK)
			 : "rdx", "rbx", "r12", "r13", "r15", "cc", "memory");
	return used;
}

/* So many periods and a half. */
static __u64 spin_on(const __u64 *sp, __u64 periods)
{
	return spin_rounds_on(sp, periods * PERIOD / 2 + PERIOD / 4);
}

static const struct pfm_ring_stack *stack_of(const struct pfm_ring_entry *entry)
{
	if (!entry)
		fail("there is no sample");
	if (!(entry->flags & PFM_RING_ENTRY_STACK))
		return NULL;
	return (const void *)(PAYLOAD(entry) + entry->nr_values + entry->nr_frames);
}

static const struct pfm_stack_piece *piece_of(const struct pfm_ring_stack *stack, __u32 index)
{
	const struct pfm_stack_piece *piece = (const void *)(stack + 1);

	while (index--)
		piece = (const void *)(piece + 1) + piece->size;
	return piece;
}

/* NULL if that word was not copied. */
static const __u64 *copy_of(const struct pfm_ring_stack *stack, const void *word)
{
	for (__u32 i = 0; i < stack->nr_pieces; i++) {
		const struct pfm_stack_piece *piece = piece_of(stack, i);

		if ((uintptr_t)word - piece->address < piece->size)
			return (const void *)(piece + 1) + ((uintptr_t)word - piece->address);
	}
	return NULL;
}

struct taken {
	const struct pfm_ring_entry *entry;
	const struct pfm_ring_stack *stack;
	__u64 sp;
};

static struct taken sample_self(__u32 flags, const __u64 *sp)
{
	const int fd = stack_context(flags, RING, PFM_RING_MAX_STACK, USER);
	struct taken taken;

	monitor(fd, gettid());
	taken.sp = spin_on(sp, 1);
	MUST(pfm_stop(fd));
	taken.entry = next_sample(map_rings(fd));
	taken.stack = stack_of(taken.entry);
	if (taken.stack && (void *)piece_of(taken.stack, taken.stack->nr_pieces) !=
				   (void *)taken.entry + taken.entry->size)
		fail("the pieces do not fill the entry");
	MUST(pfm_unload_context(fd));
	return taken;
}

TEST(size_is_limited_and_aligned)
{
	struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_stack = PFM_RING_MAX_STACK };

	EXPECT_LE(0, create_ring(0, &arg));
	arg.max_stack += 8;
	EXPECT_EQ(-EINVAL, create_ring(0, &arg));
	arg.max_stack = 4;
	EXPECT_EQ(-EINVAL, create_ring(0, &arg));
}

FIXTURE(copy)
{
	int unused;
};

FIXTURE_VARIANT(copy)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(copy, gated) {};
FIXTURE_VARIANT_ADD(copy, inheriting) { PFM_FL_INHERIT };
/* clang-format on */

FIXTURE_SETUP(copy)
{
}

FIXTURE_TEARDOWN(copy)
{
}

TEST_F(copy, has_the_registers_and_ends_with_the_stack)
{
	const __u64 local = MARK;
	const struct taken taken = sample_self(variant->flags, NULL);
	const struct pfm_ring_stack *stack = taken.stack;
	const struct pfm_stack_piece *last;

	ASSERT_NE(NULL, stack);
	EXPECT_EQ(MARK + 1, stack->regs[RDX]);
	EXPECT_EQ(MARK + 3, stack->regs[RBX]);
	EXPECT_EQ(MARK, stack->regs[R12]);
	EXPECT_EQ(MARK + 15, stack->regs[R15]);
	EXPECT_EQ(taken.sp, stack->regs[RSP]);
	EXPECT_EQ(taken.entry->ip, stack->regs[RIP]);
	EXPECT_EQ(0, stack->flags);

	/* The arguments and the environment begin there. */
	EXPECT_GT((uintptr_t)environ, stack->end);
	EXPECT_LT((uintptr_t)environ - PAGE, stack->end);
	last = piece_of(stack, stack->nr_pieces - 1);
	EXPECT_EQ(taken.sp - RED_ZONE, piece_of(stack, 0)->address);
	EXPECT_EQ(stack->end, last->address + last->size);
	ASSERT_NE(NULL, copy_of(stack, &local));
	EXPECT_EQ(MARK, *copy_of(stack, &local));
}

static void *sample_thread(void *taken)
{
	*(struct taken *)taken = sample_self(0, NULL);
	return NULL;
}

TEST(a_threads_copy_ends_at_its_control_block)
{
	struct taken taken;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, sample_thread, &taken));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_NE(NULL, taken.stack);
	EXPECT_EQ((uintptr_t)thread, taken.stack->end);
	ASSERT_EQ(1, taken.stack->nr_pieces);
	EXPECT_EQ(taken.stack->end - taken.sp + RED_ZONE, piece_of(taken.stack, 0)->size);
}

static struct taken sample_below_an_array(__u32 flags)
{
	char array[4 * PFM_RING_MAX_STACK];

	explicit_bzero(array, sizeof(array));
	return sample_self(flags, NULL);
}

TEST_F(copy, has_both_ends_of_a_long_stack)
{
	const struct taken taken = sample_below_an_array(variant->flags);
	const struct pfm_stack_piece *last;

	ASSERT_NE(NULL, taken.stack);
	EXPECT_EQ(taken.sp - RED_ZONE, piece_of(taken.stack, 0)->address);
	EXPECT_EQ(PART, piece_of(taken.stack, 0)->size);
	last = piece_of(taken.stack, taken.stack->nr_pieces - 1);
	EXPECT_EQ(taken.stack->end - PART, piece_of(taken.stack, 1)->address);
	EXPECT_EQ(taken.stack->end, last->address + last->size);
}

static void *sample_long_thread(void *taken)
{
	*(struct taken *)taken = sample_below_an_array(0);
	return NULL;
}

/* To the kernel, the array might as well be thread-local data. */
TEST(a_threads_long_stack_has_more_of_the_near_end)
{
	struct taken taken;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, sample_long_thread, &taken));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_NE(NULL, taken.stack);
	EXPECT_EQ(3 * PART, piece_of(taken.stack, 0)->size);
	EXPECT_EQ(taken.stack->end - PART, piece_of(taken.stack, 1)->address);
}

TEST_F(copy, skips_absent_pages_and_brings_none_in)
{
	char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);
	const __u64 sp = (uintptr_t)pages + RED_ZONE;
	unsigned char present[4];
	struct taken taken;

	memset(pages, 1, PAGE);
	memset(pages + 2 * PAGE, 2, 2 * PAGE);
	ASSERT_EQ(0, mprotect(pages + 3 * PAGE, PAGE, PROT_NONE));
	taken = sample_self(variant->flags, &sp);
	ASSERT_NE(NULL, taken.stack);
	for (int i = 0; i < 2; i++) {
		const struct pfm_stack_piece *piece = piece_of(taken.stack, i);

		ASSERT_EQ((uintptr_t)pages + 2 * i * PAGE, piece->address);
		ASSERT_EQ(PAGE, piece->size);
		EXPECT_EQ(0, memcmp(piece + 1, pages + 2 * i * PAGE, PAGE));
	}
	ASSERT_EQ(0, mincore(pages, 4 * PAGE, present));
	EXPECT_EQ(0, present[1] & 1);
}

static const __u64 bad[] = {
	0, 7, BIT(47) - 3, BIT(47), BIT(63), 0xffffffff81000000, 0xffff888000100000, -1ULL,
};

TEST_F(copy, survives_any_stack_pointer)
{
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		const struct taken taken = sample_self(variant->flags, &bad[i]);

		ASSERT_NE(NULL, taken.stack);
		EXPECT_EQ(bad[i], taken.stack->regs[RSP]);
		/* Only the far end, of the real stack. */
		for (__u32 piece = 0; piece < taken.stack->nr_pieces; piece++)
			EXPECT_GE(PART, taken.stack->end - piece_of(taken.stack, piece)->address);
	}
}

struct flood {
	int fd;
	struct pfm_ring_hdr *rings;
	__u64 samples;
	/* Of those at the stack pointer in question, by whether anything was copied from there. */
	__u64 with_near_end, without;
};

static struct flood begin_flood(__u32 flags)
{
	const int fd = stack_context(flags, RING, PAGE, USER);

	pin_to_cpu(0);
	MUST(arm_pmd(fd, 0, 0, FLOOD_PERIOD, 0));
	MUST(load_self(fd));
	return (struct flood){ .fd = fd, .rings = map_rings(fd) };
}

/* Besides the far end of the real stack, a piece may hold only FILLER, or a new page's zeros. */
static bool has_near_end(const struct pfm_ring_entry *entry)
{
	const struct pfm_ring_stack *stack = stack_of(entry);
	bool found = false;

	if ((void *)piece_of(stack, stack->nr_pieces) != (void *)entry + entry->size)
		fail("the pieces do not fill the entry");
	for (__u32 i = 0; i < stack->nr_pieces; i++) {
		const struct pfm_stack_piece *piece = piece_of(stack, i);
		const char *bytes = (const void *)(piece + 1);

		if (stack->end - piece->address <= PAGE)
			continue;
		found = true;
		for (__u64 at = 0; at < piece->size; at++)
			if (bytes[at] && bytes[at] != FILLER)
				fail("a copy of %#llx has a stray byte", piece->address + at);
	}
	return found;
}

static void flood_on(struct flood *flood, __u64 sp)
{
	const struct pfm_ring_entry *entry;

	MUST(pfm_start(flood->fd, NULL));
	spin_rounds_on(&sp, FLOOD_ROUNDS);
	MUST(pfm_stop(flood->fd));
	while ((entry = next_sample(flood->rings))) {
		flood->samples++;
		if (!stack_of(entry) || stack_of(entry)->regs[RSP] != sp)
			continue;
		if (has_near_end(entry))
			flood->with_near_end++;
		else
			flood->without++;
	}
	if (flood->samples != status_of(flood->fd).overflows)
		fail("%llu samples of %llu overflows", flood->samples,
		     status_of(flood->fd).overflows);
}

TEST_F(copy, survives_a_flood_on_any_stack_pointer)
{
	struct flood flood = begin_flood(variant->flags);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		flood.without = 0;
		flood_on(&flood, bad[i]);
		if (pmu_is_exact())
			EXPECT_LE(SHORT_LENGTH * FLOOD_ROUNDS / FLOOD_PERIOD, flood.without);
	}
	EXPECT_EQ(0, flood.with_near_end);
	EXPECT_LT(0, flood.samples);
}

static atomic_bool unmapping;

/* A mapping takes the old one's place, since others could move into a hole. */
static void *map_and_unmap(void *page)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

	pin_to_cpu(1);
	while (unmapping) {
		MUST(or_errno((long)mmap(page, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0)));
		memset(page, FILLER, PAGE);
		loop_nops(100, NULL);
		MUST(or_errno((long)mmap(page, PAGE, PROT_NONE, flags, -1, 0)));
		loop_nops(100, NULL);
	}
	return NULL;
}

TEST_F(copy, survives_a_flood_on_a_stack_that_comes_and_goes)
{
	char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct flood flood;
	pthread_t thread;

	unmapping = true;
	ASSERT_EQ(0, pthread_create(&thread, NULL, map_and_unmap, pages + PAGE));
	flood = begin_flood(variant->flags);
	for (struct rounds rounds = plan_rounds(4); next_round(&rounds);) {
		flood_on(&flood, (uintptr_t)pages + PAGE + PAGE / 2);
		if (flood.with_near_end && flood.without)
			rounds.met++;
	}
	unmapping = false;
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

TEST_F(copy, gives_way_to_samples_in_a_full_ring)
{
	const int fd = stack_context(variant->flags, 8 * PAGE, PAGE, USER);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	int whole = 0, crowded = 0;

	pin_to_cpu(0);
	monitor(fd, gettid());
	spin_on(NULL, 60);
	ASSERT_EQ(0, pfm_stop(fd));
	while ((entry = next_sample(hdr))) {
		whole += entry->flags == PFM_RING_ENTRY_STACK;
		crowded += entry->flags == PFM_RING_ENTRY_CROWDED;
	}
	EXPECT_LT(0, whole);
	EXPECT_LT(0, crowded);
	EXPECT_SAMPLES(60, whole + crowded);
	EXPECT_EQ(0, status_of(fd).lost_samples);
}

TEST_F(copy, in_the_kernel_has_the_users_registers)
{
	const int fd = stack_context(variant->flags, RING, PAGE, KERNEL);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	int stacks = 0;

	monitor(fd, gettid());
	for (int i = 0; i < 10000; i++)
		getppid();
	ASSERT_EQ(0, pfm_stop(fd));
	while ((entry = next_sample(hdr))) {
		if (!stack_of(entry))
			continue;
		stacks++;
		EXPECT_FALSE(is_kernel_address(stack_of(entry)->regs[RIP]));
		EXPECT_GT(PAGE, (uintptr_t)&entry - stack_of(entry)->regs[RSP]);
	}
	EXPECT_LT(0, stacks);
}

TEST_F(copy, in_the_kernel_has_the_registers_that_calls_preserve)
{
	const int fd = stack_context(variant->flags, RING, 64, KERNEL);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 after_call;
	int stacks = 0;

	monitor(fd, gettid());
	__asm__ volatile("lea 2f(%%rip), %[after]; movabs %[mark], %%r15; mov $10000, %%ebx\n"
			 "1: mov %%rbx, %%r12; mov %%rbx, %%rdx; mov %[call], %%eax; syscall\n"
			 "2: dec %%rbx; jnz 1b"
			 : [after] "=&r"(after_call)
			 : [mark] "i"(MARK), [call] "i"(SYS_getppid)
			 : "rax", "rbx", "rcx", "rdx", "r11", "r12", "r15", "cc", "memory");
	ASSERT_EQ(0, pfm_stop(fd));
	while ((entry = next_sample(hdr))) {
		const struct pfm_ring_stack *stack = stack_of(entry);

		if (!stack || stack->regs[RIP] != after_call)
			continue;
		stacks++;
		EXPECT_EQ(stack->regs[RDX], stack->regs[RBX]);
		EXPECT_EQ(stack->regs[RDX], stack->regs[R12]);
		EXPECT_EQ(MARK, stack->regs[R15]);
	}
	EXPECT_LT(0, stacks);
}

/* As a set-uid program is with fs.suid_dumpable at 1. */
TEST_F(copy, of_a_dumpable_thread_takes_the_creators_ids)
{
	const struct pfm_ring_entry *entry;
	int fd;

	become_user_with(CAP_SETUID);
	fd = stack_context(variant->flags, 8 * PAGE, 64, USER);
	monitor(fd, gettid());
	ASSERT_EQ(0, setresuid(-1, OTHER_ACCOUNT, -1));
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 1));
	spin_on(NULL, 2);
	ASSERT_EQ(0, pfm_stop(fd));
	entry = next_sample(map_rings(fd));
	ASSERT_NE(NULL, entry);
	EXPECT_EQ(0, entry->flags);
}

TEST_F(copy, of_a_process_that_hides_takes_cap_sys_ptrace)
{
	change_setting(SYSCTL "perf_event_paranoid", "2");
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	EXPECT_NE(NULL, sample_self(variant->flags, NULL).stack);
	become_ordinary_user();
	EXPECT_NE(NULL, sample_self(variant->flags, NULL).stack);
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	EXPECT_EQ(0, sample_self(variant->flags, NULL).entry->flags);
}

TEST_F(copy, of_a_stranger_takes_more_than_cap_perfmon)
{
	const struct worker *stranger = worker_create(ANY_CPU);

	become_user_with(CAP_PERFMON);
	EXPECT_EQ(-EPERM, load_on(stack_context(variant->flags, RING, PAGE, USER), stranger->pid));
	EXPECT_EQ(0, load_on(stack_context(variant->flags, RING, 0, USER), stranger->pid));
}

TEST(a_cpu_takes_cap_sys_ptrace)
{
	change_setting(SYSCTL "perf_event_paranoid", "-1");
	EXPECT_EQ(0, load_on(stack_context(PFM_FL_SYSTEM_WIDE, RING, PAGE, USER), 0));
	become_user_with(CAP_PERFMON);
	EXPECT_EQ(-EPERM, load_on(stack_context(PFM_FL_SYSTEM_WIDE, RING, PAGE, USER), 0));
	EXPECT_EQ(0, load_on(stack_context(PFM_FL_SYSTEM_WIDE, RING, 0, USER), 0));
}

/* Until the kernel drops the events, the old program's registers meet the new one's memory. */
TEST(a_set_uid_program_shows_no_stack)
{
	const struct pfm_ring_arg arg = { .ring_size = 4 * RING, .max_stack = 64 };
	const int fd = MUST(create_ring(0, &arg));
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	int input, bare_at_the_end = 0;
	pid_t cat;

	change_setting(PARANOID, "1");
	cat = spawn_cat(true, &input);
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, 2000, 0));
	monitor(fd, cat);
	exec_cat(input);
	close(input);
	ASSERT_EQ(0, wait_for(cat));
	EXPECT_EQ(1, status_of(fd).privileged_execs);
	while ((entry = next_sample(hdr)))
		bare_at_the_end = entry->flags ? 0 : bare_at_the_end + 1;
	EXPECT_LT(5, bare_at_the_end);
}

TEST_HARNESS_MAIN
