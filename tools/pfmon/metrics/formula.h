/* SPDX-License-Identifier: MIT */
/* Arithmetic on counts: + - * / and parentheses, with numbers, events and "seconds". */
#ifndef PFMON_FORMULA_H
#define PFMON_FORMULA_H

#include "base/util.h"

#define MAX_OPERANDS 64
#define MAX_STEPS 512

struct step {
	char kind; /* an operator, or one of formula.c's own */
	uint8_t operand;
	double number;
};

struct formula {
	const char *text;
	const char *operands[MAX_OPERANDS]; /* the events' names, each once */
	size_t nr_operands;
	bool uses_seconds;
	size_t nr_steps;
	struct step steps[]; /* in postfix order */
};

/* Like an interned string, it lasts, and equal texts give one pointer.  NULL on failure. */
const struct formula *formula_parse(const char *text, struct error *error);

enum outcome {
	OUTCOME_NUMBER,
	/*
	 * The result rests on counts of 0 alone.  A counter that does not work gives those too, so
	 * a miss rate of 0 is not claimed.  A 0 that is added to another count does no harm.
	 */
	OUTCOME_ZERO_OPERAND,
	OUTCOME_UNDEFINED /* it divides by 0, or is beyond any use */
};

/* Sets @result for OUTCOME_NUMBER, and @zero to the operand for OUTCOME_ZERO_OPERAND. */
enum outcome formula_evaluate(const struct formula *formula, const double *operands, double seconds,
			      double *result, size_t *zero);

#endif
