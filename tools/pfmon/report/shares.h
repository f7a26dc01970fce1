/* SPDX-License-Identifier: MIT */
/* One event's samples, summed by function, line, file, module, thread or rank. */
#ifndef PFMON_SHARES_H
#define PFMON_SHARES_H

#include "options.h"
#include "results.h"

/* What does not apply to the grouping, or is unknown, is NULL. */
struct share {
	const char *name; /* of the function, thread or rank */
	const char *module;
	const char *file;
	uint32_t line;
	bool inlined; /* wherever it was seen */
	uint64_t self;
	uint64_t total; /* with all that it calls; a sample counts once, even in a recursion */
	uint64_t mark; /* the last stack that was added to the total */
};

/* A frame of some location, and the row that it counts for. */
struct member {
	struct frame frame;
	uint32_t row;
};

struct shares {
	struct share *rows; /* in no order; some may have no samples */
	size_t nr_rows;
	uint64_t samples;
	struct member *members; /* by location, and there innermost first */
	size_t *first_member; /* for each location, and one more */
};

/* @profile is the sum of all units'. */
void shares_build(struct shares *shares, const struct results *results, const struct table *profile,
		  uint32_t event, enum grouping by);
void shares_free(struct shares *shares);

/* Adds samples of the stack @mark, which is not 0. */
void share_add(struct share *share, uint64_t mark, uint64_t samples, bool is_self);
/* The rows that have samples, the hottest first and ending with NULL.  The caller frees it. */
const struct share **shares_ranked(const struct share *rows, size_t count);
/* Whether the user's limits leave a further row, after @count with @samples of their own. */
bool shares_within_limits(const struct shares *shares, const struct options *options, size_t count,
			  uint64_t samples);
/* As shares_ranked(), the functions that a user means by @name. */
const struct share **shares_named(const struct shares *shares, const char *name);

/* The frames of a stack, innermost first.  Zero it and set @stack, then call this until NULL. */
struct member_walk {
	uint32_t stack;
	size_t next, end;
};

const struct member *shares_next_member(const struct shares *shares, const struct results *results,
					struct member_walk *walk);

#endif
