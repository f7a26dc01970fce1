// SPDX-License-Identifier: MIT
/* Counts events over a loop.  Usage: count [EVENT,EVENT...] */
#include <inttypes.h>
#include <pfm-glue.h>
#include <stdio.h>
#include <stdlib.h>

static int fail(const struct pfg_error *error)
{
	fprintf(stderr, "count: %s\n", error->text);
	return 1;
}

int main(int argc, char **argv)
{
	struct pfg_options options = { .size = sizeof(options), .flags = PFG_MULTIPLEX };
	struct pfg_session *session;
	struct pfg_value *values;
	struct pfg_error error;
	size_t count = 0;

	session = pfg_open(argc > 1 ? argv[1] : "instructions,branches", &options, &error);
	if (!session || pfg_start(session, &error))
		return fail(&error);
	for (volatile int i = 0; i < 1000000; i++)
		;
	if (pfg_stop(session, &error))
		return fail(&error);

	while (pfg_session_event(session, count))
		count++;
	values = calloc(count, sizeof(*values));
	if (!values)
		return 1;
	if (pfg_read(session, values, count, &error))
		return fail(&error);
	for (size_t i = 0; i < count; i++) {
		const char *name = pfg_session_event(session, i)->name;

		if (values[i].state == PFG_NEVER_RAN)
			printf("%12s %s\n", "never ran", name);
		else if (values[i].state == PFG_SCALED)
			printf("%12" PRIu64 " %s (scaled from %.0f%% of the time)\n",
			       values[i].count, name, 100 * values[i].coverage);
		else if (values[i].state != PFG_EXACT)
			printf("%12" PRIu64 " %s (too low: %s)\n", values[i].count, name,
			       pfg_cause_text(values[i].causes));
		else
			printf("%12" PRIu64 " %s\n", values[i].count, name);
	}
	free(values);
	pfg_close(session);
	return 0;
}
