/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Security modules label and judge perf events.  A context's events come and go,
 * so it has one more that is never installed, and carries its creator's label.
 * That is large, so contexts that were made under the same credentials share it.
 * A module that looks beyond the credentials still sees the real events, as they are made.
 */
#ifndef _PERFMON_PERF_LABEL_H
#define _PERFMON_PERF_LABEL_H

#include <linux/security.h>

struct pfm_label {
	struct perf_event *event;
};

int pfm_label_init(struct pfm_label *label);
void pfm_label_release(struct pfm_label *label);

static inline int pfm_label_allow_read(const struct pfm_label *label)
{
	return security_perf_event_read(label->event);
}

static inline int pfm_label_allow_write(const struct pfm_label *label)
{
	return security_perf_event_write(label->event);
}

#endif /* _PERFMON_PERF_LABEL_H */
