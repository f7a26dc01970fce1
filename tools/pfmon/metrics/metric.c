// SPDX-License-Identifier: MIT
#include "metrics/metric.h"

#include <math.h>

#define MAX_DECIMALS 12

bool metric_applies(const struct metric *metric, const struct scope *scope)
{
	if (!metric->formula || !metric->formula->nr_operands)
		return false;
	for (size_t i = 0; i < metric->formula->nr_operands; i++)
		if (metric->operands[i].of_socket ? !scope->amounts : !scope->counts)
			return false;
	return !metric->formula->uses_seconds || !isnan(scope->seconds);
}

bool time_is_short(const struct count *first)
{
	return first->causes & CAUSE_UNFINISHED;
}

static struct metric_value excused(const char *operand, const char *problem)
{
	return (struct metric_value){ .excuse = intern_format("%s %s", operand, problem) };
}

struct metric_value metric_evaluate(const struct metric *metric, const struct scope *scope)
{
	const struct formula *const formula = metric->formula;
	struct metric_value result = { .state = PFG_EXACT };
	double values[MAX_OPERANDS], seconds = scope->seconds;
	size_t zero;

	if (!formula)
		return (struct metric_value){ .excuse = metric->lacking };
	for (size_t i = 0; i < formula->nr_operands; i++) {
		const struct operand operand = metric->operands[i];
		const struct count *const count = operand.of_socket ?
							  &scope->amounts[operand.event].count :
							  &scope->counts[operand.event];

		if (operand.of_socket)
			seconds = scope->socket_seconds;
		if (count_never_ran(count))
			return excused(formula->operands[i], "never ran");
		if (count->state != PFG_EXACT && result.state != PFG_SHORT)
			result.state = count->state == PFG_SCALED ? PFG_SCALED : PFG_SHORT;
		values[i] = operand.of_socket ? scope->amounts[operand.event].value :
						(double)count->value;
	}
	if (formula->uses_seconds && scope->counts && time_is_short(scope->counts))
		result.state = PFG_SHORT;
	switch (formula_evaluate(formula, values, seconds, &result.value, &zero)) {
	case OUTCOME_NUMBER:
		return result;
	case OUTCOME_ZERO_OPERAND:
		return excused(formula->operands[zero], "is 0");
	default:
		return excused("its formula", "divides by 0, or gives more than 1e100");
	}
}

const char *metric_state_name(const struct metric_value *value)
{
	return value->excuse ? "no value" :
			       count_state_name(&(struct count){ .state = value->state });
}

const char *metric_label(const struct metric *metric)
{
	return *metric->unit ? intern_format("%s [%s]", metric->name, metric->unit) : metric->name;
}

int metric_decimals(double value)
{
	return value ? (int)fmin(fmax(3 - floor(log10(fabs(value))), 0), MAX_DECIMALS) : 0;
}
