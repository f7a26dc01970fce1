// SPDX-License-Identifier: GPL-2.0
/* Two writers of the debug file at once.  They meet only if the CPUs really run in parallel. */
#include <pthread.h>

#include "lib/race_fixture.h"
#include "lib/trace.h"

struct writer {
	int cpu;
	char bits;
	__u64 overwritten, mixtures;
};

/* The race fixture's own writer would add other values. */
FIXTURE(writers)
{
	struct writer calls, overflows;
};

FIXTURE_SETUP(writers)
{
	self->calls = (struct writer){ .cpu = 0, .bits = '1' };
	self->overflows = (struct writer){ .cpu = 1, .bits = '2' };
	trace_freely("0");
}

FIXTURE_TEARDOWN(writers)
{
}

/* Each opens the file for itself, since sysfs keeps the users of one open file apart. */
static void *write_and_read_back(void *data)
{
	const int fd = MUST(or_errno(open(DEBUG_FILE, O_RDWR)));
	const __u64 rounds = with_effort(2000);
	struct writer *writer = data;

	pin_to_cpu(writer->cpu);
	for (__u64 i = 0; i < rounds; i++) {
		char seen;

		MUST(or_errno(pwrite(fd, &writer->bits, 1, 0)));
		MUST(or_errno(pread(fd, &seen, 1, 0)));
		writer->overwritten += seen != writer->bits;
		writer->mixtures += seen != '1' && seen != '2';
	}
	close(fd);
	return NULL;
}

TEST_F_TIMEOUT(writers, never_mix_their_bits, RACE_TIMEOUT)
{
	pthread_t rival;

	MUST(-pthread_create(&rival, NULL, write_and_read_back, &self->overflows));
	write_and_read_back(&self->calls);
	MUST(-pthread_join(rival, NULL));

	EXPECT_LT(0, self->calls.overwritten + self->overflows.overwritten);
	EXPECT_EQ(0, self->calls.mixtures + self->overflows.mixtures);
	EXPECT_EQ(read_number(DEBUG_FILE), traced_bits());
}

TEST_HARNESS_MAIN
