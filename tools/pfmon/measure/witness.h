/* SPDX-License-Identifier: MIT */
/*
 * A signal does not say whether it was sent to pfmon alone or to the whole job, in which case the
 * command has it already.  The witness is an idle process of the job, so it gets only the latter.
 */
#ifndef PFMON_WITNESS_H
#define PFMON_WITNESS_H

#include <sys/types.h>

#include "base/util.h"

/* How far apart a sender may signal the processes of a job, one by one. */
#define WITNESS_PATIENCE_NS (100 * NS_PER_MS)

struct witness {
	pid_t pid; /* 0 if there is none */
	int socket;
};

/* The signals to ask about must be blocked.  Only a wait with __WALL sees the process. */
void witness_start(struct witness *witness);
/* Whether @sender has sent it the signal too.  A "no" takes WITNESS_PATIENCE_NS. */
bool witness_saw(const struct witness *witness, int signal, pid_t sender);
void witness_end(struct witness *witness);

#endif
