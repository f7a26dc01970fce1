// SPDX-License-Identifier: MIT
#include "metrics/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/table.h"

#define MAX_NESTING 32
/* So that sums of their squares are finite too. */
#define LARGEST_RESULT 1e100
#define DIGITS "0123456789"

enum {
	STEP_NUMBER = 'n',
	STEP_OPERAND = 'e',
	STEP_SECONDS = 's'
};

struct parser {
	const char *next;
	struct formula *formula;
	struct error *error;
};

static bool parse_sum(struct parser *parser, int depth);

static char peek(struct parser *parser)
{
	parser->next += strspn(parser->next, " ");
	return *parser->next;
}

static bool add_step(struct parser *parser, struct step step)
{
	if (parser->formula->nr_steps == MAX_STEPS)
		return fail(parser->error, "a formula has at most %d terms and operators",
			    MAX_STEPS);
	parser->formula->steps[parser->formula->nr_steps++] = step;
	return true;
}

static bool add_event(struct parser *parser, const char *name, size_t length)
{
	struct formula *const formula = parser->formula;
	char *const copy = format_string("%.*s", (int)length, name);
	const char *const event = intern(copy);
	size_t i = 0;

	free(copy);
	while (i < formula->nr_operands && strcasecmp(formula->operands[i], event) != 0)
		i++;
	if (i == MAX_OPERANDS)
		return fail(parser->error, "a formula has at most %d events", MAX_OPERANDS);
	if (i == formula->nr_operands)
		formula->operands[formula->nr_operands++] = event;
	return add_step(parser, (struct step){ .kind = STEP_OPERAND, .operand = i });
}

static bool refuse(struct parser *parser, const char *wanted)
{
	const char found = peek(parser);
	const char *hint = "";

	if (found == ',')
		hint = "; write numbers as 1000 or 1.5";
	else if (found & 0x80 || found == '\\')
		hint = "; the operators are the plain + - * /";
	else if (strchr(parser->formula->text, '/') && (!found || strchr("/=", found)))
		hint = "; an event with slashes goes in braces";
	if (!found)
		return fail(parser->error, "the formula ends where %s should follow%s", wanted,
			    hint);
	return fail(parser->error, "%s is expected at '%s'%s", wanted, parser->next, hint);
}

/* Not strtod()'s hexadecimal numbers, nor its words. */
static bool parse_number(struct parser *parser)
{
	char *end;
	const double number = strtod(parser->next, &end);

	if (end == parser->next || end > parser->next + strspn(parser->next, DIGITS ".eE+-") ||
	    !isfinite(number))
		return refuse(parser, "a decimal number");
	parser->next = end;
	return add_step(parser, (struct step){ .kind = STEP_NUMBER, .number = number });
}

/* A dash belongs to a name, as in branch-misses. */
static bool parse_name(struct parser *parser)
{
	const char *const name = parser->next;
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) ||
	       (name[length] && strchr("_.:-", name[length])))
		length++;
	parser->next += length;
	if (length != strlen("seconds") || strncasecmp(name, "seconds", length) != 0)
		return add_event(parser, name, length);
	parser->formula->uses_seconds = true;
	return add_step(parser, (struct step){ .kind = STEP_SECONDS });
}

static bool parse_braces(struct parser *parser)
{
	const char *const name = parser->next + 1 + strspn(parser->next + 1, " ");
	size_t length = strcspn(name, "{}");

	if (name[length] != '}' || !length)
		return refuse(parser, "one event between { and }");
	parser->next = name + length + 1;
	while (name[length - 1] == ' ')
		length--;
	return add_event(parser, name, length);
}

static bool parse_term(struct parser *parser, int depth)
{
	const unsigned char first = peek(parser);

	if (isdigit(first) || first == '.')
		return parse_number(parser);
	if (isalpha(first))
		return parse_name(parser);
	if (first == '{')
		return parse_braces(parser);
	if (first != '(')
		return refuse(parser, "a number, an event or (");
	if (depth == MAX_NESTING)
		return fail(parser->error, "parentheses nest at most %d deep", MAX_NESTING);
	parser->next++;
	if (!parse_sum(parser, depth + 1))
		return false;
	if (peek(parser) != ')')
		return refuse(parser, "an operator or )");
	parser->next++;
	return true;
}

static bool parse_chain(struct parser *parser, int depth, const char *operators,
			bool (*parse_part)(struct parser *, int))
{
	bool ok = parse_part(parser, depth);

	while (ok && peek(parser) && strchr(operators, *parser->next)) {
		const struct step step = { .kind = *parser->next++ };

		ok = parse_part(parser, depth) && add_step(parser, step);
	}
	return ok;
}

static bool parse_product(struct parser *parser, int depth)
{
	return parse_chain(parser, depth, "*/", parse_term);
}

static bool parse_sum(struct parser *parser, int depth)
{
	return parse_chain(parser, depth, "+-", parse_product);
}

const struct formula *formula_parse(const char *text, struct error *error)
{
	static struct table known;
	struct parser parser = { .next = intern(text), .error = error };
	const struct slot *const slot = table_find(&known, (uintptr_t)parser.next, 0);
	struct formula *formula;

	if (slot)
		return slot->pointer;
	formula = parser.formula = allocate(1, sizeof(*formula) + MAX_STEPS * sizeof(struct step));
	formula->text = parser.next;
	if (!parse_sum(&parser, 0) || (peek(&parser) && !refuse(&parser, "an operator"))) {
		free(formula);
		return NULL;
	}
	formula = resize(formula, 1, sizeof(*formula) + formula->nr_steps * sizeof(struct step));
	return table_get(&known, (uintptr_t)formula->text, 0)->pointer = formula;
}

struct term {
	double value;
	bool counted; /* some count other than 0 went into it */
	size_t zero; /* otherwise, 1 + a count of 0 that did; or 0 */
};

static double calculate(char sign, double a, double b)
{
	switch (sign) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	default:
		return b && isfinite(b) ? a / b : NAN;
	}
}

static struct term combine(char sign, struct term a, struct term b)
{
	struct term result = { calculate(sign, a.value, b.value), a.counted || b.counted,
			       b.zero ? b.zero : a.zero };

	/* Only a 0 that has stayed one is harmless, unlike in 1 - 0 or 1 / 0. */
	if (sign == '+' && result.counted && !(a.zero ? a.value : b.value))
		result.zero = 0;
	result.counted &= !result.zero;
	return result;
}

enum outcome formula_evaluate(const struct formula *formula, const double *operands, double seconds,
			      double *result, size_t *zero)
{
	/* Each level of parentheses holds back at most a sum and a product. */
	struct term stack[2 * MAX_NESTING + 3] = {};
	size_t depth = 0;

	for (const struct step *step = formula->steps; step < formula->steps + formula->nr_steps;
	     step++) {
		if (step->kind == STEP_NUMBER || step->kind == STEP_SECONDS) {
			stack[depth++] = (struct term){ .value = step->kind == STEP_NUMBER ?
									 step->number :
									 seconds };
		} else if (step->kind == STEP_OPERAND) {
			const double value = operands[step->operand];

			stack[depth++] = (struct term){ value, value != 0,
							value ? 0 : step->operand + 1 };
		} else if (depth >= 2) {
			depth--;
			stack[depth - 1] = combine(step->kind, stack[depth - 1], stack[depth]);
		}
	}
	if (stack[0].zero) {
		*zero = stack[0].zero - 1;
		return OUTCOME_ZERO_OPERAND;
	}
	*result = stack[0].value;
	return fabs(*result) < LARGEST_RESULT ? OUTCOME_NUMBER : OUTCOME_UNDEFINED;
}
