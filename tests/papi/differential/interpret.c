// SPDX-License-Identifier: MIT
/* The interpreter's tasks.  Each takes its own steps, and sleeps until the next one may begin. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <papi.h>

#include "loop.h"
#include "run.h"

#define MAX_CHILDREN 8
#define MAX_FILES 128

static struct run *run;
static int files_at_start;
static char tree_path[PATH_MAX];

/* Known to each task's parent. */
static pthread_t threads[MAX_TASKS];
static pid_t processes[MAX_TASKS];

/* Each task's steps as a list, as a search would be counted.  Its parent's join is the last. */
static int first_step[MAX_TASKS], next_step[MAX_STEPS], join_step[MAX_TASKS];

_Noreturn void abandon(const char *accident)
{
	if (!run->accident[0])
		strncpy(run->accident, accident, sizeof(run->accident) - 1);
	kill(0, SIGKILL);
	_exit(EXIT_FAILURE);
}

static void require(bool condition, const char *accident)
{
	if (!condition)
		abandon(accident);
}

/* The other processes would wait for this one until the time ran out. */
static void die_together(int signal)
{
	abandon(sigdescr_np(signal));
}

static void wait_to_begin(const struct step *step)
{
	int *gate = &run->gates[step->after];

	while (!__atomic_load_n(gate, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, gate, FUTEX_WAIT, 0, NULL);
}

static void end_step(int number)
{
	const enum op op = run->program.steps[number].op;
	int *gate;

	if ((op == OP_THREAD || op == OP_FORK) &&
	    !__atomic_fetch_add(&run->arrivals[number], 1, __ATOMIC_ACQ_REL))
		return;
	if (run->outcomes[number].state == BEGUN)
		run->outcomes[number].state = ENDED;
	gate = &run->gates[__atomic_add_fetch(&run->nr_ended, 1, __ATOMIC_ACQ_REL)];
	__atomic_store_n(gate, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, gate, FUTEX_WAKE, INT_MAX);
}

static void take_steps(int task);

/* Returns how the task is to end. */
static enum ending_kind live(int birth)
{
	const int task = run->program.steps[birth].other;

	run->thread_ids[task] = gettid();
	end_step(birth);
	take_steps(task);
	wait_to_begin(&run->program.steps[join_step[task]]);
	return run->program.steps[join_step[task]].kind;
}

static void *run_thread(void *birth)
{
	require(!PAPI_register_thread(), "PAPI_register_thread failed");
	if (live((long)birth) == ENDING_ORDERLY)
		require(!PAPI_unregister_thread(), "PAPI_unregister_thread failed");
	return NULL;
}

static pid_t fork_task(int birth)
{
	const pid_t child = fork();

	if (child)
		return child;
	calls_enter_child();
	live(birth);
	_exit(EXIT_SUCCESS);
}

static void join(pid_t process, pthread_t thread)
{
	int status;

	if (process)
		require(waitpid(process, &status, 0) == process && !status, "a child failed");
	else
		require(!pthread_join(thread, NULL), "pthread_join failed");
}

static void *work_in_thread(void *rounds)
{
	work((long)rounds);
	return NULL;
}

static pid_t work_in_process(const struct step *step)
{
	char rounds[24];
	pid_t child;

	if (step->kind == CHILD_SPAWN) {
		char *const arguments[] = { tree_path, "work", rounds, NULL }, *const none = NULL;

		snprintf(rounds, sizeof(rounds), "%ld", step->rounds);
		return posix_spawn(&child, tree_path, NULL, NULL, arguments, &none) ? -1 : child;
	}
	child = step->kind == CHILD_VFORK ? vfork() : fork();
	if (child)
		return child;
	work(step->rounds);
	_exit(EXIT_SUCCESS);
}

static void run_children(const struct step *step)
{
	pthread_t short_threads[MAX_CHILDREN] = { 0 };
	pid_t children[MAX_CHILDREN] = { 0 };

	for (int i = 0; i < step->times; i++) {
		if (step->kind != CHILD_THREAD)
			children[i] = work_in_process(step);
		else if (pthread_create(&short_threads[i], NULL, work_in_thread,
					(void *)step->rounds))
			children[i] = -1;
		require(children[i] >= 0, "cannot make a short-lived child");
	}
	for (int i = 0; i < step->times; i++)
		join(children[i], short_threads[i]);
}

static void mask_signals(int how)
{
	sigset_t signals;

	sigfillset(&signals);
	sigdelset(&signals, SIGSEGV);
	pthread_sigmask(how, &signals, NULL);
}

static void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus), "cannot move to another CPU");
}

