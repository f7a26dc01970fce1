// SPDX-License-Identifier: MIT
/*
 * The twelve calls, against a stand-in for the kernel.  This program's open() and syscall() take
 * the place of the C library's, so nothing reaches perfmon even on a machine that has it.
 */
#undef _FORTIFY_SOURCE
#include "../check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pfm-glue.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define NR_CALLS 12

static const char *syscall_file; /* NULL: there is none */
static int open_error = ENOENT;
static struct {
	long number, fd, array, count;
} entered[64];
static size_t nr_entered;

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int open(const char *path, int flags, ...)
{
	int ends[2];

	if (!strcmp(path, "/proc/cpuinfo"))
		return openat(AT_FDCWD, path, flags);
	if (!syscall_file || strcmp(path, "/sys/kernel/perfmon/syscall")) {
		errno = open_error;
		return -1;
	}
	CHECK(!pipe(ends) && write(ends[1], syscall_file, strlen(syscall_file)) >= 0);
	close(ends[1]);
	return ends[0];
}

long syscall(long number, ...)
{
	va_list args;

	CHECK(nr_entered < COUNT_OF(entered));
	va_start(args, number);
	entered[nr_entered].number = number;
	entered[nr_entered].fd = va_arg(args, long);
	entered[nr_entered].array = va_arg(args, long);
	entered[nr_entered++].count = va_arg(args, long);
	va_end(args);
	return 0;
}

#define CHECK_CALL(call, code)                     \
	do {                                       \
		errno = 0;                         \
		CHECK_EQ(call, (code) ? -1 : 0);   \
		CHECK(!(code) || errno == (code)); \
	} while (0)

static void make_all_calls(int code)
{
	CHECK_CALL(pfm_create_context(NULL, NULL, NULL, 0), code);
	CHECK_CALL(pfm_write_pmcs(3, NULL, 1), code);
	CHECK_CALL(pfm_write_pmds(3, NULL, 1), code);
	CHECK_CALL(pfm_read_pmds(3, NULL, 1), code);
	CHECK_CALL(pfm_load_context(3, NULL), code);
	CHECK_CALL(pfm_start(3, NULL), code);
	CHECK_CALL(pfm_stop(3), code);
	CHECK_CALL(pfm_restart(3), code);
	CHECK_CALL(pfm_create_evtsets(3, NULL, 1), code);
	CHECK_CALL(pfm_getinfo_evtsets(3, NULL, 1), code);
	CHECK_CALL(pfm_delete_evtsets(3, NULL, 1), code);
	CHECK_CALL(pfm_unload_context(3), code);
}

/* From here on, any system call but the one that ends the process kills it. */
static void forbid_system_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	const struct sock_fprog filter = { .len = COUNT_OF(code), .filter = code };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void without_perfmon_no_system_call_is_made(void)
{
	struct pfm_status status;

	forbid_system_calls();
	make_all_calls(ENOSYS);
	CHECK_EQ(pfg_status(3, &status, NULL), -ENOSYS);
	CHECK_EQ(nr_entered, 0);
	_exit(0);
}

static void without_perfmon_a_session_says_so(void)
{
	struct pfg_error error;

	CHECK(!pfg_open("cycles", NULL, &error));
	CHECK_EQ(error.code, ENOSYS);
	CHECK_HAS(error.text, "this kernel has no perfmon");
	CHECK_HAS(error.text, "CONFIG_PERFMON");
	CHECK_EQ(nr_entered, 0);
}

static void a_bad_call_number_is_not_used(void)
{
	make_all_calls(ENOSYS);
	CHECK_EQ(nr_entered, 0);
}

static void calls_are_numbered_from_sysfs(void)
{
	open_error = EMFILE;
	make_all_calls(EMFILE);
	syscall_file = "2000\n";
	make_all_calls(0);
	CHECK_EQ(nr_entered, NR_CALLS);
	for (int i = 0; i < NR_CALLS; i++)
		CHECK_EQ(entered[i].number, 2000 + i);
}

static void long_arrays_go_down_in_pieces(void)
{
	static struct pfarg_pmd pmds[50];

	syscall_file = "1000\n";
	CHECK_EQ(pfm_read_pmds(3, pmds, COUNT_OF(pmds)), 0);
	CHECK_EQ(nr_entered, 3);
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(entered[i].fd, 3);
		CHECK_EQ(entered[i].array, (long)&pmds[23 * i]);
		CHECK_EQ(entered[i].count, i < 2 ? 23 : 4);
	}
}

