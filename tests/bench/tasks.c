// SPDX-License-Identifier: MIT
/*
 * usage: tasks round-trip|thread|fork TIMES
 * What threaded programs do, with no work between.  Prints what the one-CPU guest ran meanwhile.
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../rig/totals.h"

static int there[2], back[2];

static pthread_t start(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static void *answer(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return unused;
}

static void round_trips(long times)
{
	pthread_t partner;
	char byte = 0;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	partner = start(answer);
	while (times--)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "switching to the partner");
	close(there[1]);
	pthread_join(partner, NULL);
}

static void *nothing(void *unused)
{
	return unused;
}

static void threads(long times)
{
	while (times--)
		pthread_join(start(nothing), NULL);
}

static void forks(long times)
{
	while (times--) {
		const pid_t child = fork();

		if (!child)
			_exit(0);
		if (child < 0 || waitpid(child, NULL, 0) != child)
			err(1, "fork");
	}
}

static uint64_t instructions(void)
{
	return rig_total(RIG_USER_INSTRUCTIONS) + rig_total(RIG_KERNEL_INSTRUCTIONS);
}

int main(int argc, char **argv)
{
	const long times = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	uint64_t before;

	/* No wake-up preempts a batch task, so every repetition takes the same path. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }))
		err(1, "sched_setscheduler");
	before = instructions();
	if (times > 0 && !strcmp(argv[1], "round-trip"))
		round_trips(times);
	else if (times > 0 && !strcmp(argv[1], "thread"))
		threads(times);
	else if (times > 0 && !strcmp(argv[1], "fork"))
		forks(times);
	else
		errx(2, "usage: tasks round-trip|thread|fork TIMES");
	printf("meanwhile: %" PRIu64 "\n", instructions() - before);
	return 0;
}
