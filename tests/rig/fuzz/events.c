// SPDX-License-Identifier: MIT
/* The library's event names and lists, for the CPU in LIBPFM_FORCE_PMU. */
#include <ctype.h>
#include <pfm-glue.h>

#include "fuzz.h"

/* Finding the nearest names takes far longer than all the rest. */
#define EXPLAIN_EVERY 100

static void check_refusal(const struct pfg_error *error)
{
	if (!error)
		return;
	assert(error->code && error->text[0]);
	for (const char *next = error->text; *next; next++)
		assert(!iscntrl((unsigned char)*next));
}

static void check_spelling(const struct pfg_event *event)
{
	struct pfg_event again;

	assert(!pfg_event_find(event->name, &again, NULL));
	assert(again.code == event->code && again.extra == event->extra &&
	       again.levels == event->levels);
}

static void ignore_sample(const struct pfg_sample *sample, void *argument)
{
	(void)sample, (void)argument;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct pfg_options options = { .size = sizeof(options), .on_sample = ignore_sample };
	char *const text = text_of(data, size);
	struct pfg_session *session;
	static unsigned long calls;
	struct pfg_error explanation, *const error = calls++ % EXPLAIN_EVERY ? NULL : &explanation;
	struct pfg_socket_event socket_event;
	struct pfg_event event;

	if (pfg_socket_event_find(text, &socket_event, error))
		check_refusal(error);
	if (pfg_event_find(text, &event, error))
		check_refusal(error);
	else
		check_spelling(&event);
	/* It reads the list before it looks for perfmon. */
	session = pfg_open(text, &options, error);
	if (session)
		pfg_close(session);
	else
		check_refusal(error);
	free(text);
	return 0;
}
