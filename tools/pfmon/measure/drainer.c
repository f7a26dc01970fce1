// SPDX-License-Identifier: MIT
#include "measure/drainer.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Beyond this the main thread is not late but too slow.  The rings fill, and the report says so. */
#define LARGEST_BACKLOG (128UL << 20)

static bool drain_once(struct drainer *drainer)
{
	bool stopping;

	pthread_mutex_lock(&drainer->mutex);
	while (drainer->backlog.copied > LARGEST_BACKLOG && !drainer->stopping)
		pthread_cond_wait(&drainer->emptied, &drainer->mutex);
	drainer->malformed |= !pfg_rings_drain(drainer->rings, monotonic_ns(), backlog_add,
					       &drainer->backlog);
	stopping = drainer->stopping;
	pthread_mutex_unlock(&drainer->mutex);
	eventfd_write(drainer->ready_fd, 1);
	return !stopping;
}

static void *run(void *argument)
{
	struct drainer *const drainer = argument;
	struct pollfd sources[] = { { drainer->rings->fd, POLLPRI, 0 },
				    { drainer->stop_fd, POLLIN, 0 } };

	do
		poll(sources, ARRAY_SIZE(sources), -1);
	while (drain_once(drainer));
	return NULL;
}

static void release(struct drainer *drainer)
{
	close(drainer->ready_fd);
	close(drainer->stop_fd);
	backlog_free(&drainer->backlog);
	drainer->rings = NULL;
}

bool drainer_start(struct drainer *drainer, struct pfg_rings *rings)
{
	*drainer = (struct drainer){ .rings = rings,
				     .ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				     .stop_fd = eventfd(0, EFD_CLOEXEC),
				     .mutex = PTHREAD_MUTEX_INITIALIZER,
				     .emptied = PTHREAD_COND_INITIALIZER };
	if (drainer->ready_fd >= 0 && drainer->stop_fd >= 0 &&
	    !pthread_create(&drainer->thread, NULL, run, drainer))
		return true;
	release(drainer);
	return false;
}

bool drainer_take(struct drainer *drainer, struct backlog *backlog, uint64_t *until)
{
	const struct backlog empty = *backlog;
	eventfd_t unused;
	bool sound;

	eventfd_read(drainer->ready_fd, &unused);
	pthread_mutex_lock(&drainer->mutex);
	*backlog = drainer->backlog;
	drainer->backlog = empty;
	*until = monotonic_ns();
	sound = pfg_rings_drain(drainer->rings, *until, backlog_add, backlog) &&
		!drainer->malformed;
	pthread_cond_signal(&drainer->emptied);
	pthread_mutex_unlock(&drainer->mutex);
	return sound;
}

void drainer_stop(struct drainer *drainer)
{
	if (!drainer->rings)
		return;
	pthread_mutex_lock(&drainer->mutex);
	drainer->stopping = true;
	pthread_cond_signal(&drainer->emptied);
	pthread_mutex_unlock(&drainer->mutex);
	eventfd_write(drainer->stop_fd, 1);
	pthread_join(drainer->thread, NULL);
	release(drainer);
}
