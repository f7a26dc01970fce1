// SPDX-License-Identifier: MIT
/* Properties of pfdbg's fdinfo parser, on seeded random input and under the sanitizers. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"
#include "context.h"

#define ROUNDS 2000

static char text[4096];
static struct context expected;

static void write_random_context(void)
{
	const __u64 overflows = (__u64)mrand48() << 32 ^ lrand48();
	FILE *file = fmemopen(text, sizeof(text), "w");

	expected = (struct context){ .status = { .overflows = overflows } };
	expected.status.flags = lrand48();
	expected.status.target = lrand48() % 3 - 1;
	fprintf(file, "pos:\t0\npfm-state:\tmasked\npfm-status:\t%#x\npfm-target:\t%d\n",
		expected.status.flags, expected.status.target);
	fprintf(file, "pfm-overflows:\t%llu\npfm-refusal:\terrno=22 element=-1 a: reg=3\n",
		overflows);
	expected.status.broken_blocks = lrand48();
	expected.status.privileged_execs = lrand48();
	expected.status.cpu_offlines = lrand48();
	fprintf(file,
		"pfm-broken-blocks:\t%llu\npfm-privileged-execs:\t%llu\npfm-cpu-offlines:\t%llu\n",
		expected.status.broken_blocks, expected.status.privileged_execs,
		expected.status.cpu_offlines);
	expected.status.time_yielded = lrand48();
	expected.status.lost_records = lrand48();
	expected.status.lost_threads = lrand48();
	expected.status.skipped_tasks = lrand48();
	fprintf(file, "pfm-time-yielded:\t%llu\npfm-lost-records:\t%llu\n",
		expected.status.time_yielded, expected.status.lost_records);
	fprintf(file, "pfm-lost-threads:\t%llu\npfm-skipped-tasks:\t%llu\n",
		expected.status.lost_threads, expected.status.skipped_tasks);
	for (int left = lrand48() % 5; left; left--) {
		const int source = 1 + lrand48() % 2, code = lrand48() % 7;

		fprintf(file, "pfm-event:\tset=0 reg=24 source=%d levels=1 code=0x%x extra=0x0\n",
			source, code);
		expected.nr_core_events += source == PFM_SOURCE_CORE;
		expected.software_events |= (source == PFM_SOURCE_SOFTWARE) << code;
	}
	for (int reg = lrand48() % 20; reg < 20; reg++) {
		const bool in_round = lrand48() & 1, enabled = lrand48() & 1, armed = lrand48() & 1;

		fprintf(file,
			"pfm-pmd:\tset=7 reg=%d position=%s enabled=%d armed=%d notify=%d long_reset=0x5\n",
			reg, in_round ? "1" : "none", enabled, armed, armed);
		if (armed && enabled && in_round && !expected.notifying.count++)
			expected.notifying = (struct pmd_group){ 1, 7, reg };
		expected.disabled.count += armed && in_round && !enabled;
		expected.left_out.count += armed && !in_round && enabled;
	}
	fclose(file);
}

static bool parse(struct context *context, size_t length)
{
	FILE *file = fmemopen(text, length, "r");
	const bool is_context = context_parse(context, file);

	fclose(file);
	return is_context;
}

static bool reads_what_was_written(void)
{
	struct context got;

	write_random_context();
	return parse(&got, strlen(text)) && got.status.state == PFM_STATE_MASKED &&
	       got.status.flags == expected.status.flags &&
	       got.status.target == expected.status.target &&
	       got.status.overflows == expected.status.overflows &&
	       got.status.broken_blocks == expected.status.broken_blocks &&
	       got.status.privileged_execs == expected.status.privileged_execs &&
	       got.status.cpu_offlines == expected.status.cpu_offlines &&
	       got.status.time_yielded == expected.status.time_yielded &&
	       got.status.lost_records == expected.status.lost_records &&
	       got.status.lost_threads == expected.status.lost_threads &&
	       got.status.skipped_tasks == expected.status.skipped_tasks &&
	       got.nr_core_events == expected.nr_core_events &&
	       got.software_events == expected.software_events && got.status.refusal_errno == 22 &&
	       got.status.refusal_element == -1 && strcmp(got.status.refusal, "a: reg=3") == 0 &&
	       memcmp(&got.notifying, &expected.notifying, sizeof(got.notifying)) == 0 &&
	       got.disabled.count == expected.disabled.count &&
	       got.left_out.count == expected.left_out.count;
}

static bool damage_leaves_printable_text(void)
{
	struct context got;
	size_t length;

	write_random_context();
	length = 1 + lrand48() % strlen(text);
	for (int i = 0; i < 10; i++)
		text[lrand48() % length] = (char)lrand48();
	parse(&got, length);
	for (const char *c = got.status.refusal; *c; c++)
		if (iscntrl((unsigned char)*c))
			return false;
	return true;
}

static bool always_holds(bool (*property)(void), long seed)
{
	int round = 0;

	srand48(seed);
	while (round < ROUNDS && property())
		round++;
	return round == ROUNDS;
}

int main(void)
{
	report_test(always_holds(reads_what_was_written, 1), "reads what was written");
	report_test(always_holds(damage_leaves_printable_text, 2),
		    "damaged input leaves printable text");
	return finish_tests();
}
