/* SPDX-License-Identifier: MIT */
/* Each thread's own counts, from a context with PFM_FL_THREAD_COUNTS. */
#ifndef PFG_THREADS_H
#define PFG_THREADS_H

#include "context.h"

/* Has the kernel queue a report for each living thread. */
int pfg_threads_report(const struct pfg_context *context, struct pfg_error *error);

/* Takes the oldest reports, and returns their number, which is below @room if none is left. */
int pfg_threads_take(const struct pfg_context *context, struct pfm_thread_counts *reports,
		     size_t room, struct pfg_error *error);

/* Those of the context's causes that may concern any thread, since no report tells of them. */
uint32_t pfg_threads_causes(const struct pfm_status *status);

/* The value of the plan's event, with @causes from the above.  False if its set is another. */
bool pfg_thread_value(const struct pfg_plan *plan, size_t index,
		      const struct pfm_thread_counts *report, uint32_t causes,
		      struct pfg_value *value);

#endif
