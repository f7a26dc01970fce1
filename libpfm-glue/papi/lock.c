// SPDX-License-Identifier: MIT
/* The component's one lock, and PAPI's own, across fork. */
#include <pthread.h>

#include "component.h"
#include "papi_lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void process_lock(void)
{
	pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A thread that held one of PAPI's locks at the fork does not exist here, to let go of it. */
static void unlock_in_child(void)
{
	for (int i = PAPI_NUM_LOCK; i < PAPI_MAX_LOCK; i++)
		_papi_hwd_unlock(i);
	process_unlock();
}

static void register_for_fork(void)
{
	pthread_atfork(process_lock, process_unlock, unlock_in_child);
}

void lock_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_for_fork);
}
