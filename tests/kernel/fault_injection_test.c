// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation and each user copy of a call fails in turn, through /proc/self/fail-nth.
 * The call must fail cleanly or succeed wholly, and every charge must come back.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "lib/accounts.h"
#include "lib/cgroup.h"
#include "lib/fail_nth.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "../kselftest_harness.h"

#define ROUNDS 100
#define LOCKABLE (4 * PAGE)
/* Enough elements that the kernel allocates room for them. */
#define MANY 15
/* High enough that the index of sets has to grow. */
#define LAST_SET 5000

static struct worker *worker;
static void *mapping = MAP_FAILED;
static int device;

/* The contexts that the calls begin with.  In each, PMD0 counts user instructions. */

static int nothing(void)
{
	return -1;
}

static int plain(void)
{
	return counting_context(0);
}

static int with_rings(void)
{
	return ring_context(0, SMALLEST_RING, 0, BIT(40));
}

static int with_view(void)
{
	return counting_context(PFM_FL_USER_READ);
}

static int inheriting(void)
{
	return counting_context(PFM_FL_INHERIT);
}

/* One set with two counters, one with a counter and a clock, and an empty one. */
static int add_three_sets(int fd)
{
	count_on(fd, 0, 1, BRANCHES, USER);
	add_timed_set(fd, 1, SECOND);
	MUST(create_set(fd, 2, 0, 0));
	return fd;
}

static int with_sets(void)
{
	return add_three_sets(plain());
}

static int for_a_cpu(void)
{
	return add_three_sets(counting_context(PFM_FL_SYSTEM_WIDE));
}

static int used_before(void)
{
	const int fd = with_sets();

	MUST(load_self(fd));
	MUST(pfm_unload_context(fd));
	return fd;
}

static int loaded(void)
{
	const int fd = plain();

	MUST(load_self(fd));
	return fd;
}

static int monitoring(void)
{
	const int fd = plain();

	MUST(write_pmd(fd, 0, 1, 0));
	monitor(fd, worker->pid);
	return fd;
}

/* No PMD of these has notified yet, so they have no room for messages. */
static int with_twins(void)
{
	const int fd = plain();

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	return fd;
}

static int monitoring_with_twins(void)
{
	const int fd = with_twins();

	monitor(fd, worker->pid);
	return fd;
}

/* Contexts of the same credentials share a security label.  This one is its last user. */
static int with_a_label_to_share(void)
{
	const int first = plain(), fd = plain();

	close(first);
	return fd;
}

static int with_an_outdated_label(void)
{
	const int fd = plain();

	/* It changes nothing, but makes new credentials. */
	MUST(or_errno(prctl(PR_SET_KEEPCAPS, 0)));
	return fd;
}

static int inheriting_and_loaded(void)
{
	const int fd = inheriting();

	count_on(fd, 0, 1, BRANCHES, USER);
	MUST(load_self(fd));
	return fd;
}

