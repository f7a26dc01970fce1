/* SPDX-License-Identifier: MIT */
/*
 * A PAPI program, as a list of steps.  Each step belongs to a task: a thread, or the first thread
 * of a process.  Task 0 is the program itself, and begins with PAPI initialised.  An event set is
 * named by its slot, and a forked child has copies of its parent's sets in the same slots.
 */
#ifndef DIFFERENTIAL_PROGRAM_H
#define DIFFERENTIAL_PROGRAM_H

#include <stdbool.h>
#include <stdio.h>

#define MAX_STEPS 200
#define MAX_TASKS 8
#define MAX_SLOTS 4

enum op {
	OP_WORK, /* rounds */
	OP_FAULT, /* times */
	OP_THREAD, /* other */
	OP_FORK, /* other */
	OP_JOIN, /* other, which ends; kind */
	OP_CHILDREN, /* times, rounds, kind; they work and end within the step */
	OP_BLOCK, /* all signals */
	OP_UNBLOCK,
	OP_MOVE, /* kind is the CPU */
	OP_SHUTDOWN,
	OP_INIT,

	/* The rest have a slot. */
	OP_CREATE,
	OP_DESTROY,
	OP_ADD, /* event */
	OP_REMOVE, /* event */
	OP_MULTIPLEX,
	OP_INHERIT,
	OP_ATTACH, /* other */
	OP_DETACH,
	OP_DOMAIN, /* kind is the domain */
	OP_OVERFLOW, /* event, period or 0, the handler's rounds and kind */
	OP_PROFIL, /* event, period or 0, kind */
	OP_START,
	OP_RESET,

	/* The rest give values. */
	OP_STOP,
	OP_READ,
	OP_PEEK, /* a read that does not wait for other tasks to end their work */
	OP_ACCUM,
	OP_REGIONS, /* times: start, work rounds, stop; gives the sums */
	NR_OPS
};

enum child_kind {
	CHILD_THREAD,
	CHILD_FORK,
	CHILD_VFORK,
	CHILD_SPAWN,
	NR_CHILD_KINDS
};

enum ending_kind {
	ENDING_ORDERLY,
	ENDING_ABRUPT /* a thread does not unregister */
};

enum handler_kind {
	HANDLER_PLAIN,
	HANDLER_READS,
	HANDLER_ACCUMULATES,
	HANDLER_RESTARTS, /* it stops the set for the time of its work */
	NR_HANDLER_KINDS
};

enum profile_kind {
	PROFILE_EVERYWHERE,
	PROFILE_LOOP
};

struct step {
	enum op op;
	int task, other;
	int slot, event;
	int kind, times, period;
	long rounds;

	/* It begins when so many steps have ended.  Tasks that cannot affect each other overlap. */
	int after;
};

struct program {
	bool is_fresh; /* it begins with an exec, and not in a process that has initialised PAPI */
	int length;
	struct step steps[MAX_STEPS];
};

#define has_slot(step) ((step)->op >= OP_CREATE)
#define gives_values(step) ((step)->op >= OP_STOP)

/* generate.c */
void generate(struct program *program, unsigned long seed);
void copy_without(struct program *copy, const struct program *program, int first, int count);

/* print.c */
void print_step(FILE *out, const struct step *step);

#endif
