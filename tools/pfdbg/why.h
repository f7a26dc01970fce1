/* SPDX-License-Identifier: MIT */
/* Answers to "why do I get no samples?", one line each on standard output. */
#ifndef PFDBG_WHY_H
#define PFDBG_WHY_H

#include <stdbool.h>
#include <sys/types.h>

#include "context.h"

/* These are exit statuses too. */
enum verdict {
	NO_CAUSE_FOUND,
	CAUSE_FOUND,
	CANNOT_TELL,
};

/* Examine the machine, then the contexts of one process, or with 0 those of all. */
enum verdict why(pid_t pid);

/* Each of these returns true if it printed a cause. */
bool why_no_interface(void);
bool why_no_pmu(bool is_only_a_note);
bool why_forbidden(pid_t pid);
bool why_no_device(pid_t pid);
bool why_filtered(pid_t pid);
/* With beside_sampler, a context that only counts, or has no events, is taken to be meant so. */
bool why_context(const struct context *earlier, const struct context *now, const char *subject,
		 bool beside_sampler);

/* Mention the permissions that the process lacks for some kinds of context. */
void why_restricted(pid_t pid);

#endif
