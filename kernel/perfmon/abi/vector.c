// SPDX-License-Identifier: GPL-2.0
/*
 * The overflow vector, and all that PAPI's own perfmon2 component needs of it.
 *
 * PAPI's handlers take bit i to mean the i-th PMD of the array that PAPI last
 * wrote.  So a PMD has a position: its place among those written in the
 * programming round, which begins with the first write after an unload.
 *
 * PAPI up to 3.6 passes the kernel's vector on.  From 3.7 it takes the lowest
 * bit for a register number, looks for that number in its array, and reports
 * the place where it is found; only if it is not does the vector pass.  The two
 * make the same calls, so the kernel cannot tell them apart.  It gives both
 * positions, and sees that the search fails: where position r can notify, it
 * renames PMD r in the caller's array to PFM_PMD_ALIAS + r, which later reads
 * and writes accept.
 */

#include <linux/fs.h>
#include <linux/uaccess.h>

#include "abi/vector.h"

/* glibc's SIGRTMIN + 2.  Every PAPI chooses it with F_SETSIG before its first write. */
#define PAPI_SIGNAL (SIGRTMIN + 4)

/* The register numbers that PAPI must not find.  A buffer's entries do name registers. */
static unsigned long misleading_numbers(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);

	if (!owner || READ_ONCE(owner->signum) != PAPI_SIGNAL || !ctx->index_vector ||
	    ctx->sampling.format)
		return 0;
	return READ_ONCE(ctx->round.notifying_positions);
}

/*
 * For a context that chose no form, after @written, a copy of @array, has been
 * accepted.  An array that cannot be changed is not PAPI's.
 */
void pfm_vector_rename(const struct pfm_context *ctx, const struct pfarg_pmd *written,
		       struct pfarg_pmd __user *array, unsigned int count)
{
	const unsigned long misleading = misleading_numbers(ctx);

	for (unsigned int i = 0; i < count; i++) {
		const unsigned int reg = written[i].reg_num % PFM_PMD_ALIAS;
		const u16 name = misleading & BIT(reg) ? PFM_PMD_ALIAS + reg : reg;

		if (name != written[i].reg_num && put_user(name, &array[i].reg_num))
			return;
	}
}
