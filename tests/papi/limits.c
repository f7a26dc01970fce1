// SPDX-License-Identifier: MIT
/* What an ordinary user may not have: counts of the kernel, much locked memory, or any counter. */
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "../library/filter.h"
#include "sampling.h"

#define PERIOD 10000LL
#define PERIODS 5
#define ROUNDS (PERIODS * PERIOD + PERIOD / 4)
#define THREADS 128

static void expect_user_level_and_a_warning(int set)
{
	long long value;

	measure(set, ROUNDS, &value);
	COUNTED(value, ROUNDS, SLACK);
	CHECK_EQ(warned_of("perf_event_paranoid"), true);
}

static int set_domain(int set, int domain)
{
	return PAPI_set_opt(PAPI_DOMAIN,
			    &(PAPI_option_t){ .domain = { .eventset = set, .domain = domain } });
}

static void all_domains_by_default_is_told_to_lack_the_kernel(void)
{
	OK(PAPI_set_domain(PAPI_DOM_ALL));
	CHECK_EQ(PAPI_get_opt(PAPI_DEFDOM, NULL) & PAPI_DOM_KERNEL, 0);
	expect_user_level_and_a_warning(SET("PAPI_BR_INS"));
}

static void so_is_all_domains_for_one_set(void)
{
	const int set = SET("PAPI_BR_INS");

	OK(set_domain(set, PAPI_DOM_ALL));
	expect_user_level_and_a_warning(set);
}

static void the_user_domain_draws_no_warning(void)
{
	const int set = SET("PAPI_BR_INS");
	long long value;

	OK(set_domain(set, PAPI_DOM_USER));
	measure(set, ROUNDS, &value);
	COUNTED(value, ROUNDS, SLACK);
	NO_WARNING();
}

static void nor_does_the_supervisor_until_all_are_asked_for(void)
{
	const int set = SET("PAPI_BR_INS");
	long long value;

	OK(set_domain(set, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR));
	measure(set, ROUNDS, &value);
	COUNTED(value, ROUNDS, SLACK);
	NO_WARNING();
	OK(set_domain(set, PAPI_DOM_ALL));
	expect_user_level_and_a_warning(set);
}

static void the_kernel_by_name_is_refused(void)
{
	CHECK_EQ(PAPI_set_domain(PAPI_DOM_KERNEL), PAPI_ENOSUPP);
	CHECK_EQ(PAPI_set_domain(PAPI_DOM_USER | PAPI_DOM_KERNEL), PAPI_ENOSUPP);
	CHECK_EQ(PAPI_start(SET("cycles:k")), PAPI_EPERM);
	CHECK_EQ(stderr_has("perf_event_paranoid"), true);
	OK(PAPI_start(SET("cycles")));
}

static void lock_at_most_64k(void)
{
	OK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 64 << 10, 64 << 10 }));
}

static pthread_barrier_t barrier;

static void *sample_with_the_others(void *profiles)
{
	struct histogram histogram = { 0 };
	long long value;
	int set;

	OK(PAPI_register_thread());
	set = profiles ? profiled_set("PAPI_BR_INS", PERIOD, &histogram) :
			 overflowing_set("PAPI_BR_INS", PERIOD, count_call);
	OK(PAPI_start(set));
	pthread_barrier_wait(&barrier);
	spin(ROUNDS);
	OK(PAPI_stop(set, &value));
	COUNTED(value, ROUNDS, SLACK);
	CHECK_EQ(profiles ? samples_in_spin(&histogram) : calls, PERIODS);
	return NULL;
}

static void sample_in_every_thread(bool profiles)
{
	pthread_t threads[THREADS];

	OK(PAPI_thread_init(pthread_self));
	OK(pthread_barrier_init(&barrier, NULL, THREADS));
	for (int i = 0; i < THREADS; i++)
		threads[i] = spawn(sample_with_the_others, (void *)profiles);
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
	NO_WARNING();
}

static void many_threads_profile_with_little_locked_memory(void)
{
	sample_in_every_thread(true);
}

static void many_threads_overflow_with_little_locked_memory(void)
{
	sample_in_every_thread(false);
}

static void deny_perf(void)
{
	OK(refuse_calls(SYS_perf_event_open, SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM));
}

static void a_filter_that_denies_perf_disables_the_component(void)
{
	const PAPI_component_info_t *const component = PAPI_get_component_info(0);

	CHECK_EQ(component->disabled, PAPI_EPERM);
	CHECK_EQ(strstr(component->disabled_reason, "seccomp") != NULL, true);
}

static void a_later_one_fails_the_start(void)
{
	const int set = SET("PAPI_BR_INS");

	deny_perf();
	CHECK_EQ(PAPI_start(set), PAPI_EPERM);
	CHECK_EQ(stderr_has("seccomp"), true);
}

int main(void)
{
	static const struct test tests[] = {
		PREPARED_TEST(be_quiet, all_domains_by_default_is_told_to_lack_the_kernel),
		PREPARED_TEST(be_quiet, so_is_all_domains_for_one_set),
		TEST(the_user_domain_draws_no_warning),
		TEST(nor_does_the_supervisor_until_all_are_asked_for),
		TEST(the_kernel_by_name_is_refused),
		PREPARED_TEST(lock_at_most_64k, many_threads_profile_with_little_locked_memory),
		PREPARED_TEST(lock_at_most_64k, many_threads_overflow_with_little_locked_memory),
		PREPARED_TEST(deny_perf, a_filter_that_denies_perf_disables_the_component),
		TEST(a_later_one_fails_the_start),
	};

	return run_tests(tests, COUNT(tests));
}
