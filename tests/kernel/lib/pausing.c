// SPDX-License-Identifier: GPL-2.0
/* Setting up the handler for PFM_FL_PAUSE. */
#include <sys/ioctl.h>

#include "pausing.h"

struct pausing pausing;

const struct pfm_view *pause_in_handler(int fd, int (*hook)(int, siginfo_t *, void *))
{
	const struct pfm_view *view = map_view(fd);

	pausing = (struct pausing){ .paused = &view->paused, .fd = fd, .request = PFM_IOC_PAUSE };
	restart_hook = hook;
	handle_signal(OVERFLOW_SIGNAL, pausing_handler);
	request_signal(fd, OVERFLOW_SIGNAL);
	return view;
}

int pause_context(int fd)
{
	return or_errno(ioctl(fd, PFM_IOC_PAUSE, 0));
}
