// SPDX-License-Identifier: MIT
/* Programs whose profiles are known.  usage: workload NAME [NUMBER [DIRECTORY OF THE PLUGINS]] */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

#define MILLION 1000000UL
#define KEPT static __attribute__((noipa))

static unsigned long number;
static const char *plugins;
static pthread_barrier_t barrier;

KEPT void sixty(unsigned long instructions)
{
	burn(instructions); /* the line of sixty */
}

KEPT void thirty(unsigned long instructions)
{
	burn(instructions);
}

KEPT void method(unsigned long instructions) __asm__("_ZN6solver4GridIdE5relaxEm");
KEPT void method(unsigned long instructions)
{
	burn(instructions);
}

/* Returns where the function was. */
static void *run_plugin(const char *name, unsigned long instructions)
{
	void (*function)(unsigned long instructions);
	char path[4096];
	void *library;

	snprintf(path, sizeof(path), "%s/lib%s.so", plugins, name);
	library = dlopen(path, RTLD_NOW);
	function = library ? dlsym(library, name) : NULL;
	if (!function)
		errx(1, "%s", dlerror());
	function(instructions);
	dlclose(library);
	return function;
}

static pthread_t start(void *(*body)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 * 1024);
	if (pthread_create(&thread, &attributes, body, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static void run_threads(void *(*body)(void *), unsigned long count)
{
	pthread_t threads[count];

	pthread_barrier_init(&barrier, NULL, count);
	for (unsigned long i = 0; i < count; i++)
		threads[i] = start(body);
	for (unsigned long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void *share(void *unused)
{
	sixty(20 * MILLION);
	thirty(10 * MILLION);
	return unused;
}

static void shares(void)
{
	run_threads(share, 3);
	for (int i = 0; i < 2; i++)
		run_plugin("alpha", 5 * MILLION);
}

/* Each library lives for a few periods of 10,000, far less than a millisecond. */
static void swap(void)
{
	for (unsigned long i = 0; i < number; i++)
		if (run_plugin("alpha", 30000) != run_plugin("gamma", 10000))
			errx(1, "the libraries were not at one address");
}

static void *meet(void *unused)
{
	pthread_barrier_wait(&barrier);
	sixty(100000);
	return unused;
}

static void crowd(void)
{
	run_threads(meet, number);
}

static void *meet_and_wait(void *unused)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&mutex);
	sixty(100000);
	pthread_mutex_unlock(&mutex);
	return unused;
}

/* A crowd of which one works at a time. */
static void queue(void)
{
	run_threads(meet_and_wait, number);
}

static void parade(void)
{
	for (unsigned long i = 0; i < number; i++)
		run_threads(meet, 1);
}

static void *brief(void *unused)
{
	pthread_barrier_wait(&barrier);
	sixty(89000);
	return unused;
}

/* 50 threads do 89% of the work, so many of them at a time. */
static void briefs(void)
{
	for (unsigned long i = 0; i < 50; i += number)
		run_threads(brief, number);
	thirty(550000);
}

KEPT void inner(unsigned long instructions)
{
	sixty(instructions);
	burn(2);
}

KEPT void outer(void)
{
	inner(3 * MILLION);
	sixty(MILLION);
	burn(2);
}

static void plain(void)
{
	sixty(number);
}

static void mangled(void)
{
	method(MILLION);
}

static void family(void)
{
	char *const arguments[] = { "spawned", "plain", "4000000", NULL };
	pid_t child = fork();

	if (!child) {
		thirty(2 * MILLION);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ))
		errx(1, "cannot spawn");
	waitpid(child, NULL, 0);
	run_threads(meet, 1);
}

static void *replace(void *unused)
{
	thirty(MILLION);
	execl("/proc/self/exe", "replaced", "plain", "2000000", NULL);
	return unused;
}

static void thread_exec(void)
{
	run_threads(replace, 1);
}

static void *await(void *unused)
{
	pthread_barrier_wait(&barrier);
	sixty(2 * MILLION);
	return unused;
}

static void wait_for_sigusr1(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	puts("ready");
	fflush(stdout);
	while (sigwaitinfo(&signals, NULL) < 0)
		;
}

static void block(int signal)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, signal);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

/* Two threads exist before SIGUSR1, and one starts after it. */
static void gated(void)
{
	pthread_t threads[3];

	block(SIGUSR1);
	pthread_barrier_init(&barrier, NULL, 3);
	threads[0] = start(await);
	threads[1] = start(await);
	wait_for_sigusr1();
	threads[2] = start(await);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	run_plugin("alpha", MILLION);
}

static void gated_family(void)
{
	block(SIGUSR1);
	wait_for_sigusr1();
	family();
}

static int sigusr1_has_come(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGUSR1);
}

static void *relay(void *unused)
{
	pthread_detach(pthread_self());
	usleep(3000);
	if (!sigusr1_has_come()) {
		start(relay);
		return unused;
	}
	sixty(20 * MILLION);
	_exit(0);
}

