// SPDX-License-Identifier: GPL-2.0
/*
 * Threads make seeded random calls on shared descriptors, under a stream of overflows, while
 * their targets exit and exec.  No model can follow that, so the kernel's own checks are the main
 * judge: run this with KASAN and lockdep.  The test checks that every errno is a documented one,
 * and that all is given back.
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "lib/following.h"
#include "lib/race_fixture.h"

#define THREADS 3
#define SLOTS 4
#define FIRST_SLOT 100
#define BUFFER_SIZE 4096

static atomic_int targets[THREADS];
static atomic_ulong signals_seen, loads_made, restarts_made;

/* Another thread may at any time have unloaded the context, or put another in its place. */
static int documented(int result, const char *call)
{
	switch (-result) {
	case EINVAL:
	case EBUSY:
	case ESRCH:
	case EPERM:
		return result;
	default:
		if (result < 0)
			fail("%s: %s", call, strerror(-result));
		return result;
	}
}

#define TRY(call) documented(call, #call)

static void on_overflow(int signo, siginfo_t *info, void *ucontext)
{
	const int saved = errno;

	signals_seen++;
	restarts_made += !pfm_restart(info->si_fd);
	errno = saved;
}

static int create_any(__u64 *seed, int other)
{
	static const __u32 kinds[] = {
		0,
		PFM_FL_USER_READ,
		PFM_FL_OVFL_NO_MSG,
		PFM_FL_SYSTEM_WIDE,
		PFM_FL_NOTIFY_BLOCK,
		PFM_FL_INHERIT,
		PFM_FL_INHERIT | PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS,
		PFM_FL_REARM | PFM_FL_USER_READ | PFM_FL_TOTALS,
	};
	const struct pfarg_ctx ctx = { kinds[random_below(seed, ARRAY_SIZE(kinds))] |
				       PFM_FL_OVFL_INDEX };
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = 512 };
	const struct pfm_ring_arg ring = { .ring_size = 8192, .max_frames = 8 };
	const struct pfm_ring_arg shared = { .flags = PFM_RING_FL_SHARE, .share_fd = other };

	switch (random_below(seed, 6)) {
	case 0:
		return pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));
	case 1:
		return pfm_create_context(&ctx, PFM_RING_NAME, &ring, sizeof(ring));
	case 2:
		return pfm_create_context(&ctx, PFM_RING_NAME, &shared, sizeof(shared));
	default:
		return pfm_create_context(&ctx, NULL, NULL, 0);
	}
}

static void program(__u64 *seed, int fd, int set)
{
	const int reg = !random_below(seed, 4);
	const enum level level = reg ? USER_AND_KERNEL : USER;
	/* The debug kernel's own overflow handling takes many thousands of instructions. */
	const __u64 period = (level == USER ? 2000 : 1000000) + random_below(seed, 5000);
	const struct pfarg_pmd pmd = {
		.reg_num = reg,
		.reg_set = set,
		.reg_flags = PFM_REGFL_OVFL_NOTIFY | (random_below(seed, 2) ? PFM_REGFL_RANDOM : 0),
		.reg_value = -period,
		.reg_long_reset = -period,
		.reg_short_reset = -period,
		.reg_ovfl_switch_cnt = random_below(seed, 3),
		.reg_reset_pmds = { random_below(seed, 2) * BIT(1) },
		.reg_smpl_pmds = { random_below(seed, 2) * BIT(1) },
		.reg_random_mask = 0xff,
	};

	TRY(write_pmc(fd, set, reg,
		      selector(random_below(seed, 2) ? INSTRUCTIONS : CYCLES, level)));
	TRY(pfm_write_pmds(fd, &pmd, 1));
}

/* In a context that follows threads, it samples. */
static void add_software_event(__u64 *seed, int fd)
{
	const __u64 code = random_below(seed, PFM_SW_MAJOR_FAULTS + 1);
	const __u64 period = code <= PFM_SW_TASK_CLOCK ? 20 * MILLISECOND : 3;
	const bool follows = status_of(fd).ctx_flags & PFM_FL_INHERIT;

	if (!TRY(write_event(fd, software_event(0, PMD_SOFT, code))))
		TRY(arm_pmd(fd, 0, PMD_SOFT, period, follows ? 0 : PFM_REGFL_OVFL_NOTIFY));
}

static void define_set(__u64 *seed, int fd)
{
	const struct pfarg_setdesc set = {
		.set_id = random_below(seed, 2),
		.set_flags = random_below(seed, 3),
		.set_timeout = 2000000,
	};

	if (!TRY(pfm_create_evtsets(fd, &set, 1)))
		program(seed, fd, set.set_id);
}

/* The old context gets its last close, unless another thread is in a call on it. */
static void replace(__u64 *seed, int slot)
{
	const int fd = TRY(create_any(seed, slot));

	if (fd < 0)
		return;
	program(seed, fd, 0);
	if (one_in(seed, 2))
		add_software_event(seed, fd);
	MUST(or_errno(dup2(fd, slot)));
	close(fd);
}