static int with_software(void)
{
	const int fd = with_sets();

	count_event(fd, software_event(0, PMD_SOFT, PFM_SW_TASK_CLOCK));
	count_event(fd, software_event(1, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	return fd;
}

static int following_all(void)
{
	const struct pfm_ring_arg rings = {
		.ring_size = SMALLEST_RING,
		.flags = PFM_RING_FL_RECORDS,
		.max_frames = 8,
	};
	const int fd = sampling_follower(PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS | PFM_FL_ROTATE,
					 rings, BIT(40));

	MUST(create_set(fd, 1, 0, 0));
	count_event(fd, software_event(1, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	return fd;
}

static int following_all_and_loaded(void)
{
	const int fd = following_all();

	MUST(load_self(fd));
	return fd;
}

static int with_a_thread_to_report(void)
{
	const int fd = following_context(PFM_FL_THREAD_COUNTS);

	monitor(fd, worker->pid);
	worker_run(worker, ROUNDS);
	return fd;
}

static int with_a_report(void)
{
	const int fd = with_a_thread_to_report();

	MUST(report_threads(fd));
	return fd;
}

static int with_a_message(void)
{
	const int fd = notifying_context(0, 1000);

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, ROUNDS, NULL));
	MUST(pfm_restart(fd));
	MUST(write_pmd(fd, 0, 0, 0));
	return fd;
}

static int on_many_sets(int fd, int (*call)(int, const struct pfarg_setdesc *, int))
{
	struct pfarg_setdesc sets[MANY] = {};

	for (int i = 0; i < MANY; i++)
		sets[i].set_id = LAST_SET - i;
	return call(fd, sets, MANY);
}

static int with_many_sets(void)
{
	const int fd = plain();

	MUST(on_many_sets(fd, pfm_create_evtsets));
	return fd;
}

/* The calls.  Those that return more than 0 have made a context. */

static int create_plain(int unused)
{
	return create_context(0);
}

static int create_for_a_cpu(int unused)
{
	return create_context(PFM_FL_SYSTEM_WIDE);
}

static int create_with_view(int unused)
{
	return create_context(PFM_FL_USER_READ | PFM_FL_REARM);
}

static int create_with_buffer(int unused)
{
	return create_default(0, 3 * PAGE);
}

static int create_with_rings(int unused)
{
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING, .max_frames = 8 };

	return create_ring(0, &arg);
}

static int create_following(int unused)
{
	static char refusal[PFM_REFUSAL_LEN];
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING,
					  .flags = PFM_RING_FL_RECORDS };
	const struct pfarg_ctx ctx = {
		.ctx_flags = PFM_FL_STRICT | PFM_FL_INHERIT | PFM_FL_THREAD_COUNTS,
		.ctx_refusal = (uintptr_t)refusal,
	};
	int result;

	refusal[0] = '\0';
	result = pfm_create_context(&ctx, PFM_RING_NAME, &arg, sizeof(arg));
	if (result == -ENOMEM && !refusal[0])
		fail("a strict creation has failed with no text");
	return result;
}

static int create_sharing(int fd)
{
	const struct pfm_ring_arg arg = {
		.flags = PFM_RING_FL_SHARE,
		.share_fd = fd,
		.max_frames = 8,
	};

	return create_ring(0, &arg);
}

static int create_by_ioctl(int unused)
{
	const struct pfm_dfl_smpl_arg format_arg = { .buf_size = PAGE };
	union {
		struct pfarg_create head;
		char whole[sizeof(struct pfarg_create) + sizeof(format_arg)];
	} arg = { .head.format = PFM_DFL_SMPL_NAME };

	memcpy(arg.head.format_arg, &format_arg, sizeof(format_arg));
	return or_errno(ioctl(device, PFM_IOC_CREATE_CONTEXT(sizeof(format_arg)), &arg));
}

static int write_pmc1(int fd)
{
	struct pfarg_pmc pmcs[MANY];

	for (int i = 0; i < MANY; i++)
		pmcs[i] = (struct pfarg_pmc){ .reg_num = 1, .reg_value = selector(BRANCHES, USER) };
	return pfm_write_pmcs(fd, pmcs, MANY);
}

static int write_pmd1(int fd)
{
	struct pfarg_pmd pmds[MANY];

	for (int i = 0; i < MANY; i++)
		pmds[i] = (struct pfarg_pmd){ .reg_num = 1, .reg_value = 42 };
	return pfm_write_pmds(fd, pmds, MANY);
}

static int arm_pmd1(int fd)
{
	return arm_pmd(fd, 0, 1, ROUNDS, PFM_REGFL_OVFL_NOTIFY);
}

static int name_events(int fd)
{
	struct pfarg_event events[MANY];

	for (int i = 0; i < MANY; i++)
		events[i] = software_event(0, PMD_SOFT, PFM_SW_TASK_CLOCK);
	return write_events(fd, events, MANY);
}

/* 0 if it has taken one. */
static int read_a_thread(int fd)
{
	struct pfm_thread_counts counts;
	const int n = read_threads(fd, &counts, 1);

	return n ? n < 0 ? n : 0 : -ENODATA;
}

/* Only two are new, which is far quicker to sweep. */
static int create_sets(int fd)
{
	struct pfarg_setdesc sets[MANY];

	for (int i = 0; i < MANY; i++)
		sets[i] = (struct pfarg_setdesc){ .set_id = i < MANY - 1 ? 1 : LAST_SET };
	return pfm_create_evtsets(fd, sets, MANY);
}

static int delete_sets(int fd)
{
	return on_many_sets(fd, pfm_delete_evtsets);
}

