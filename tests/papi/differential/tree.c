// SPDX-License-Identifier: MIT
/*
 * A command for pfmon to measure: a random tree of threads and processes, with a known count.
 *
 *   tree show SEED        prints the tree, and last its instructions
 *   tree run SEED [NODE]  is that node, by default the root, which the caller starts as shown
 *   tree work ROUNDS      only works
 */
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"
#include "random.h"

#define MAX_NODES 10

/* A shell's own start is well under 1% of its node, and any node is well over 1% of all. */
#define LEAST_ROUNDS 200000
#define MOST_ROUNDS 400000
#define SHELL_ROUNDS 1200000

/* Every process holds this pipe open, so the root can wait for orphans. */
#define LIFELINE_READ 8
#define LIFELINE_WRITE 9

enum kind {
	THREAD,
	FORK,
	FORK_EXEC,
	VFORK_EXEC,
	SPAWN,
	SHELL,
	THREAD_EXEC,
	ORPHAN,
	NR_KINDS
};

static const char *const kind_names[NR_KINDS] = {
	[THREAD] = "thread",
	[FORK] = "fork",
	[FORK_EXEC] = "fork and exec",
	[VFORK_EXEC] = "vfork and exec",
	[SPAWN] = "posix_spawn",
	[SHELL] = "sh -c",
	[THREAD_EXEC] = "fork, and exec by a second thread",
	[ORPHAN] = "fork twice, to be an orphan",
};

/* It works, starts its children, works as much again beside them, and waits for them. */
static struct node {
	enum kind kind;
	int parent;
	long rounds;
	pthread_t thread;
	pid_t process;
} nodes[MAX_NODES];

static int nr_nodes;
static char *self, *seed;

static void plant(void)
{
	seed_random(atol(seed));
	nr_nodes = between(2, MAX_NODES);
	for (int i = 0; i < nr_nodes; i++) {
		nodes[i].kind = one_in(4) ? THREAD : between(0, NR_KINDS - 1);
		if (!i)
			nodes[i].kind = one_in(4) ? SHELL : FORK_EXEC;
		nodes[i].parent = i ? between(0, i - 1) : -1;
		nodes[i].rounds = between(LEAST_ROUNDS, MOST_ROUNDS) / 2;
		if (nodes[i].kind == SHELL)
			nodes[i].rounds += SHELL_ROUNDS / 2;
	}
}

static long show(int number, int depth)
{
	long instructions = 2 * nodes[number].rounds * INSTRUCTIONS;

	printf("%*s%s: %ld instructions\n", 2 * depth, "", kind_names[nodes[number].kind],
	       instructions);
	for (int i = number + 1; i < nr_nodes; i++)
		if (nodes[i].parent == number)
			instructions += show(i, depth + 1);
	return instructions;
}

static void run(int number);

static void *run_thread(void *number)
{
	run((long)number);
	return NULL;
}

static void *exec_node(void *arguments)
{
	execv(self, arguments);
	_exit(EXIT_FAILURE);
}

static _Noreturn void run_forked(long number, char **arguments)
{
	struct node *node = &nodes[number];

	if (node->kind == FORK_EXEC)
		exec_node(arguments);
	if (node->kind == THREAD_EXEC) {
		if (!pthread_create(&node->thread, NULL, exec_node, arguments))
			pause();
		_exit(EXIT_FAILURE);
	}
	if (node->kind != ORPHAN || !fork())
		run(number);
	_exit(EXIT_SUCCESS);
}

static pid_t start_process(long number)
{
	char text[24], line[PATH_MAX];
	char *arguments[] = { self, "run", seed, text, NULL };
	char *shell[] = { "/bin/sh", "-c", line, self, NULL };
	const enum kind kind = nodes[number].kind;
	char **spawned = kind == SHELL ? shell : arguments;
	pid_t child;

	snprintf(text, sizeof(text), "%ld", number);
	/* The second command keeps the shell from replacing itself. */
	snprintf(line, sizeof(line), "\"$0\" run %s %ld; exit", seed, number);
	if (kind == SHELL || kind == SPAWN)
		return posix_spawn(&child, *spawned, NULL, NULL, spawned, environ) ? -1 : child;

	child = kind == VFORK_EXEC ? vfork() : fork();
	if (child)
		return child;
	if (kind == VFORK_EXEC)
		exec_node(arguments);
	run_forked(number, arguments);
}

static void start(long number)
{
	struct node *node = &nodes[number];

	if (node->kind == THREAD ? pthread_create(&node->thread, NULL, run_thread, (void *)number) :
				   (node->process = start_process(number)) < 0)
		errx(EXIT_FAILURE, "cannot start node %ld", number);
}

static void await(int number)
{
	const struct node *node = &nodes[number];
	int status;

	if (node->kind == THREAD ? pthread_join(node->thread, NULL) :
				   waitpid(node->process, &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "node %d failed", number);
}

static void run(int number)
{
	work(nodes[number].rounds);
	for (int i = number + 1; i < nr_nodes; i++)
		if (nodes[i].parent == number)
			start(i);
	work(nodes[number].rounds);
	for (int i = number + 1; i < nr_nodes; i++)
		if (nodes[i].parent == number)
			await(i);
}

static void run_root(void)
{
	int ends[2];
	char byte;

	if (pipe(ends) || dup2(ends[0], LIFELINE_READ) < 0 || dup2(ends[1], LIFELINE_WRITE) < 0 ||
	    close(ends[1]))
		err(EXIT_FAILURE, "cannot make a pipe");
	run(0);
	if (close(LIFELINE_WRITE) || read(LIFELINE_READ, &byte, 1))
		err(EXIT_FAILURE, "cannot wait for the orphans");
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "work") && atol(argv[2]) > 0) {
		work(atol(argv[2]));
		return EXIT_SUCCESS;
	}
	if (argc < 3 || (strcmp(argv[1], "show") && strcmp(argv[1], "run")))
		errx(EXIT_FAILURE, "usage: tree show SEED | run SEED [NODE] | work ROUNDS");
	self = argv[0];
	seed = argv[2];
	plant();
	if (!strcmp(argv[1], "show"))
		printf("%ld\n", show(0, 0));
	else if (argc == 3)
		run_root();
	else
		run(strtoul(argv[3], NULL, 10) % nr_nodes);
	return EXIT_SUCCESS;
}