static void load_and_start(int fd, pid_t target)
{
	if (TRY(load_on(fd, target)))
		return;
	loads_made++;
	TRY(pfm_start(fd, NULL));
}

/* A target that blocks is a child, since a blocked thread could not go on to release it. */
static void monitor_any(__u64 *seed, int slot)
{
	const int fd = MUST(or_errno(dup(slot)));
	const __u32 flags = status_of(fd).ctx_flags;

	request_signal(fd, SIGRTMIN);
	if (flags & PFM_FL_SYSTEM_WIDE)
		load_and_start(fd, random_below(seed, 2));
	else if (!(flags & PFM_FL_NOTIFY_BLOCK))
		load_and_start(fd, random_below(seed, 2) ? gettid() :
							   targets[random_below(seed, THREADS)]);
	loop_nops(300, NULL);
	close(fd);
}

static void monitor_child(__u64 *seed, int fd)
{
	const unsigned int ending = random_below(seed, 3);
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		close_range(FIRST_SLOT, ~0U, 0);
		loop_nops(3000, NULL);
		if (!ending)
			exec_spinner(100);
		_exit(0);
	}
	TRY(pfm_unload_context(fd));
	load_and_start(fd, child);
	loop_nops(random_below(seed, 3000) + 1, NULL);
	TRY(pfm_restart(fd));
	kill(child, SIGKILL);
	wait_for(child);
}

static void inspect(__u64 *seed, int fd)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN | POLLPRI };
	struct pfarg_setinfo info = { .set_id = random_below(seed, 2) };
	struct pfarg_pmd pmd = { .reg_num = random_below(seed, 2) };
	struct pfm_thread_counts counts[2];
	char text[2048];
	int fdinfo;

	TRY(pfm_read_pmds(fd, &pmd, 1));
	TRY(pfm_getinfo_evtsets(fd, &info, 1));
	TRY(report_threads(fd));
	TRY(read_threads(fd, counts, ARRAY_SIZE(counts)));
	poll(&ready, 1, 0);

	snprintf(text, sizeof(text), "/proc/self/fdinfo/%d", fd);
	fdinfo = MUST(or_errno(open(text, O_RDONLY)));
	MUST(or_errno(read(fdinfo, text, sizeof(text))));
	close(fdinfo);
}

static void map_briefly(__u64 *seed, int fd)
{
	const off_t offset = random_below(seed, 2) ? PFM_VIEW_OFFSET : 0;
	const char *page = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, offset);

	if (page == MAP_FAILED) {
		TRY(-errno);
		return;
	}
	replace(seed, fd);
	loop_nops(1 + (__atomic_load_n(page, __ATOMIC_RELAXED) & 1), NULL);
	munmap((void *)page, BUFFER_SIZE);
}

static void one_step(__u64 *seed)
{
	const int fd = FIRST_SLOT + random_below(seed, SLOTS);
	const struct pfarg_setdesc second = { .set_id = 1 };
	const struct pfarg_start start = { .start_set = random_below(seed, 2) };

	switch (random_below(seed, 20)) {
	case 0:
		return replace(seed, fd);
	case 1:
		return program(seed, fd, random_below(seed, 2));
	case 2:
		return define_set(seed, fd);
	case 3:
		return inspect(seed, fd);
	case 4:
		return map_briefly(seed, fd);
	case 5 ... 9:
		return monitor_any(seed, fd);
	case 10:
		if (!random_below(seed, 4))
			monitor_child(seed, fd);
		break;
	case 11:
		TRY(pfm_delete_evtsets(fd, &second, 1));
		break;
	case 12:
		TRY(pfm_stop(fd));
		break;
	case 13:
		TRY(pfm_start(fd, &start));
		break;
	case 14 ... 15:
		TRY(pfm_unload_context(fd));
		break;
	default:
		TRY(pfm_restart(fd));
		loop_nops(200, NULL);
	}
}

static atomic_ulong steps_under_way, steps_in_company;

static void *make_calls(void *number)
{
	const uintptr_t self = (uintptr_t)number;
	__u64 seed = first_seed() * THREADS + self;

	targets[self] = gettid();
	for (__u64 left = with_effort(100); left; left--) {
		if (steps_under_way++)
			steps_in_company++;
		one_step(&seed);
		steps_under_way--;
	}
	return NULL;
}

TEST_F_TIMEOUT(race, random_calls_leave_nothing_behind, RACE_TIMEOUT)
{
	pthread_t threads[THREADS];

	pmu();
	handle_signal(SIGRTMIN, on_overflow);
	for (int slot = 0; slot < SLOTS; slot++) {
		const int fd = notifying_context(PFM_FL_OVFL_INDEX, 3000);

		ASSERT_EQ(FIRST_SLOT + slot, dup2(fd, FIRST_SLOT + slot));
		close(fd);
	}

	for (uintptr_t i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, make_calls, (void *)i));
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));

	TH_LOG("%lu loads, %lu signals, %lu restarts", loads_made, signals_seen, restarts_made);
	EXPECT_LT(0, loads_made);
	EXPECT_LT(0, steps_in_company);
}

TEST_HARNESS_MAIN