/* Each thread starts the next and ends, until SIGUSR1. */
static void churn(void)
{
	block(SIGUSR1);
	start(relay);
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}

static atomic_ulong nr_born;
static atomic_bool turning = 1;
static sem_t leave, done;

static void *turn(void *unused)
{
	pthread_detach(pthread_self());
	if (++nr_born > number)
		sem_post(&leave);
	if (nr_born <= number || !sigusr1_has_come()) {
		start(turn);
	} else {
		/* The thread that was just let go must be gone, or it would work too. */
		usleep(50000);
		turning = 0;
		for (unsigned long i = 0; i < number; i++)
			sem_post(&leave);
	}
	sem_wait(&leave);
	if (!turning) {
		sixty(400000);
		sem_post(&done);
	}
	return unused;
}

/* So many threads live, and replace each other without a pause.  At SIGUSR1 each of them works. */
static void turnover(void)
{
	block(SIGUSR1);
	sem_init(&leave, 0, 0);
	sem_init(&done, 0, 0);
	start(turn);
	puts("ready");
	fflush(stdout);
	for (unsigned long i = 0; i < number; i++)
		sem_wait(&done);
}

static void *nothing(void *unused)
{
	return unused;
}

static void use_ids(void)
{
	for (unsigned long i = 0; i < number; i++)
		run_threads(nothing, 1);
}

static void *work_and_stay(void *unused)
{
	sixty(400000);
	sem_post(&done);
	for (;;)
		pause();
	return unused;
}

/* 14 processes in turn.  In each a second thread works, and so many microseconds later the first. */
static void pairs(void)
{
	sem_init(&done, 0, 0);
	for (int i = 0; i < 14; i++) {
		if (!fork()) {
			start(work_and_stay);
			sem_wait(&done);
			usleep(number);
			thirty(100000);
			_exit(0);
		}
		wait(NULL);
	}
}

static void *stay(void *unused)
{
	sem_post(&done);
	for (;;)
		pause();
	return unused;
}

/* So many threads are alive together for a while. */
static void linger(void)
{
	sem_init(&done, 0, 0);
	for (unsigned long i = 0; i < number; i++) {
		start(stay);
		sem_wait(&done);
	}
	usleep(50000);
}

/* The same from SIGUSR1 on, and they stay. */
static void throng(void)
{
	block(SIGUSR1);
	wait_for_sigusr1();
	linger();
	puts("started");
	fflush(stdout);
	pause();
}

/* So many children, and then one every 5 ms.  At SIGUSR1 they all end, and it prints how many. */
static void server(void)
{
	unsigned long children = 0;
	int ends[2];
	char byte;

	block(SIGUSR1);
	if (pipe(ends))
		err(1, "pipe");
	while (!sigusr1_has_come()) {
		if (!fork()) {
			close(ends[1]);
			_exit((int)read(ends[0], &byte, 1));
		}
		if (++children == number) {
			puts("ready");
			fflush(stdout);
		}
		if (children >= number)
			usleep(5000);
	}
	close(ends[1]);
	while (wait(NULL) > 0)
		;
	printf("children %lu\n", children);
	fflush(stdout);
}

static long kib_of_parent(void)
{
	char line[256];
	long kib = -1;
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%d/status", getppid());
	status = fopen(line, "r");
	while (status && kib < 0 && fgets(line, sizeof(line), status))
		if (!strncmp(line, "RssAnon:", 8))
			kib = strtol(line + 8, NULL, 10);
	if (kib < 0)
		errx(1, "cannot learn the parent's memory");
	fclose(status);
	return kib;
}

/* An unmapping has no record, so a profiler keeps each of these, while a fork stays cheap. */
static void map_briefly(unsigned long index)
{
	void *const place = (char *)0x10000000 + 2 * index * getpagesize();

	if (mmap(place, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != place)
		errx(1, "cannot map code at %p", place);
	munmap(place, 1);
}

/* Prints by how many KiB its parent grows over so many children, each with 500 mappings to its name. */
static void brood(void)
{
	long before;

	for (int i = 1; i < 500; i++)
		map_briefly(i);
	usleep(250000);
	before = kib_of_parent();
	for (unsigned long i = 1; i <= number; i++) {
		if (!fork()) {
			map_briefly(500);
			_exit(0);
		}
		wait(NULL);
		if (i % 30 == 0)
			usleep(250000);
	}
	printf("growth %ld\n", kib_of_parent() - before);
}

static void *dawdle(void *unused)
{
	thirty(MILLION);
	usleep(100000);
	return replace(unused);
}

static void late_exec(void)
{
	run_threads(dawdle, 1);
}

static void *load_alpha(void *unused)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/libalpha.so", plugins);
	if (!dlopen(path, RTLD_NOW))
		errx(1, "%s", dlerror());
	return unused;
}

/* One thread maps the code that another runs. */
static void borrowed(void)
{
	run_threads(load_alpha, 1);
	run_plugin("alpha", MILLION);
}

