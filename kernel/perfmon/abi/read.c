// SPDX-License-Identifier: GPL-2.0
/* Reading PMDs.  Of each 176-byte element, only the fields that matter are copied. */

#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "abi/read.h"
#include "abi/vector.h"
#include "core/refusal.h"
#include "engine/events.h"
#include "engine/live.h"

struct pfm_reading {
	u32 name; /* reg_num, then reg_set */
	u64 value;
	u64 last_reset;
	u64 switch_left;
};

struct pfm_readings {
	struct pfm_reading *end; /* of those to read, and afterwards of those read */
	struct pfm_reading readings[PFM_PMD_BATCH];
};

static int refuse_read(struct pfm_context *ctx, u32 name)
{
	const struct pfm_set *set = pfm_set_find(ctx, upper_16_bits(name));
	const unsigned int reg = lower_16_bits(name);

	if (!set)
		return -EINVAL;
	if (!pfm_reg_is_in(reg, set->present))
		return pfm_refuse_register(ctx, reg, true);
	return pfm_refuse(ctx, -EINVAL, "PMD%u of set %u has never been written", reg, set->id);
}

/* Returns the first reading that names no PMD, or NULL. */
static __always_inline struct pfm_reading *read_each(struct pfm_context *ctx,
						     struct pfm_readings *batch)
{
	struct pfm_reading *reading = batch->readings;

	do {
		struct pfm_set *set = pfm_set_find(ctx, upper_16_bits(reading->name));
		const unsigned int reg = lower_16_bits(reading->name);
		const struct pfm_pmd *pmd;

		if (unlikely(!set || reg >= PFM_NR_PMDS || !(set->used & BIT(reg))))
			return reading;

		pmd = pfm_set_pmd(set, array_index_nospec(reg, PFM_NR_PMDS));
		reading->value = pfm_pmd_read(pmd) + pmd->rewound;
		reading->last_reset = pmd->last_reset;
		reading->switch_left = pmd->switch_left;
	} while (++reading < batch->end);
	return NULL;
}

/* Some name is an alias, or wrong. */
static noinline int read_by_alias(struct pfm_context *ctx, struct pfm_readings *batch)
{
	struct pfm_reading *reading;

	for (reading = batch->readings; reading < batch->end; reading++)
		reading->name = (u32)upper_16_bits(reading->name) << 16 |
				pfm_vector_register(ctx, lower_16_bits(reading->name));

	reading = read_each(ctx, batch);
	if (!reading)
		return 0;
	batch->end = reading;
	return refuse_read(ctx, reading->name);
}

static __always_inline int read_batch(struct pfm_context *ctx, void *data)
{
	if (unlikely(read_each(ctx, data)) && read_by_alias(ctx, data))
		return -EINVAL;

	return unlikely(READ_ONCE(ctx->run.loss)) ? pfm_refuse_lost(ctx) : 0;
}

static __always_inline bool copy_in(const struct pfarg_pmd __user *arg, unsigned int count,
				    struct pfm_readings *batch)
{
	struct pfm_reading *to = batch->readings, *const end = to + count;

	if (can_do_masked_user_access())
		arg = masked_user_access_begin(arg);
	else if (!user_read_access_begin(arg, count * sizeof(*arg)))
		return false;

	do {
		unsafe_get_user(to->name, (const u32 __user *)arg, fault);
		arg++;
	} while (++to < end);
	user_read_access_end();
	batch->end = end;
	return true;

fault:
	user_read_access_end();
	return false;
}

static __always_inline bool copy_out(struct pfarg_pmd __user *arg, unsigned int count,
				     const struct pfm_readings *batch)
{
	if (can_do_masked_user_access())
		arg = masked_user_access_begin(arg);
	else if (!user_write_access_begin(arg, count * sizeof(*arg)))
		return false;

	for (const struct pfm_reading *from = batch->readings; from < batch->end; from++, arg++) {
		unsafe_put_user(from->value, &arg->reg_value, fault);
		unsafe_put_user(from->last_reset, &arg->reg_last_reset_val, fault);
		unsafe_put_user(from->switch_left, &arg->reg_ovfl_switch_cnt, fault);
	}
	user_write_access_end();
	return true;

fault:
	user_write_access_end();
	return false;
}

/* From 1 to PFM_PMD_BATCH elements, of which the first is number @first of the array. */
int pfm_read_batch(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count,
		   unsigned int first)
{
	struct pfm_readings batch __uninitialized;
	int err;

	if (unlikely(!copy_in(args, count, &batch)))
		return pfm_refuse(ctx, -EFAULT, "the array cannot be read");

	err = pfm_live_call(ctx, read_batch, &batch);

	if (unlikely(!copy_out(args, count, &batch)))
		return pfm_refuse(ctx, -EFAULT, "the array cannot be written");
	if (unlikely(err == -EINVAL))
		return pfm_blame_element(ctx, err, first + (batch.end - batch.readings));
	return err;
}

int pfm_read_pmds(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count)
{
	int err = 0;

	/* After a loss of the counters, what they did count is still given. */
	for (unsigned int done = 0; done < count && (!err || err == -EBUSY); done += PFM_PMD_BATCH)
		err = pfm_read_batch(ctx, args + done, min(count - done, PFM_PMD_BATCH), done);
	return err;
}
