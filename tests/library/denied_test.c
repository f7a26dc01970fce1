// SPDX-License-Identifier: MIT
/* A seccomp filter that denies perf_event_open(2) denies contexts too, by either way in. */
#include "filter.h"
#include "guest.h"

#include <sys/syscall.h>

#define ROUNDS 100000

static void filter_perf(unsigned int action)
{
	CHECK(!refuse_calls(SYS_perf_event_open, SYS_perf_event_open, action));
}

static void check_denied(void)
{
	CHECK_EQ(pfm_create_context(&(struct pfarg_ctx){ 0 }, NULL, NULL, 0), -1);
	CHECK_EQ(errno, EPERM);
	CHECK_REFUSED("branches", NULL, EPERM, "seccomp");
	CHECK_HAS(error.text, "perf_event_open");
	CHECK(!strstr(error.text, "paranoid"));
	CHECK_REFUSED("branches", OPTIONS(.flags = PFG_INHERIT), EPERM, "seccomp");
}

static void check_counts(struct pfg_session *session)
{
	count_spin(session, ROUNDS);
	CHECK_RANGE(exact_count(session, 0), ROUNDS, ROUNDS + OVERHEAD);
	pfg_close(session);
}

static void a_filter_that_returns_an_error_denies(void)
{
	filter_perf(SECCOMP_RET_ERRNO | EPERM);
	check_denied();
}

static void so_does_one_that_feigns_an_old_kernel(void)
{
	filter_perf(SECCOMP_RET_ERRNO | ENOSYS);
	check_denied();
}

/* The process has not made the call, so it lives. */
static void so_does_one_that_kills(void)
{
	filter_perf(SECCOMP_RET_KILL_PROCESS);
	check_denied();
}

static void so_does_one_that_traps(void)
{
	filter_perf(SECCOMP_RET_TRAP);
	check_denied();
}

static void so_does_one_under_a_later_filter(void)
{
	filter_perf(SECCOMP_RET_ERRNO | EPERM);
	filter_perf(SECCOMP_RET_ALLOW);
	check_denied();
}

static void one_that_only_logs_does_not(void)
{
	filter_perf(SECCOMP_RET_LOG);
	check_counts(open_session("branches", NULL));
}

/* So does a descriptor of perf's. */
static void an_open_session_outlives_the_filters_arrival(void)
{
	struct pfg_session *const session = open_session("branches", NULL);

	filter_perf(SECCOMP_RET_ERRNO | EPERM);
	check_counts(session);
	check_denied();
}

static void *deny_this_thread(void *unused)
{
	a_filter_that_returns_an_error_denies();
	return unused;
}

static void one_threads_filter_leaves_the_others_free(void)
{
	CHECK(!pthread_join(spawn(deny_this_thread, NULL), NULL));
	check_counts(open_session("branches", NULL));
}

static void run_all(const char *entry)
{
#define RUN_BY_ENTRY(test) run_test(#test, entry, test)
	setenv("PFG_ENTRY", entry + strlen("by "), 1);
	RUN_BY_ENTRY(a_filter_that_returns_an_error_denies);
	RUN_BY_ENTRY(so_does_one_that_feigns_an_old_kernel);
	RUN_BY_ENTRY(so_does_one_that_kills);
	RUN_BY_ENTRY(so_does_one_that_traps);
	RUN_BY_ENTRY(so_does_one_under_a_later_filter);
	RUN_BY_ENTRY(one_that_only_logs_does_not);
	RUN_BY_ENTRY(an_open_session_outlives_the_filters_arrival);
	RUN_BY_ENTRY(one_threads_filter_leaves_the_others_free);
}

int main(void)
{
	run_all("by syscall");
	run_all("by ioctl");
	return finish_tests();
}
