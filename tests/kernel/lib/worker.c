// SPDX-License-Identifier: GPL-2.0
/* A child process that runs jobs of known length. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "worker.h"

#define LONGEST_NAP_MS 50

#ifdef __x86_64__
#define SYSTEM_CALL "syscall\n"
#define FIRST_ARGUMENT "D"
#define SECOND_ARGUMENT "S"
#define CLOBBERED "rax", "rdx", "rcx", "r11"
#else
#define SYSTEM_CALL "int $0x80\n"
#define FIRST_ARGUMENT "b"
#define SECOND_ARGUMENT "c"
#define CLOBBERED "eax", "edx"
#endif

static void __noreturn serve(struct worker *worker)
{
	/* clang-format off */
	asm volatile("1:	mov %[kill], %%eax\n"
		     SYSTEM_CALL
		     "	xor %%edx, %%edx\n"
		     "	cmp (%[worker]), %%edx\n"
		     "	je 3f\n"
		     "2:	inc %%edx\n"
		     "	mov %%edx, 4(%[worker])\n"
		     "	cmp (%[worker]), %%edx\n"
		     "	jb 2b\n"
		     "	jmp 1b\n"
		     "3:	mov %[exit], %%eax\n"
		     "	xor %[pid], %[pid]\n"
		     SYSTEM_CALL
		     :
		     : [worker] "r"(worker), [kill] "i"(SYS_kill), [exit] "i"(SYS_exit),
		       [pid] FIRST_ARGUMENT(getpid()), SECOND_ARGUMENT(SIGSTOP)
		     : CLOBBERED, "memory");
	/* clang-format on */
	__builtin_unreachable();
}

static struct worker *create(int cpu, uid_t account)
{
	struct worker *worker = mmap(NULL, sizeof(*worker), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid;

	if (worker == MAP_FAILED)
		fail("cannot map a worker's page: %m");
	pid = MUST(or_errno(fork()));
	if (!pid) {
		/* A context is only released once every descriptor is closed. */
		closefrom(STDERR_FILENO + 1);
		if (cpu != ANY_CPU)
			pin_to_cpu(cpu);
		if (account != geteuid()) {
			MUST(or_errno(setresgid(account, account, account)));
			MUST(or_errno(setresuid(account, account, account)));
			MUST(or_errno(prctl(PR_SET_DUMPABLE, 1)));
		}
		MUST(or_errno(prctl(PR_SET_PDEATHSIG, SIGKILL)));
		serve(worker);
	}
	worker->pid = pid;
	worker_wait(worker);
	return worker;
}

struct worker *worker_create(int cpu)
{
	return create(cpu, geteuid());
}

struct worker *worker_create_as(uid_t account)
{
	return create(ANY_CPU, account);
}

void worker_release(struct worker *worker, __u32 rounds)
{
	worker->done = 0;
	worker->limit = rounds;
	MUST(or_errno(kill(worker->pid, SIGCONT)));
}

void worker_wait(struct worker *worker)
{
	int status;

	MUST(or_errno(TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, WUNTRACED))));
	if (!WIFSTOPPED(status))
		fail("the worker ended with status %#x", status);
}

void worker_run(struct worker *worker, __u32 rounds)
{
	worker_release(worker, rounds);
	worker_wait(worker);
}

__u32 worker_progress(const struct worker *worker)
{
	return __atomic_load_n(&worker->done, __ATOMIC_RELAXED);
}

void worker_await_progress(const struct worker *worker)
{
	const __u32 before = worker_progress(worker);

	/*
	 * perf lifts its throttle at each task switch, so a worker that floods on kernel events
	 * can spend every short turn in interrupts.
	 */
	for (int ms = 1; worker_progress(worker) - before < 2; ms += ms < LONGEST_NAP_MS)
		sleep_ms(ms);
}

void worker_await_sleep(const struct worker *worker)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", worker->pid);
	while (strrchr(read_text(path), ')')[2] != 'S')
		sleep_ms(1);
}

__u32 worker_halt(struct worker *worker)
{
	__atomic_store_n(&worker->limit, 1, __ATOMIC_RELAXED);
	worker_wait(worker);
	return worker_progress(worker);
}

void worker_exit(struct worker *worker)
{
	worker_release(worker, 0);
	if (wait_for(worker->pid))
		fail("the worker did not exit cleanly");
}

void monitor(int fd, pid_t thread_or_cpu)
{
	MUST(load_on(fd, thread_or_cpu));
	MUST(pfm_start(fd, NULL));
}

struct pfarg_msg await_message(int fd)
{
	struct pfarg_msg msg;

	if (MUST(or_errno(read(fd, &msg, sizeof(msg)))) != sizeof(msg))
		fail("a short message");
	return msg;
}
