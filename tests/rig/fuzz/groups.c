// SPDX-License-Identifier: MIT
/* pfmon's groups of metrics, and the evaluation of their formulas. */
#include "fuzz.h"
#include "metrics/group_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const double operands[MAX_OPERANDS] = { 1, 0, 2 };
	char *const text = allocate(size + 1, 1);
	struct group group = { .path = "fuzzed" };
	struct error error;

	memcpy(text, data, size);
	group_parse(&group, text, size, &error);
	for (size_t i = 0; i < group.nr_definitions; i++) {
		const struct formula *const formula = group.definitions[i].formula;
		size_t zero;
		double result;

		if (formula_evaluate(formula, operands, 1, &result, &zero) == OUTCOME_ZERO_OPERAND)
			assert(zero < formula->nr_operands && !operands[zero]);
	}
	free(group.definitions);
	free(text);
	return 0;
}
