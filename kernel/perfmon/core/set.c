// SPDX-License-Identifier: GPL-2.0
/* The memory of event sets. */

#include <linux/slab.h>

#include "core/refusal.h"
#include "core/set.h"

/* Where a set keeps each PMD.  Those for software events come last, and most sets lack them. */
u16 pfm_pmd_offset[PFM_NR_PMDS] __ro_after_init;

/* Its size depends on the PMU, and kmalloc() would round it up by half. */
static struct kmem_cache *set_cache __ro_after_init;

static size_t size_for(unsigned long pmds)
{
	return struct_size_t(struct pfm_set, pmds, hweight_long(pmds));
}

void __init pfm_sets_init(void)
{
	unsigned int reg, slot = 0;

	pfm_for_each_reg(reg, pfm_pmu.pmds | PFM_SOFTWARE_PMDS)
		pfm_pmd_offset[reg] = struct_size_t(struct pfm_set, pmds, slot++);
	set_cache = kmem_cache_create("pfm_set", size_for(pfm_pmu.pmds), 0,
				      SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT | SLAB_PANIC, NULL);
}

/* These two return NULL, and leave the reason on the context, if there is no memory. */
struct pfm_set *pfm_set_add(struct pfm_context *ctx, u16 id)
{
	struct pfm_set *set = kmem_cache_zalloc(set_cache, GFP_KERNEL);

	if (!set || xa_insert(&ctx->sets, id, set, GFP_KERNEL_ACCOUNT)) {
		kfree(set);
		pfm_note_refusal(ctx, -ENOMEM, "no memory for set %u", id);
		return NULL;
	}

	set->id = id;
	set->present = pfm_pmu.pmds;
	ctx->nr_sets++;
	return set;
}

/* Put a copy that has the software PMDs too in the place of @set, which has no group. */
struct pfm_set *pfm_set_enlarged(struct pfm_context *ctx, const struct pfm_set *set)
{
	const unsigned long present = set->present | PFM_SOFTWARE_PMDS;
	struct pfm_set *larger = kzalloc(size_for(present), GFP_KERNEL_ACCOUNT);

	if (!larger) {
		pfm_note_refusal(ctx, -ENOMEM, "no memory for the software PMDs of set %u",
				 set->id);
		return NULL;
	}

	*larger = *set;
	memcpy(larger->pmds, set->pmds, flex_array_size(set, pmds, hweight_long(set->present)));
	larger->present = present;

	/* To replace an entry takes no memory. */
	xa_store(&ctx->sets, set->id, larger, GFP_KERNEL_ACCOUNT);
	if (!set->id)
		ctx->first_set = larger;
	return larger;
}

/* Their groups are gone already. */
void pfm_sets_free(struct pfm_context *ctx)
{
	struct pfm_set *set;
	unsigned long id;

	xa_for_each(&ctx->sets, id, set)
		kfree(set);
	xa_destroy(&ctx->sets);
}

struct pfm_set *pfm_set_lookup(struct pfm_context *ctx, u16 id)
{
	struct pfm_set *set = xa_load(&ctx->sets, id);

	if (!set)
		pfm_note_refusal(ctx, -EINVAL, "there is no set %u", id);
	return set;
}