static int describe_sets(int fd)
{
	struct pfarg_setinfo sets[MANY] = {};

	return pfm_getinfo_evtsets(fd, sets, MANY);
}

static int load_on_worker(int fd)
{
	return load_on(fd, worker->pid);
}

static int load_on_cpu(int fd)
{
	return load_on(fd, 0);
}

static int start_set_0(int fd)
{
	const struct pfarg_start start = {};

	return pfm_start(fd, &start) ?: pfm_stop(fd);
}

static int get_status(int fd)
{
	struct pfm_status status;

	return or_errno(ioctl(fd, PFM_IOC_STATUS, &status));
}

static int read_message(int fd)
{
	struct pfarg_msg msg;

	return read(fd, &msg, sizeof(msg)) < 0 ? -errno : 0;
}

static int map_page(int fd, off_t offset)
{
	mapping = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, offset);
	return mapping == MAP_FAILED ? -errno : 0;
}

static int map_buffer(int fd)
{
	return map_page(fd, 0);
}

static int map_the_view(int fd)
{
	return map_page(fd, PFM_VIEW_OFFSET);
}

static int ask_for_signals(int fd)
{
	return or_errno(fcntl(fd, F_SETOWN, getpid())) ?: or_errno(fcntl(fd, F_SETFL, O_ASYNC));
}

static int do_nothing(void *unused)
{
	return 0;
}

/* fork() would add hundreds of allocations that have nothing to do with counters. */
static int have_a_child(int unused)
{
	static char stack[PAGE];
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_VFORK | SIGCHLD;
	const pid_t child = or_errno(clone(do_nothing, stack + sizeof(stack), flags, NULL));

	return child < 0 ? child : -wait_for(child);
}

/* Whether a call took effect, where the status does not show it. */

static bool pmd1_counts(int fd)
{
	worker_run(worker, ROUNDS);
	return read_pmd(fd, 0, 1);
}

static bool pmd1_is_written(int fd)
{
	return read_pmd(fd, 0, 1) == 42;
}

/* Leaves the context counting. */
static bool pmd1_notifies(int fd)
{
	struct pfarg_msg msg;

	if (status_of(fd).state == PFM_STATE_UNLOADED)
		monitor(fd, worker->pid);
	worker_run(worker, 10 * ROUNDS);
	if (take_message(fd, &msg))
		return false;
	MUST(pfm_restart(fd));
	MUST(write_pmd(fd, 0, 1, 0));
	return msg.msg_type == PFM_MSG_OVFL;
}

static bool last_set_exists(int fd)
{
	struct pfarg_setinfo info = { .set_id = LAST_SET };

	return !pfm_getinfo_evtsets(fd, &info, 1);
}

static bool last_set_is_gone(int fd)
{
	return !last_set_exists(fd);
}

static bool is_loaded(int fd)
{
	return status_of(fd).state != PFM_STATE_UNLOADED;
}

static bool queue_is_empty(int fd)
{
	return !status_of(fd).unread_messages;
}

static bool event_is_named(int fd)
{
	return strstr(fdinfo_of(fd), "pfm-event:");
}

static bool report_is_queued_or_counted_lost(int fd)
{
	return !read_a_thread(fd) + status_of(fd).lost_threads == 1;
}

static bool signals_are_on(int fd)
{
	return status_of(fd).flags & PFM_STATUS_SIGNALS_ON;
}

