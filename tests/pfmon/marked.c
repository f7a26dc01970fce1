// SPDX-License-Identifier: MIT
/* usage: marked SCENE.  Regions with known work: nothing else in the program does arithmetic. */
#include <errno.h>
#include <pfm-glue.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

/* Three instructions a round, of which one is a branch. */
static void add_scalars(unsigned long rounds)
{
	__asm__ volatile("1: addsd %%xmm1, %%xmm1; dec %0; jnz 1b" : "+r"(rounds) : : "cc", "xmm1");
}

static void add_pairs(unsigned long rounds)
{
	__asm__ volatile("1: addpd %%xmm1, %%xmm1; dec %0; jnz 1b" : "+r"(rounds) : : "cc", "xmm1");
}

static void region(const char *name, unsigned long rounds)
{
	pfg_region_begin(name);
	add_scalars(rounds);
	pfg_region_end(name);
}

static void *nest(void *unused)
{
	add_scalars(7);
	pfg_region_begin("outer");
	for (int i = 0; i < 3; i++)
		region("inner", 10000);
	add_pairs(10000);
	pfg_region_end("outer");
	add_scalars(7);
	return unused;
}

static void threads(void)
{
	pthread_t others[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&others[i], NULL, nest, NULL);
	nest(NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(others[i], NULL);
}

/* More of them than the test allows open files. */
static void throng(void)
{
	for (int i = 0; i < 100; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, nest, NULL);
		pthread_join(thread, NULL);
	}
}

static void descend(int depth)
{
	pfg_region_begin("recursive");
	add_scalars(100);
	if (depth > 1)
		descend(depth - 1);
	pfg_region_end("recursive");
}

static void shapes(void)
{
	char name[8];

	descend(50);
	pfg_region_begin("first");
	add_scalars(1);
	pfg_region_begin("second");
	add_scalars(20);
	pfg_region_end("first");
	add_scalars(300);
	pfg_region_end("second");
	for (int i = 0; i < 4; i++) {
		snprintf(name, sizeof(name), "step%d", i % 2);
		region(name, 1000 + i % 2);
	}
	region("=\"a\",\n\xff", 5);
}

static void family(void)
{
	pfg_region_begin("across");
	add_scalars(10);
	if (!fork()) {
		add_scalars(5000);
		pfg_region_end("across");
		region("both", 200);
		_exit(0);
	}
	wait(NULL);
	pfg_region_end("across");
	region("both", 100);
}

static void crash(void)
{
	region("done", 100);
	region("cut", 100);
	pfg_region_end("never begun");
	pfg_region_begin("cut");
	add_scalars(100);
	raise(SIGKILL);
}

static void long_name(void)
{
	char name[PFG_REGION_NAME_MAX + 1] = "";

	region(memset(name, 'a', PFG_REGION_NAME_MAX - 1), 1);
	region(memset(name, 'a', PFG_REGION_NAME_MAX), 1);
}

static void steady(void)
{
	for (int i = 0; i < 400; i++) {
		pfg_region_begin("steady");
		burn(50000);
		pfg_region_end("steady");
	}
}

/* Prints errno after a pair, and the next free descriptor. */
static void traces(void)
{
	errno = EDOM;
	region("any", 1);
	printf("%s ", errno == EDOM ? "kept" : "lost");
	printf("%d\n", dup(0));
}

/* A clock is read through the descriptor. */
static void closing(void)
{
	region("both", 100);
	closefrom(3);
	region("both", 100);
}

static void lingering(void)
{
	region("early", 100);
	printf("%d\n", getpid());
	fflush(stdout);
	pause();
}

static void unmarked(void)
{
	add_scalars(3000000);
	add_pairs(1000000);
}

static void streaming(void)
{
	static long line;

	for (int i = 0; i < 4000000; i++)
		__asm__ volatile("movnti %1, %0" : "=m"(line) : "r"(0L));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "threads", threads },	    { "throng", throng },   { "shapes", shapes },
		{ "family", family },	    { "crash", crash },	    { "long-name", long_name },
		{ "steady", steady },	    { "traces", traces },   { "unmarked", unmarked },
		{ "streaming", streaming }, { "closing", closing }, { "lingering", lingering },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
