/* SPDX-License-Identifier: MIT */
/* Whether a count is whole.  Nothing else decides that.  All of it is signal-safe. */
#ifndef PFG_VERDICT_H
#define PFG_VERDICT_H

#include <pfm-glue/registers.h>

/* The PFG_CAUSE_* bits of what the kernel has recorded. */
uint32_t pfg_causes(const struct pfm_status *status);

/* The time for which the target is known to have run while no set counted. */
uint64_t pfg_unseen_ns(const struct pfm_status *status);

/* From raw, active_ns, total_ns and causes, gives the value its state, coverage and count. */
void pfg_judge(struct pfg_value *value);

/* Turns a value into the part of it that came after an earlier one.  It keeps all its causes. */
void pfg_value_since(struct pfg_value *value, const struct pfg_value *earlier);

/* Of counters that ran side by side, as on the boxes of a socket.  Begin with zeroes. */
struct pfg_sum {
	struct pfg_value value;
	unsigned int nr_parts, nr_never_ran;
};

void pfg_sum_add(struct pfg_sum *sum, const struct pfg_value *part);
/* Each part keeps its own scaling, since their loads differ.  The times are the parts' mean. */
struct pfg_value pfg_sum_value(const struct pfg_sum *sum);

#endif