static void ignore_sample(const struct pfg_sample *sample, void *arg)
{
	(void)sample;
	(void)arg;
}

static void bad_sessions_are_refused_with_the_cause(void)
{
	static const struct {
		const char *events;
		struct pfg_options options;
		const char *says;
	} rows[] = {
		{ "", { 0 }, "event 1 of the list has no name" },
		{ "cycles,,branches", { 0 }, "event 2 of the list has no name" },
		{ "cycles@1000", { 0 }, "needs pfg_options.on_sample" },
		{ "cycles", { .on_sample = ignore_sample }, "NAME@PERIOD" },
		{ "cycles@0", { .on_sample = ignore_sample }, "'0' is not a period" },
		{ "cycles", { .size = 8 }, "pfg_options.size is 8" },
		{ "cycles", { .flags = 0x8000 }, "unknown bits" },
		{ "cycles", { .levels = 4 }, "levels" },
		{ "cycles", { .target = 1 }, "needs PFG_ON_THREAD or PFG_ON_CPU" },
		{ "cycles", { .flags = PFG_ON_CPU | PFG_ON_THREAD }, "exclude each other" },
		{ "cycles", { .flags = PFG_ON_CPU | PFG_INHERIT }, "not a CPU" },
		{ "cycles", { .flags = PFG_INHERIT | PFG_FAST_READ }, "calling thread alone" },
		{ "cycles@9", { .flags = PFG_INHERIT, .on_sample = ignore_sample }, "sample only" },
	};
	struct {
		struct pfg_options known;
		uint64_t later;
	} newer = { .known.size = sizeof(newer) };
	struct pfg_error error;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct pfg_options options = rows[i].options;

		if (!options.size)
			options.size = sizeof(options);
		CHECK(!pfg_open(rows[i].events, &options, &error));
		CHECK_HAS(error.text, rows[i].says);
		CHECK_EQ(error.code, EINVAL);
	}
	CHECK(!pfg_open("cycles", &newer.known, &error) && error.code == ENOSYS);
	newer.later = 1;
	CHECK(!pfg_open("cycles", &newer.known, &error) && error.code == E2BIG);
}

/* A file stands in for the context, and its view tells the reader to use RDPMC. */
static void under_valgrind_reads_go_to_the_kernel(void)
{
	const struct pfm_view page = { .pmc_width = 48, .pmds[0].index = 1 };
	const int fd = memfd_create("context", 0);
	struct pfg_view view;
	uint64_t value;

	syscall_file = "1000\n";
	CHECK_EQ(pwrite(fd, &page, sizeof(page), PFM_VIEW_OFFSET), sizeof(page));
	CHECK_EQ(pfg_view_open(&view, fd, NULL), 0);
	CHECK_EQ(pfg_view_read(&view, 0, &value), 0);
	CHECK_EQ(nr_entered, 1);
	CHECK_EQ(entered[0].number, 1000 + PFM_CALL_READ_PMDS);
	pfg_view_close(&view);
}

int main(int argc, char **argv)
{
	static const char *const bad_numbers[] = {
		"", "0", "295", "-1000", "1000x", "99999999999"
	};

	/* The stand-in has no ioctls, which a container's filter or valgrind would call for. */
	setenv("PFG_ENTRY", "syscall", 1);
	if (argc > 1 && !strcmp(argv[1], "--under-valgrind")) {
		RUN(under_valgrind_reads_go_to_the_kernel);
		RUN(bad_sessions_are_refused_with_the_cause);
		return finish_tests();
	}
	RUN(without_perfmon_no_system_call_is_made);
	RUN(without_perfmon_a_session_says_so);
	RUN(calls_are_numbered_from_sysfs);
	RUN(long_arrays_go_down_in_pieces);
	RUN(bad_sessions_are_refused_with_the_cause);
	for (size_t i = 0; i < COUNT_OF(bad_numbers); i++) {
		syscall_file = bad_numbers[i];
		run_test("a_bad_call_number_is_not_used", syscall_file,
			 a_bad_call_number_is_not_used);
	}
	return finish_tests();
}
