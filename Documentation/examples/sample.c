// SPDX-License-Identifier: MIT
/* Takes a sample every 100,000 branches, and charges it to the phase that the program is in. */
#include <inttypes.h>
#include <pfm-glue.h>
#include <stdio.h>

static volatile int phase, samples[2];

/* This runs in a signal handler.  sample->ip is the address that was interrupted. */
static void on_sample(const struct pfg_sample *sample, void *arg)
{
	(void)sample;
	(void)arg;
	samples[phase]++;
}

static void work(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

static int fail(const struct pfg_error *error)
{
	fprintf(stderr, "sample: %s\n", error->text);
	return 1;
}

int main(void)
{
	struct pfg_options options = { .size = sizeof(options), .on_sample = on_sample };
	struct pfg_error error;
	struct pfg_session *session = pfg_open("branches@100k", &options, &error);
	uint64_t missed;

	if (!session || pfg_start(session, &error))
		return fail(&error);
	work(3000000);
	phase = 1;
	work(1000000);
	if (pfg_stop(session, &error) || pfg_missed_samples(session, &missed, &error))
		return fail(&error);
	printf("%d and %d samples, %" PRIu64 " missed\n", samples[0], samples[1], missed);
	pfg_close(session);
	return 0;
}