/* As a pager does, it tidies up at Ctrl-Z, and then stops itself. */
static void pager(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	block(SIGTSTP);
	printf("ready %d\n", getpid());
	fflush(stdout);
	sigwaitinfo(&signals, NULL);
	usleep(20000);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	sixty(2 * MILLION);
	puts("resumed");
}

/* SIGWINCH is ignored, yet it wakes a traced program. */
static void epoll(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	const int fd = epoll_create1(0);
	int ends[2], result;

	if (pipe(ends) || epoll_ctl(fd, EPOLL_CTL_ADD, ends[0], &event))
		err(1, "cannot wait for a pipe");
	if (!fork()) {
		usleep(30000);
		kill(getppid(), SIGWINCH);
		usleep(30000);
		_exit(write(ends[1], "", 1) != 1);
	}
	result = epoll_wait(fd, &event, 1, -1);
	printf("epoll_wait: %d\n", result < 0 ? -errno : result);
	wait(NULL);
}

KEPT void touch(volatile char *page)
{
	*page = 1;
}

/* So many page faults and migrations, and as many sleeps. */
static void software(void)
{
	const size_t page = getpagesize();
	char *const pages = mmap(NULL, (number + 1) * page, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cpu_set_t cpus;

	for (unsigned long i = 0; i < number; i++) {
		touch(pages + i * page);
		CPU_ZERO(&cpus);
		CPU_SET(i % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "sched_setaffinity");
		usleep(1000);
	}
}

static volatile sig_atomic_t arrivals;

static void note_arrival(int signal)
{
	(void)signal;
	arrivals++;
}

/* Prints how often the signal came before its input ended. */
static void listener(void)
{
	signal((int)number, note_arrival);
	sixty(MILLION);
	printf("ready %d\n", getpid());
	fflush(stdout);
	while (getchar() != EOF)
		;
	printf("arrivals %d\n", arrivals);
}

/* Works under a 1 kHz timer, while the parent cannot drain for 0.1 s. */
static void ticking(void)
{
	const struct itimerval period = { { .tv_usec = 1000 }, { .tv_usec = 1000 } };
	const pid_t parent = getppid();

	if (!fork()) {
		kill(parent, SIGSTOP);
		usleep(100000);
		kill(parent, SIGCONT);
		_exit(0);
	}
	signal(SIGALRM, note_arrival);
	setitimer(ITIMER_REAL, &period, NULL);
	usleep(10000);
	sixty(number);
}

static void forever(void)
{
	for (;;)
		thirty(MILLION);
}

/* The parent cannot drain meanwhile. */
static void unread(void)
{
	kill(getppid(), SIGSTOP);
	sixty(number);
	kill(getppid(), SIGCONT);
}

static void unread_swap(void)
{
	kill(getppid(), SIGSTOP);
	swap();
	kill(getppid(), SIGCONT);
}

/* libalpha.so keeps its inode, and gets the contents of libgamma.so. */
static void rewrite(void)
{
	kill(getppid(), SIGSTOP);
	run_plugin("alpha", number);
	if (chdir(plugins) || system("cat libgamma.so >libalpha.so"))
		warnx("cannot rewrite the library");
	kill(getppid(), SIGCONT);
}

static void calls(void)
{
	for (unsigned long i = 0; i < number; i++)
		syscall(SYS_getppid);
}

static void clocks(void)
{
	for (unsigned long i = 0; i < number; i++)
		time(NULL);
}

static void generated(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const unsigned char code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *const page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	((void (*)(unsigned long))memcpy(page, code, sizeof(code)))(MILLION);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = {
		{ "shares", shares },
		{ "swap", swap },
		{ "crowd", crowd },
		{ "parade", parade },
		{ "queue", queue },
		{ "chain", outer },
		{ "plain", plain },
		{ "mangled", mangled },
		{ "family", family },
		{ "thread-exec", thread_exec },
		{ "gated", gated },
		{ "gated-family", gated_family },
		{ "churn", churn },
		{ "listener", listener },
		{ "ticking", ticking },
		{ "forever", forever },
		{ "unread", unread },
		{ "calls", calls },
		{ "clocks", clocks },
		{ "generated", generated },
		{ "unread-swap", unread_swap },
		{ "rewrite", rewrite },
		{ "briefs", briefs },
		{ "turnover", turnover },
		{ "late-exec", late_exec },
		{ "borrowed", borrowed },
		{ "pager", pager },
		{ "epoll", epoll },
		{ "software", software },
		{ "use-ids", use_ids },
		{ "pairs", pairs },
		{ "linger", linger },
		{ "throng", throng },
		{ "server", server },
		{ "brood", brood },
	};

	number = argc > 2 ? strtoul(argv[2], NULL, 0) : 0;
	plugins = argc > 3 ? argv[3] : "build/tests/pfmon";
	for (size_t i = 0; argc > 1 && i < sizeof(programs) / sizeof(programs[0]); i++) {
		if (!strcmp(argv[1], programs[i].name)) {
			programs[i].run();
			return 0;
		}
	}
	errx(2, "no such workload");
}
