// SPDX-License-Identifier: MIT
/* Which way into the kernel the library takes, and that both give the same results. */
#include "filter.h"
#include "guest.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define FIRST_CALL 1000
#define LAST_CALL 1011
#define ROUNDS 100000

#define CHECK_FAILS(call, code)        \
	do {                           \
		CHECK_EQ(call, -1);    \
		CHECK_EQ(errno, code); \
	} while (0)

static void forbid_system_calls(void)
{
	CHECK(!refuse_calls(FIRST_CALL, LAST_CALL, SECCOMP_RET_KILL_PROCESS));
}

static void check_counting(struct pfg_session *session)
{
	uint64_t before, idle;

	count_spin(session, 1);
	before = exact_count(session, 0);
	count_spin(session, 1);
	idle = exact_count(session, 0) - before;
	count_spin(session, 1 + ROUNDS);
	CHECK_EQ(exact_count(session, 0) - before, 2 * idle + ROUNDS);
}

static void open_and_count(void)
{
	struct pfg_session *const session = open_session("branches", NULL);

	check_counting(session);
	pfg_close(session);
}

static void hide_device(void)
{
	CHECK(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(!mount("none", "/dev", "tmpfs", 0, NULL));
}

static void without_a_filter_the_device_is_not_needed(void)
{
	hide_device();
	open_and_count();
}

static void a_filter_is_noticed_at_the_next_context(void)
{
	open_and_count();
	forbid_system_calls();
	open_and_count();
}

static void *count_under_own_filter(void *arg)
{
	(void)arg;
	forbid_system_calls();
	open_and_count();
	return NULL;
}

static void one_threads_filter_leaves_open_sessions_working(void)
{
	struct pfg_session *const session = open_session("branches", NULL);

	check_counting(session);
	CHECK(!pthread_join(spawn(count_under_own_filter, NULL), NULL));
	forbid_system_calls();
	check_counting(session);
}

static void a_filter_that_hides_itself_counts_as_one(void)
{
	forbid_system_calls();
	CHECK(!refuse_calls(SYS_prctl, SYS_prctl, SECCOMP_RET_ERRNO | EPERM));
	open_and_count();
}

static void a_program_can_ask_for_ioctls_ahead_of_its_filter(void)
{
	struct pfg_session *session;

	setenv("PFG_ENTRY", "ioctl", 1);
	session = open_session("branches", NULL);
	forbid_system_calls();
	check_counting(session);
}

static void a_missing_device_is_named(void)
{
	hide_device();
	forbid_system_calls();
	CHECK_REFUSED("branches", NULL, ENOSYS,
		      "/dev/perfmon is needed under a seccomp filter, but is missing");
	CHECK_HAS(error.text, "PFG_ENTRY=syscall");
}

static void a_forbidden_device_is_named(void)
{
	hide_device();
	CHECK(!close(creat(PFM_DEVICE, 0600)) && !setuid(NOBODY));
	forbid_system_calls();
	CHECK_REFUSED("branches", NULL, EACCES,
		      "but may not be opened; install perfmon's udev rule");
	CHECK(!strstr(error.text, "paranoid"));
}

static void a_harmless_filter_can_be_overruled(void)
{
	hide_device();
	CHECK(!refuse_calls(SYS_reboot, SYS_reboot, SECCOMP_RET_KILL_PROCESS));
	setenv("PFG_ENTRY", "syscall", 1);
	open_and_count();
}

static void a_bad_setting_is_named(void)
{
	setenv("PFG_ENTRY", "both", 1);
	CHECK_REFUSED("branches", NULL, EINVAL, "PFG_ENTRY is 'both'; it can be syscall or ioctl");
}

static void bad_creations_fail(void)
{
	static const char huge[20000];
	const struct pfarg_ctx ctx = { 0 };
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = 8192 };

	CHECK_FAILS(pfm_create_context(NULL, NULL, NULL, 0), EFAULT);
	CHECK_FAILS(pfm_create_context(&ctx, "default", NULL, sizeof(buffer)), EFAULT);
	CHECK_FAILS(pfm_create_context(&ctx, "default", &buffer, 8), EINVAL);
	CHECK_FAILS(pfm_create_context(&ctx, "default", huge, sizeof(huge)), EINVAL);
	CHECK_FAILS(pfm_create_context(&ctx, "", &buffer, sizeof(buffer)), EINVAL);
	CHECK_FAILS(pfm_create_context(&ctx, "default, and more than a name can hold", &buffer,
				       sizeof(buffer)),
		    EINVAL);
	CHECK(pfm_create_context(&ctx, NULL, NULL, sizeof(huge)) >= 0);

	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }));
	CHECK_EQ(pfm_create_context(&ctx, NULL, NULL, 0), -1);
	pfg_explain(-1, "create", &error);
	CHECK_HAS(error.text, "raise ulimit -n");
}

