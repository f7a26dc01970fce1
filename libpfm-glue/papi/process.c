// SPDX-License-Identifier: MIT
/* The caller's ids without a system call, and the one lock; both stay right across fork. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "component.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* On a page that reads as zero in a child, however the child was made. */
static pid_t *cached_pid;

static __thread struct {
	pid_t process, thread;
} cached_ids;

void process_lock(void)
{
	pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

int process_init(struct pfg_error *error)
{
	void *page;

	if (cached_pid)
		return 0;
	page = mmap(NULL, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	if (page != MAP_FAILED && !madvise(page, sizeof(pid_t), MADV_WIPEONFORK) &&
	    !pthread_atfork(process_lock, process_unlock, process_unlock)) {
		cached_pid = page;
		return 0;
	}
	if (page != MAP_FAILED)
		munmap(page, sizeof(pid_t));
	*error = (struct pfg_error){ ENOMEM, "cannot map a page that fork clears" };
	return -ENOMEM;
}

pid_t process_id(void)
{
	pid_t pid = __atomic_load_n(cached_pid, __ATOMIC_RELAXED);

	if (!pid) {
		pid = getpid();
		__atomic_store_n(cached_pid, pid, __ATOMIC_RELAXED);
	}
	return pid;
}

pid_t thread_id(void)
{
	const pid_t process = process_id();

	if (cached_ids.process != process) {
		cached_ids.thread = gettid();
		cached_ids.process = process;
	}
	return cached_ids.thread;
}
