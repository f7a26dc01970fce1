/* SPDX-License-Identifier: MIT */
/* One run of a program on one library.  All of the program's processes share this record. */
#ifndef DIFFERENTIAL_RUN_H
#define DIFFERENTIAL_RUN_H

#include <sys/types.h>

#include "model.h"

enum library {
	OURS,
	DEBIANS
};

/* By event.  A profile's one bucket is its element of calls[]. */
struct samples {
	unsigned long long calls[MAX_EVENTS], in_loop[MAX_EVENTS];
};

struct outcome {
	enum {
		NOT_REACHED,
		BEGUN,
		SKIPPED, /* an earlier call on its set was refused */
		ENDED
	} state;
	int error; /* PAPI's */
	int open_files; /* more than the program began with */
	long long values[MAX_EVENTS]; /* by position */
	struct samples samples;
};

struct run {
	struct program program;
	int patience_ms;

	struct outcome outcomes[MAX_STEPS];
	char component[32];
	char accident[128]; /* what ended it early */
	char errors[4096]; /* its standard error */

	pid_t thread_ids[MAX_TASKS];
	int nr_ended;
	int gates[MAX_STEPS + 1]; /* futexes: whether so many steps have ended */
	int arrivals[MAX_STEPS]; /* parent and child end a new task's step together */
};

/* launch.c.  The result lasts until the next launch on that library. */
const struct run *launch(const struct program *program, enum library library);

/* Returns only if this is none of the options that launch() gives to copies of this binary. */
void obey_launcher(const char *option);

/* interpret.c */
void interpreter_init(void);
_Noreturn void interpret(struct run *record);
_Noreturn void abandon(const char *accident);

/* calls.c */
int calls_init(void);
void calls_enter_child(void);
void calls_take_step(const struct step *step, struct outcome *outcome, const pid_t *thread_ids);

#endif