static void touch_fresh_pages(int count)
{
	const size_t size = count * 4096UL;
	volatile char *const pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(pages != MAP_FAILED, "cannot map fresh pages");
	for (size_t offset = 0; offset < size; offset += 4096)
		pages[offset] = 1;
	munmap((void *)pages, size);
}

static int count_files(void)
{
	int count = 0;

	for (int fd = 0; fd < MAX_FILES; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static void take_step(long number)
{
	const struct step *step = &run->program.steps[number];
	struct outcome *outcome = &run->outcomes[number];

	switch (step->op) {
	case OP_WORK:
		work(step->rounds);
		break;
	case OP_FAULT:
		touch_fresh_pages(step->times);
		break;
	case OP_THREAD:
		require(!pthread_create(&threads[step->other], NULL, run_thread, (void *)number),
			"pthread_create failed");
		break;
	case OP_FORK:
		processes[step->other] = fork_task(number);
		require(processes[step->other] > 0, "fork failed");
		break;
	case OP_JOIN:
		join(processes[step->other], threads[step->other]);
		break;
	case OP_CHILDREN:
		run_children(step);
		break;
	case OP_BLOCK:
	case OP_UNBLOCK:
		mask_signals(step->op == OP_BLOCK ? SIG_BLOCK : SIG_UNBLOCK);
		break;
	case OP_MOVE:
		move_to(step->kind);
		break;
	case OP_SHUTDOWN:
		PAPI_shutdown();
		outcome->open_files = count_files() - files_at_start;
		break;
	case OP_INIT:
		outcome->error = calls_init();
		break;
	default:
		calls_take_step(step, outcome, run->thread_ids);
	}
}

static void take_steps(int task)
{
	for (int number = first_step[task]; number >= 0; number = next_step[number]) {
		wait_to_begin(&run->program.steps[number]);
		run->outcomes[number].state = BEGUN;
		take_step(number);
		end_step(number);
	}
}

static void link_steps(void)
{
	memset(first_step, -1, sizeof(first_step));
	for (int number = run->program.length - 1; number >= 0; number--) {
		const struct step *step = &run->program.steps[number];

		next_step[number] = first_step[step->task];
		first_step[step->task] = number;
		if (step->op == OP_JOIN)
			join_step[step->other] = number;
	}
}

void interpreter_init(void)
{
	int error;

	if (readlink("/proc/self/exe", tree_path, sizeof(tree_path) - sizeof("tree")) <= 0)
		err(EXIT_FAILURE, "cannot find this program's directory");
	strcpy(strrchr(tree_path, '/') + 1, "tree");
	files_at_start = count_files();
	error = calls_init();
	if (error)
		errx(EXIT_FAILURE, "%s; this needs the skylake or the zen", PAPI_strerror(error));
}

_Noreturn void interpret(struct run *record)
{
	const int fatal[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };

	run = record;
	for (size_t i = 0; i < sizeof(fatal) / sizeof(*fatal); i++)
		signal(fatal[i], die_together);
	link_steps();
	snprintf(run->component, sizeof(run->component), "%.31s", PAPI_get_component_info(0)->name);
	run->thread_ids[0] = gettid();
	run->gates[0] = 1;
	take_steps(0);
	exit(EXIT_SUCCESS);
}
