// SPDX-License-Identifier: MIT
/* Measures short stretches of code, with no system call in between. */
#include <inttypes.h>
#include <pfm-glue.h>
#include <stdio.h>

int main(void)
{
	struct pfg_options options = { .size = sizeof(options), .flags = PFG_FAST_READ };
	struct pfg_error error;
	struct pfg_session *session = pfg_open("branches", &options, &error);
	struct pfg_counter branches;

	if (!session || pfg_session_counter(session, 0, &branches, &error) ||
	    pfg_start(session, &error)) {
		fprintf(stderr, "peek: %s\n", error.text);
		return 1;
	}
	for (int rounds = 100; rounds <= 300; rounds += 100) {
		uint64_t before, after;

		if (pfg_peek(&branches, &before))
			return 1;
		for (volatile int i = 0; i < rounds; i++)
			;
		if (pfg_peek(&branches, &after))
			return 1;
		printf("%d rounds: %" PRIu64 " branches\n", rounds, after - before);
	}
	pfg_close(session);
	return 0;
}
