/* SPDX-License-Identifier: MIT */
/* What the library must know about the process that it runs in. */
#ifndef PFG_PROCESS_H
#define PFG_PROCESS_H

#include <pfm-glue/calls.h>
#include <stdbool.h>
#include <sys/types.h>

/* A word that never changes in this process, and has another value in every descendant. */
const volatile uint64_t *pfg_process_word(struct pfg_error *error);

/* gettid(), mostly without the system call.  Signal-safe once pfg_process_word() has succeeded. */
pid_t pfg_thread_id(void);

bool pfg_under_valgrind(void);

#endif