static const struct path {
	const char *name;
	int (*prepare)(void);
	int (*call)(int fd);
	bool (*took_effect)(int fd);
	bool unexplained; /* there is no context to keep a reason, or it is not ours to give */
	bool whole_cpu;
	bool never_fails;
} paths[] = {
	{ "create", nothing, create_plain, .unexplained = true },
	{ "create cpu", nothing, create_for_a_cpu, .unexplained = true, .whole_cpu = true },
	{ "create view", nothing, create_with_view, .unexplained = true },
	{ "create buffer", nothing, create_with_buffer, .unexplained = true },
	{ "create rings", nothing, create_with_rings, .unexplained = true },
	{ "create sharer", with_rings, create_sharing, .unexplained = true },
	{ "create ioctl", nothing, create_by_ioctl, .unexplained = true },
	{ "create follower", nothing, create_following, .unexplained = true },
	{ "share label", with_a_label_to_share, create_plain, .unexplained = true },
	{ "second label", with_an_outdated_label, create_plain, .unexplained = true },
	{ "first notifier", with_twins, arm_pmd1, pmd1_notifies },
	{ "first notifier, loaded", monitoring_with_twins, arm_pmd1, pmd1_notifies },
	{ "write events", plain, name_events, event_is_named },
	{ "write pmcs", monitoring, write_pmc1, pmd1_counts },
	{ "write pmds", monitoring, write_pmd1, pmd1_is_written },
	{ "create sets", plain, create_sets, last_set_exists },
	{ "delete sets", with_many_sets, delete_sets, last_set_is_gone },
	{ "getinfo sets", plain, describe_sets },
	{ "load self", with_sets, load_self, is_loaded },
	{ "load other", with_view, load_on_worker, is_loaded },
	{ "load elsewhere", used_before, load_on_worker, is_loaded },
	{ "load cpu", for_a_cpu, load_on_cpu, is_loaded, .whole_cpu = true },
	{ "load inheriting", inheriting, load_self, is_loaded },
	{ "load software", with_software, load_self, is_loaded },
	{ "load process", following_all, load_self, is_loaded },
	{ "report threads", with_a_thread_to_report, report_threads,
	  report_is_queued_or_counted_lost, .never_fails = true },
	{ "read threads", with_a_report, read_a_thread },
	{ "unload follower", with_a_thread_to_report, pfm_unload_context,
	  report_is_queued_or_counted_lost, .never_fails = true },
	{ "start", loaded, start_set_0 },
	{ "status", loaded, get_status },
	{ "read", with_a_message, read_message, queue_is_empty },
	{ "mmap buffer", with_rings, map_buffer, .unexplained = true },
	{ "mmap view", with_view, map_the_view, .unexplained = true },
	{ "signals", plain, ask_for_signals, signals_are_on, .unexplained = true },
	{ "inherit", inheriting_and_loaded, have_a_child, .unexplained = true },
	{ "follow", following_all_and_loaded, have_a_child, .unexplained = true },
};

/* What follows a failure.  Each of these would tidy up what the others have to cope with. */
enum sequel {
	CLOSE,
	RETRY,
	USE,
};

FIXTURE(failure)
{
	long long charge;
};

FIXTURE_VARIANT(failure)
{
	enum sequel sequel;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(failure, close) { CLOSE };
FIXTURE_VARIANT_ADD(failure, retry) { RETRY };
FIXTURE_VARIANT_ADD(failure, use) { USE };
/* clang-format on */

FIXTURE_SETUP(failure)
{
	const struct rlimit lockable = { .rlim_cur = LOCKABLE, .rlim_max = LOCKABLE };

	if (!fail_nth_init())
		SKIP(return, "the kernel has no fault injection");

	change_setting(PARANOID, "2");
	change_setting(SYSCTL "perf_event_mlock_kb", "0");
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &lockable));
	device = MUST(or_errno(open(PFM_DEVICE, O_RDONLY)));
	pin_to_cpu(0);
	worker = worker_create(0);
	/* Buffers are charged to the real user. */
	ASSERT_EQ(0, setresuid(OTHER_ACCOUNT, 0, 0));
	cgroup_enter();
	self->charge = cgroup_charge();
}

FIXTURE_TEARDOWN_PARENT(failure)
{
	cgroup_remove();
}

static void expect_counting(struct __test_metadata *_metadata, int fd)
{
	const struct pfm_status status = status_of(fd);
	const __u64 before = read_pmd(fd, 0, 0);

	if (status.state == PFM_STATE_UNLOADED)
		MUST(load_on(fd, status.ctx_flags & PFM_FL_SYSTEM_WIDE ? 0 : gettid()));

	if (status.state != PFM_STATE_UNLOADED && status.target == worker->pid) {
		MUST(pfm_start(fd, NULL));
		worker_run(worker, ROUNDS);
		EXPECT_COUNT(JOB_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0) - before);
	} else {
		MUST(run_counted(fd, loop_nops, ROUNDS, NULL));
		EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0) - before);
	}
}

