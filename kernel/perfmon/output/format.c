// SPDX-License-Identifier: GPL-2.0
#include "output/format.h"
#include "output/buffer.h"

/* Also after a setup that failed. */
void pfm_format_release(struct pfm_context *ctx)
{
	const struct pfm_format *format = ctx->sampling.format;

	if (format && format->release)
		format->release(ctx);
	pfm_buffer_put(ctx->sampling.buffer);
}

/* Store the values of the sample's reg_smpl_pmds. */
void pfm_sample_values(const struct pfm_sample *sample, u64 *values)
{
	unsigned int reg, i = 0;

	pfm_for_each_reg(reg, sample->pmd->smpl_pmds) {
		values[i] = sample->values ? sample->values[i] :
					     pfm_pmd_read(pfm_set_pmd(sample->set, reg));
		i++;
	}
}
