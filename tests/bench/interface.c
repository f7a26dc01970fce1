// SPDX-License-Identifier: MIT
#include "interface.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

void signal_me(int fd, void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
	const struct f_owner_ex owner = { F_OWNER_TID, gettid() };

	if (sigaction(SIGRTMIN, &action, NULL) || fcntl(fd, F_SETOWN_EX, &owner) ||
	    fcntl(fd, F_SETSIG, SIGRTMIN) || fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK))
		err(1, "asking for signals");
}

void *map(int fd, size_t size, int protection, off_t offset)
{
	void *const address = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (address == MAP_FAILED)
		err(1, "mmap");
	return address;
}
