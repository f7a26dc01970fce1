// SPDX-License-Identifier: MIT
/* The component's locks, and PAPI's own, across fork. */
#include <pthread.h>

#include "component.h"
#include "papi_lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Taken before the other. */
static pthread_mutex_t presets = PTHREAD_MUTEX_INITIALIZER;

void presets_lock(void)
{
	pthread_mutex_lock(&presets);
}

void presets_unlock(void)
{
	pthread_mutex_unlock(&presets);
}

void process_lock(void)
{
	pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void lock_both(void)
{
	presets_lock();
	process_lock();
}

static void unlock_both(void)
{
	process_unlock();
	presets_unlock();
}

/* A thread that held one of PAPI's locks at the fork does not exist here, to let go of it. */
static void unlock_in_child(void)
{
	for (int i = PAPI_NUM_LOCK; i < PAPI_MAX_LOCK; i++)
		_papi_hwd_unlock(i);
	unlock_both();
}

static void register_for_fork(void)
{
	pthread_atfork(lock_both, unlock_both, unlock_in_child);
}

void lock_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_for_fork);
}