static void expect_success(struct __test_metadata *_metadata, const struct path *path, int fd,
			   int result)
{
	ASSERT_LE(0, result);
	if (path->took_effect)
		EXPECT_TRUE(path->took_effect(fd));
	if (result)
		count_on(result, 0, 0, INSTRUCTIONS, USER);
	expect_counting(_metadata, result ?: fd);
	if (result)
		close(result);
}

static void expect_clean_failure(struct __test_metadata *_metadata, const struct path *path, int fd,
				 int result)
{
	if (result != -EFAULT)
		EXPECT_EQ(-ENOMEM, result);
	if (!path->unexplained) {
		EXPECT_EQ(-result, status_of(fd).refusal_errno);
		EXPECT_STRNE("", status_of(fd).refusal);
	}
	if (path->took_effect)
		EXPECT_FALSE(path->took_effect(fd));
}

enum outcome {
	UNDISTURBED, /* the call has fewer than nth points of failure */
	ABSORBED, /* the kernel had another way */
	FAILED,
};

static enum outcome try_call(struct __test_metadata *_metadata, const struct path *path, int nth,
			     enum sequel sequel)
{
	const int fd = path->prepare();
	bool injected;
	int result;

	fail_nth_arm(nth);
	result = path->call(fd);
	injected = fail_nth_disarm();

	if (result >= 0 || !injected) {
		expect_success(_metadata, path, fd, result);
	} else {
		expect_clean_failure(_metadata, path, fd, result);
		if (sequel == RETRY)
			expect_success(_metadata, path, fd, path->call(fd));
		else if (sequel == USE && fd >= 0)
			expect_counting(_metadata, fd);
	}

	if (mapping != MAP_FAILED)
		munmap(mapping, PAGE);
	mapping = MAP_FAILED;
	close(fd);
	return !injected ? UNDISTURBED : result < 0 ? FAILED : ABSORBED;
}

static int lowest_free_descriptor(void)
{
	const int fd = MUST(or_errno(dup(device)));

	close(fd);
	return fd;
}

static void expect_an_idle_machine(struct __test_metadata *_metadata)
{
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, read_number(SYSFS "sys_sessions_count"));
	EXPECT_EQ(0, read_number(SYSFS "smpl_buffer_mem_cur"));
	/* perf refuses this while anyone holds its buffers for call chains. */
	EXPECT_EQ(0, write_text(SYSCTL "perf_event_max_stack",
				read_text(SYSCTL "perf_event_max_stack")));
}

static void expect_all_lockable_memory(struct __test_metadata *_metadata)
{
	ASSERT_EQ(0, seteuid(OTHER_ACCOUNT));
	EXPECT_EQ(-ENOMEM, create_default(0, LOCKABLE + 1));
	EXPECT_EQ(0, close(create_default(0, LOCKABLE)));
	ASSERT_EQ(0, seteuid(0));
}

static void sweep(struct __test_metadata *_metadata, const struct path *path, enum sequel sequel)
{
	int nth = 0, failures = 0;
	enum outcome outcome;

	do {
		outcome = try_call(_metadata, path, ++nth, sequel);
		failures += outcome == FAILED;
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("%s: at point %d", path->name, nth);
	} while (outcome != UNDISTURBED);

	TH_LOG("%s: %d points, of which %d fail the call", path->name, nth - 1, failures);
	EXPECT_LT(0, path->never_fails ? nth - 1 : failures);
}

/* One test for all paths, since the cgroup takes seconds to get back what RCU frees. */
TEST_F_TIMEOUT(failure, is_clean_at_every_point, 900)
{
	const int free_descriptor = lowest_free_descriptor();

	for (__u64 i = 0; i < with_effort(ARRAY_SIZE(paths)); i++) {
		const struct path *path = &paths[(first_seed() - 1 + i) % ARRAY_SIZE(paths)];

		/* These would count the other tests, and compete with them for the CPU. */
		if (machine_is_shared() && path->whole_cpu)
			continue;

		sweep(_metadata, path, variant->sequel);
		EXPECT_EQ(free_descriptor, lowest_free_descriptor());
		expect_all_lockable_memory(_metadata);
		if (!machine_is_shared())
			expect_an_idle_machine(_metadata);
	}
	EXPECT_EQ(0, cgroup_excess_over(self->charge));
}

TEST_HARNESS_MAIN
