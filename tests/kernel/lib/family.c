// SPDX-License-Identifier: GPL-2.0
/* Workers that descend from a context's target. */
#include <pthread.h>

#include "family.h"

struct founding {
	int fd, count, cpu;
	struct worker **workers;
	struct worker founder;
};

static void *found(void *data)
{
	struct founding *founding = data;

	MUST(load_self(founding->fd));
	for (int i = 0; i < founding->count; i++)
		founding->workers[i] = worker_create(founding->cpu);
	__atomic_store_n(&founding->founder.pid, gettid(), __ATOMIC_RELEASE);
	pause();
	return NULL;
}

void found_workers(int fd, struct worker **workers, int count, int cpu)
{
	struct founding founding = { .fd = fd, .count = count, .cpu = cpu, .workers = workers };
	pthread_t thread;

	MUST(-pthread_create(&thread, NULL, found, &founding));
	while (!__atomic_load_n(&founding.founder.pid, __ATOMIC_ACQUIRE))
		sleep_ms(1);
	worker_await_sleep(&founding.founder);
}
