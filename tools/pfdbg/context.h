/* SPDX-License-Identifier: MIT */
/* Another process's context, as /proc/PID/fdinfo shows it. */
#ifndef PFDBG_CONTEXT_H
#define PFDBG_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include <linux/perfmon.h>

/* The PMDs that have some property: how many, and the first. */
struct pmd_group {
	unsigned int count;
	unsigned int set;
	unsigned int reg;
};

struct context {
	pid_t holder;
	int fd;
	struct pfm_status status;
	bool has_format;
	bool has_notifier; /* a PMD that counts and would notify, armed or not */
	bool sampled_meanwhile; /* since an earlier look, whatever its PMDs show now */
	unsigned int nr_pmds;
	uint32_t software_events; /* a bit for each PFM_SW_* code */
	unsigned int nr_core_events; /* that were named without PMCs */
	struct pmd_group armed; /* able to overflow, and counting */
	struct pmd_group notifying; /* those of them that notify */
	struct pmd_group disabled; /* armed, but its PMC does not make it count */
	struct pmd_group left_out; /* would notify, but was not written in this round */
};

/* Whether an overflow would bring a sample or a message. */
static inline bool context_samples(const struct context *context)
{
	return context->sampled_meanwhile ||
	       (context->has_format ? context->armed.count : context->notifying.count);
}

/* Fill in all but holder and fd.  False if the text is not a context's. */
bool context_parse(struct context *context, FILE *fdinfo);

/* False if the descriptor is not a context, or is gone. */
bool context_read(struct context *context, pid_t holder, int fd);
bool context_read_again(struct context *now, const struct context *earlier);

#endif
