/* SPDX-License-Identifier: MIT */
/* A count with its state and causes, and how counts add up.  The library judges them. */
#ifndef PFMON_COUNTS_H
#define PFMON_COUNTS_H

#include <pfm-glue.h>

#include "base/util.h"

/* Counts and sums stop here, which is also the most that the JSON library can hold. */
#define COUNT_MAX ((uint64_t)INT64_MAX)

/* Beside the library's causes: a part of the sum had no context, or no turn. */
#define CAUSE_UNMEASURED (1U << 31)
/* A region was begun and not ended, or its thread ran on. */
#define CAUSE_UNFINISHED (1U << 30)
/* The enabled_ns of a count for which measuring never began. */
#define NEVER_BEGUN_NS 1

struct count {
	uint64_t value; /* scaled to the whole time, if its set ran for a part */
	uint64_t raw;
	uint64_t running_ns; /* of its set; both times may be 0 if it ran throughout */
	uint64_t enabled_ns; /* of all sets */
	uint32_t state; /* PFG_EXACT and so on */
	uint32_t causes;
};

uint64_t add_counts(uint64_t a, uint64_t b);
/* The value of @raw events that were seen in @running_ns out of @enabled_ns. */
uint64_t scale_count(uint64_t raw, uint64_t running_ns, uint64_t enabled_ns);

/* Sets the value and state from the rest. */
void count_judge(struct count *count);
/* For parts of one measurement, whose sets had equal turns: their sum is scaled once. */
void count_pool(struct count *sum, const struct count *count);
/* For counts that are reported apart: each is scaled by its own times. */
void count_add(struct count *sum, const struct count *count);
struct count count_since(const struct pfg_value *now, const struct pfg_value *earlier);

bool count_never_ran(const struct count *count);
bool count_scaled(const struct count *count);
/* "exact", "scaled", "short" or "never ran". */
const char *count_state_name(const struct count *count);

struct cause {
	uint32_t bit;
	const char *name; /* in JSON and CSV */
};

/* Ends with a bit of 0. */
extern const struct cause causes[];
const char *cause_text(uint32_t bit);

#endif
