// SPDX-License-Identifier: MIT
#include "threads.h"

#include <sys/ioctl.h>

#include "internal.h"
#include "verdict.h"

/* A request holds the size of its argument, in so many bits. */
#define REPORTS_PER_CALL (_IOC_SIZEMASK / sizeof(struct pfm_thread_counts))

int pfg_threads_report(const struct pfg_context *context, struct pfg_error *error)
{
	if (ioctl(context->fd, PFM_IOC_REPORT_THREADS, 0))
		return pfg_explain(context->fd, "cannot ask for the threads' counts", error);
	return 0;
}

int pfg_threads_take(const struct pfg_context *context, struct pfm_thread_counts *reports,
		     size_t room, struct pfg_error *error)
{
	size_t taken = 0;

	while (taken < room) {
		const size_t wanted = room - taken < REPORTS_PER_CALL ? room - taken :
									REPORTS_PER_CALL;
		const int got = ioctl(context->fd, PFM_IOC_READ_THREADS(wanted), reports + taken);

		/* What was taken has left the queue, so the failure must wait for the next call. */
		if (got < 0 && !taken)
			return pfg_explain(context->fd, "cannot read the threads' counts", error);
		taken += got > 0 ? got : 0;
		if (got < (int)wanted)
			break;
	}
	return (int)taken;
}

uint32_t pfg_threads_causes(const struct pfm_status *status)
{
	return pfg_causes(status) & ~PFG_CAUSE_PRIVILEGED_EXEC;
}

bool pfg_thread_value(const struct pfg_plan *plan, size_t index,
		      const struct pfm_thread_counts *report, uint32_t causes,
		      struct pfg_value *value)
{
	const struct pfg_slot slot = plan->slots[index];

	if (slot.set != report->set)
		return false;
	*value = (struct pfg_value){
		.raw = report->values[slot.pmd],
		.active_ns = report->act_duration,
		.total_ns = report->enabled_duration,
		.causes = causes |
			  (report->flags & PFM_THREAD_PRIVILEGED ? PFG_CAUSE_PRIVILEGED_EXEC : 0),
	};
	pfg_judge(value);
	return true;
}
