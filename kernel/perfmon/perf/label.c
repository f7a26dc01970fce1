// SPDX-License-Identifier: GPL-2.0
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "perf/label.h"

/* It holds @cred, so no others can come to have that address. */
struct pfm_carrier {
	struct perf_event event;
	const struct cred *cred;
	struct hlist_node node;
	refcount_t refs;
};

static DEFINE_HASHTABLE(carriers, 8);
static DEFINE_SPINLOCK(carriers_lock);

static struct pfm_carrier *find_and_get(const struct cred *cred)
{
	struct pfm_carrier *carrier;

	spin_lock(&carriers_lock);
	hash_for_each_possible(carriers, carrier, node, (unsigned long)cred)
		if (carrier->cred == cred && refcount_inc_not_zero(&carrier->refs))
			break;
	spin_unlock(&carriers_lock);
	return carrier;
}

/* Threads that race here get one each, which does no harm. */
static struct pfm_carrier *add_carrier(void)
{
	struct pfm_carrier *carrier __free(kfree) = kzalloc(sizeof(*carrier), GFP_KERNEL_ACCOUNT);
	int err;

	if (!carrier)
		return ERR_PTR(-ENOMEM);

	carrier->event.attr.type = PERF_TYPE_RAW;
	err = security_perf_event_alloc(&carrier->event);
	if (err)
		return ERR_PTR(err);

	carrier->cred = get_current_cred();
	refcount_set(&carrier->refs, 1);
	spin_lock(&carriers_lock);
	hash_add(carriers, &carrier->node, (unsigned long)carrier->cred);
	spin_unlock(&carriers_lock);
	return_ptr(carrier);
}

int pfm_label_init(struct pfm_label *label)
{
	struct pfm_carrier *carrier;

	if (!IS_ENABLED(CONFIG_SECURITY))
		return 0;

	carrier = find_and_get(current_cred()) ?: add_carrier();
	if (IS_ERR(carrier))
		return PTR_ERR(carrier);

	label->event = &carrier->event;
	return 0;
}

void pfm_label_release(struct pfm_label *label)
{
	struct pfm_carrier *carrier = container_of(label->event, struct pfm_carrier, event);

	if (!label->event || !refcount_dec_and_test(&carrier->refs))
		return;

	spin_lock(&carriers_lock);
	hash_del(&carrier->node);
	spin_unlock(&carriers_lock);
	security_perf_event_free(&carrier->event);
	put_cred(carrier->cred);
	kfree(carrier);
}
