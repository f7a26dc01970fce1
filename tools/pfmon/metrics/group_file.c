// SPDX-License-Identifier: MIT
#include "metrics/group_file.h"

#include <string.h>

#include "libpfm-glue/cpu.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static const struct {
	const char *name;
	uint32_t cpus;
} cpu_names[] = {
	{ "any", CPUS_ALL },	  { "intel", CPUS_INTEL }, { "haswell", CPU_HSW },
	{ "broadwell", CPU_BDW }, { "skylake", CPU_SKL },  { "icelake", CPUS_ICE },
	{ "sapphire", CPU_SPR },  { "emerald", CPU_EMR },  { "granite", CPU_GNR },
	{ "amd", CPUS_AMD },	  { "zen1", CPU_ZEN1 },	   { "zen2", CPU_ZEN2 },
	{ "zen3", CPU_ZEN3 },	  { "zen4", CPU_ZEN4 },	   { "zen5", CPU_ZEN5 },
};

struct parser {
	struct group *group;
	char *rest; /* NULL after the last line */
	unsigned int lines_read;
	unsigned int line; /* where the statement began */
	uint32_t cpus;
	struct error error;
};

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		text[--length] = '\0';
	return text + strspn(text, " ");
}

/* Leaves one kind of blank and one kind of line end. */
static void normalize(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (!strncmp(from, NO_BREAK_SPACE, 2) || *from == '\t') {
			from += *from != '\t';
			*to++ = ' ';
		} else if (!strncmp(from, BYTE_ORDER_MARK, 3)) {
			from += 2;
		} else if (*from != '\r' || from[1] != '\n') {
			*to++ = (char)(*from == '\r' ? '\n' : *from);
		}
	}
	*to = '\0';
}

/* Without its comments, and joined with the lines that a backslash continues it on. */
static char *next_statement(struct parser *parser)
{
	char *const start = parser->rest, *end = start;

	parser->line = parser->lines_read + 1;
	while (parser->rest) {
		char *line = strsep(&parser->rest, "\n");
		size_t length;

		parser->lines_read++;
		line = trim(strsep(&line, "#"));
		length = strlen(line);
		end = (char *)memmove(end, line, length + 1) + length;
		if (!length || end[-1] != '\\')
			break;
		end--;
		if (end > start && end[-1] != ' ')
			*end++ = ' ';
		*end = '\0';
	}
	return trim(start);
}

static bool refuse_cpu(struct parser *parser, const char *name)
{
	char known[256] = "", *end = known;

	for (size_t i = 0; i < ARRAY_SIZE(cpu_names); i++)
		end = stpcpy(stpcpy(end, " "), cpu_names[i].name);
	return fail(&parser->error, "'%s' is none of these CPUs:%s", intern(name), known);
}

static bool parse_cpus(struct parser *parser, char *list)
{
	parser->cpus = 0;
	while (list) {
		const char *const name = strsep(&list, " ,");
		size_t i = 0;

		while (i < ARRAY_SIZE(cpu_names) && strcasecmp(name, cpu_names[i].name) != 0)
			i++;
		if (i < ARRAY_SIZE(cpu_names))
			parser->cpus |= cpu_names[i].cpus;
		else if (*name)
			return refuse_cpu(parser, name);
	}
	return parser->cpus || refuse_cpu(parser, "");
}

/* NAME [UNIT] = FORMULA */
static bool parse_definition(struct parser *parser, char *formula)
{
	struct definition definition = { .cpus = parser->cpus, .line = parser->line };
	char *unit = trim(strsep(&formula, "="));
	char *const name = strsep(&unit, "[");
	char *const bracket = unit ? strchr(unit, ']') : NULL;

	if (!formula || strchr(name, '{'))
		return fail(&parser->error,
			    "expected NAME [UNIT] = FORMULA, \"description:\" or \"cpus:\"");
	if (strchr(name, ']') || (unit && (!bracket || bracket[1])))
		return fail(&parser->error, "the unit goes between [ and ], just before the =");
	if (bracket)
		*bracket = '\0';
	definition.name = intern(trim(name));
	definition.unit = intern(unit ? trim(unit) : "");
	if (!*definition.name)
		return fail(&parser->error, "the metric has no name");
	definition.formula = formula_parse(trim(formula), &parser->error);
	if (definition.formula)
		*APPEND(parser->group->definitions, parser->group->nr_definitions) = definition;
	return definition.formula;
}

/* What follows "KEY:", or NULL. */
static char *value_of(char *statement, const char *key)
{
	char *rest;

	if (strncasecmp(statement, key, strlen(key)) != 0)
		return NULL;
	rest = trim(statement + strlen(key));
	return *rest == ':' ? trim(rest + 1) : NULL;
}

static bool parse_statement(struct parser *parser, char *statement)
{
	const char *const description = value_of(statement, "description");
	char *const cpus = value_of(statement, "cpus");

	if (description)
		parser->group->description = intern(description);
	else if (cpus)
		return parse_cpus(parser, cpus);
	else if (*statement)
		return parse_definition(parser, statement);
	return true;
}

bool group_parse(struct group *group, const char *data, size_t size, struct error *error)
{
	struct parser parser = { .group = group, .cpus = CPUS_ALL };
	size_t unconverted = is_utf16(data, size) ? size : 0;
	char *const text = unconverted ? from_utf16(data, &unconverted, &size) : copy_string(data);
	bool ok = (strlen(text) == size && !unconverted) ||
		  fail(error, "%s is not text", group->path);

	group->description = intern("");
	normalize(text);
	for (parser.rest = text; ok && parser.rest;)
		ok = parse_statement(&parser, next_statement(&parser)) ||
		     fail(error, "%s:%u: %s", group->path, parser.line, parser.error.text);
	free(text);
	return ok && (group->nr_definitions || fail(error, "%s has no metric", group->path));
}
