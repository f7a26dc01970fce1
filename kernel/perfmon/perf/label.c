// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "perf/label.h"

int pfm_label_init(struct pfm_label *label)
{
	struct perf_event *event;
	int err;

	if (!IS_ENABLED(CONFIG_SECURITY))
		return 0;

	event = kzalloc(sizeof(*event), GFP_KERNEL_ACCOUNT);
	if (!event)
		return -ENOMEM;

	event->attr.type = PERF_TYPE_RAW;
	err = security_perf_event_alloc(event);
	if (err) {
		kfree(event);
		return err;
	}
	label->event = event;
	return 0;
}

void pfm_label_release(struct pfm_label *label)
{
	if (label->event)
		security_perf_event_free(label->event);
	kfree(label->event);
}
