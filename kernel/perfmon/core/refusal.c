// SPDX-License-Identifier: GPL-2.0
#include "core/refusal.h"
#include "core/pmu.h"
#include "core/trace.h"
#include "core/tracepoints.h"

void pfm_note_refusal(struct pfm_context *ctx, int error, const char *fmt, ...)
{
	struct pfm_refusal *refusal = &ctx->refusal;
	unsigned long flags;
	va_list args;

	raw_spin_lock_irqsave(&refusal->lock, flags);
	refusal->error = error;
	refusal->element = -1;
	va_start(args, fmt);
	vsnprintf(refusal->text, sizeof(refusal->text), fmt, args);
	va_end(args);
	trace_perfmon_refusal(ctx->id, error, refusal->text);
	raw_spin_unlock_irqrestore(&refusal->lock, flags);
}

/* Add to the refusal just made which element of the array it was about. */
int pfm_blame_element(struct pfm_context *ctx, int error, unsigned int element)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ctx->refusal.lock, flags);
	ctx->refusal.element = element;
	raw_spin_unlock_irqrestore(&ctx->refusal.lock, flags);
	return error;
}

void pfm_copy_refusal(struct pfm_context *ctx, struct pfm_refusal *copy)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ctx->refusal.lock, flags);
	copy->error = ctx->refusal.error;
	copy->element = ctx->refusal.element;
	strscpy(copy->text, ctx->refusal.text);
	raw_spin_unlock_irqrestore(&ctx->refusal.lock, flags);
}

/* Say why a register is not available. */
int pfm_refuse_register(struct pfm_context *ctx, unsigned int reg, bool is_pmd)
{
	const char *kind = is_pmd ? "PMD" : "PMC";
	const char *feature;

	if (pfm_no_pmu)
		return pfm_refuse(ctx, -EINVAL, "%s%u is not available: %s", kind, reg, pfm_no_pmu);

	feature = pfm_pmu.feature(reg, is_pmd);
	if (feature)
		return pfm_refuse(ctx, -EINVAL, "%s%u is not available: %s is not supported", kind,
				  reg, feature);
	return pfm_refuse(ctx, -EINVAL, "%s%u is not available", kind, reg);
}

void pfm_trace_refusal(struct pfm_context *ctx, const char *call, int fd, int error)
{
	struct pfm_refusal refusal;
	char argument[12] = "";

	pfm_copy_refusal(ctx, &refusal);
	if (fd >= 0)
		snprintf(argument, sizeof(argument), "%d", fd);

	if (refusal.element < 0)
		pfm_trace_call("%s(%s) = %d: %s\n", call, argument, error, refusal.text);
	else
		pfm_trace_call("%s(%s) = %d: element %d: %s\n", call, argument, error,
			       refusal.element, refusal.text);
}