/* Each has an effect or a refusal that no other call would have. */
static void all_twelve_calls_work(void)
{
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = 8192 };
	const int fd = pfm_create_context(&(struct pfarg_ctx){ 0 }, "default", &buffer,
					  sizeof(buffer));
	const struct pfm_dfl_smpl_hdr *header = mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0);
	struct pfarg_setdesc set = { .set_id = 1 };
	struct pfarg_setinfo info = { .set_id = 1 };
	struct pfarg_pmd pmds[100] = { 0 };
	struct pfm_status status;

	CHECK(header != MAP_FAILED);
	CHECK_EQ(header->hdr_buf_size, 8192);
	CHECK_EQ(pfm_create_evtsets(fd, &set, 1), 0);
	CHECK_FAILS(pfm_write_pmcs(fd, &(struct pfarg_pmc){ .reg_num = 300 }, 1), EINVAL);
	pfg_explain(fd, "write", &error);
	CHECK_HAS(error.text, "PMC300");
	/* More than one request can hold */
	pmds[99].reg_value = 42;
	CHECK_EQ(pfm_write_pmds(fd, pmds, COUNT_OF(pmds)), 0);
	CHECK_EQ(pfm_read_pmds(fd, pmds, COUNT_OF(pmds)), 0);
	for (size_t i = 0; i < COUNT_OF(pmds); i++)
		CHECK_EQ(pmds[i].reg_value, 42);
	CHECK_EQ(pfm_read_pmds(fd, pmds, 0), 0);
	CHECK_FAILS(pfm_read_pmds(fd, pmds, -1), EINVAL);
	CHECK_FAILS(pfm_read_pmds(fd, NULL, 1), EFAULT);

	CHECK_EQ(pfm_load_context(fd, &(struct pfarg_load){ .load_pid = gettid() }), 0);
	CHECK_EQ(pfm_start(fd, &(struct pfarg_start){ .start_set = 1 }), 0);
	OK(pfg_status(fd, &status, &error));
	CHECK(status.active_set == 1 && status.flags & PFM_STATUS_STARTED);
	CHECK_FAILS(pfm_restart(fd), EBUSY);
	CHECK_EQ(pfm_stop(fd), 0);
	OK(pfg_status(fd, &status, &error));
	CHECK(status.state == PFM_STATE_LOADED && !(status.flags & PFM_STATUS_STARTED));
	CHECK_EQ(pfm_getinfo_evtsets(fd, &info, 1), 0);
	CHECK_EQ(info.set_runs, 1);
	CHECK_EQ(pfm_unload_context(fd), 0);
	CHECK_EQ(pfm_delete_evtsets(fd, &set, 1), 0);
	CHECK_FAILS(pfm_getinfo_evtsets(fd, &info, 1), EINVAL);

	CHECK_FAILS(pfm_stop(-1), EBADF);
	CHECK_FAILS(pfm_stop(open("/dev/null", O_RDONLY)), EBADF);
}

static void (*test_to_filter)(void);

static void run_filtered(void)
{
	forbid_system_calls();
	test_to_filter();
}

#define RUN_BOTH_WAYS(test)                                 \
	do {                                                \
		run_test(#test, "as system calls", test);   \
		test_to_filter = test;                      \
		run_test(#test, "as ioctls", run_filtered); \
	} while (0)

int main(void)
{
	RUN(without_a_filter_the_device_is_not_needed);
	RUN(a_filter_is_noticed_at_the_next_context);
	RUN(one_threads_filter_leaves_open_sessions_working);
	RUN(a_filter_that_hides_itself_counts_as_one);
	RUN(a_program_can_ask_for_ioctls_ahead_of_its_filter);
	RUN(a_missing_device_is_named);
	RUN(a_forbidden_device_is_named);
	RUN(a_harmless_filter_can_be_overruled);
	RUN(a_bad_setting_is_named);
	RUN_BOTH_WAYS(bad_creations_fail);
	RUN_BOTH_WAYS(all_twelve_calls_work);
	return finish_tests();
}
