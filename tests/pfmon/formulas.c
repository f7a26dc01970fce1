// SPDX-License-Identifier: MIT
/* Random formulas, against the arithmetic that they were written from.  The seed is fixed. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../check.h"
#include "metrics/group_file.h"

#define ROUNDS 4000
#define SECONDS 0.25

static const char *const names[] = { "a", "b-c", "{d/e=1/}" };

static double count_of(const char *name)
{
	return name[*name == '{'] - 'a' + 3;
}

/* Writes parentheses only where an operator that binds as tightly as @outer needs them. */
static double write_term(char **text, int depth, int outer)
{
	const char sign = "+-*/"[random() % 4];
	const int binding = sign == '+' || sign == '-' ? 1 : 2;
	const unsigned int kind = random() % (depth ? 12 : 5);
	double left, right;

	if (kind < ARRAY_SIZE(names)) {
		*text = stpcpy(*text, names[kind]);
		return count_of(names[kind]);
	}
	if (kind < 5) {
		*text = stpcpy(*text, kind == 3 ? "seconds" : "1.5e1");
		return kind == 3 ? SECONDS : 15;
	}
	*text = stpcpy(*text, binding < outer ? "(" : "");
	left = write_term(text, depth - 1, binding);
	*text += sprintf(*text, " %c ", sign);
	right = write_term(text, depth - 1, binding + 1);
	*text = stpcpy(*text, binding < outer ? ")" : "");
	if (sign == '/')
		return right && isfinite(right) ? left / right : NAN;
	return sign == '+' ? left + right : sign == '-' ? left - right : left * right;
}

/* The event "z" has a count of 0. */
static enum outcome evaluate(const char *text, double *result)
{
	struct error error;
	const struct formula *const formula = formula_parse(text, &error);
	double operands[MAX_OPERANDS];
	size_t zero;

	if (!formula)
		die("%s: %s", text, error.text);
	for (size_t i = 0; i < formula->nr_operands; i++)
		operands[i] = *formula->operands[i] == 'z' ? 0 : count_of(formula->operands[i]);
	return formula_evaluate(formula, operands, SECONDS, result, &zero);
}

static void formulas_agree_with_arithmetic(void)
{
	bool ok = true;

	for (int round = 0; ok && round < ROUNDS; round++) {
		char text[2048], *end = text;
		const double expected = write_term(&end, 5, 0);
		double got;
		const enum outcome outcome = evaluate(text, &got);

		ok = isfinite(expected) ? outcome == OUTCOME_NUMBER && got == expected :
					  outcome == OUTCOME_UNDEFINED;
		if (!ok)
			printf("# %s\n", text);
	}
	report_test(ok, "precedence, order and division by 0");
}

static void zeros_give_no_number(void)
{
	static const char *const without[] = { "z",	      "100 * z / a", "a / z",
					       "1 - z / a",   "a + a / z",   "z + 2 * z",
					       "z / seconds", "(a - z) / a", "a + (1 - z)" };
	double result;

	for (size_t i = 0; i < ARRAY_SIZE(without); i++)
		report_test(evaluate(without[i], &result) == OUTCOME_ZERO_OPERAND, without[i]);
	report_test(evaluate("(a + 2 * z) / a", &result) == OUTCOME_NUMBER && result == 1,
		    "but one that is added to a count does no harm");
}

static void nesting_is_limited(void)
{
	char text[1024], *end = text;
	struct error error;
	double result;

	for (int i = 0; i < 32; i++)
		end = stpcpy(end, "1 + 1 * (");
	end = stpcpy(end, "1 + 1 * a");
	*(char *)mempcpy(end, "))))))))))))))))))))))))))))))))", 32) = '\0';
	report_test(evaluate(text, &result) == OUTCOME_NUMBER && result == 36,
		    "the deepest formula");
	report_test(!formula_parse(intern_format("(%s)", text), &error), "and one that is deeper");
}

static void damage_is_refused_by_line(void)
{
	static const char sound[] =
		"description: d\ncpus: zen4\nx [u] = (a + {b/c/}) \\\n/ 1e3 # c\n";
	static const char bytes[] = "\\\n\r{}()[]=#:/ \xc2\xa0\xff\xfe";
	bool ok = true;

	for (int round = 0; ok && round < ROUNDS; round++) {
		char *const text = copy_string(sound);
		struct group group = { .path = "g" };
		struct error error;

		for (int i = 0; i < 3; i++)
			text[random() % strlen(sound)] = bytes[random() % strlen(bytes)];
		text[random() % sizeof(sound)] = '\0';
		ok = group_parse(&group, text, strlen(text), &error) ?
			     group.nr_definitions :
			     !strncmp(error.text, "g:", 2) || !strncmp(error.text, "g ", 2);
		free(group.definitions);
		free(text);
	}
	report_test(ok, "a damaged group is read, or refused with its place");
}

int main(void)
{
	formulas_agree_with_arithmetic();
	zeros_give_no_number();
	nesting_is_limited();
	damage_is_refused_by_line();
	return finish_tests();
}
