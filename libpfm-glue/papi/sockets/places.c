// SPDX-License-Identifier: MIT
#include "places.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libpfm-glue/number.h"
#include "libpfm-glue/socket_pmus.h"

/* Takes the qualifier out of the name, if it is there. */
static int take_qualifier(char *name, const char *qualifier, enum place place,
			  struct socket_native *native, struct pfg_error *error)
{
	char *start, digits[PFG_NAME_MAX];
	uint64_t number;

	while ((start = strcasestr(name, qualifier))) {
		const char *const value = start + strlen(qualifier), *end = strchrnul(value, ':');

		snprintf(digits, sizeof(digits), "%.*s", (int)(end - value), value);
		if (!pfg_parse_number(digits, &number) || number > INT_MAX)
			return pfg_fail(error, EINVAL, "%s takes a number, not '%s'", qualifier,
					digits);
		if (native->place != ALL_SOCKETS)
			return pfg_fail(error, EINVAL, "an event takes only one :socket or :cpu");
		native->place = place;
		native->number = number;
		memmove(start, end, strlen(end) + 1);
	}
	return 0;
}

int place_parse(const char *name, struct socket_native *native, struct pfg_error *error)
{
	char bare[PFG_NAME_MAX];
	int result;

	if (snprintf(bare, sizeof(bare), "%s", name) >= (int)sizeof(bare))
		return pfg_fail(error, EINVAL, "an event's name has at most %d characters",
				PFG_NAME_MAX - 1);
	native->place = ALL_SOCKETS;
	result = take_qualifier(bare, ":socket=", ONE_SOCKET, native, error);
	if (!result)
		result = take_qualifier(bare, ":cpu=", NEAR_CPU, native, error);
	return result ? result : pfg_socket_event_find(bare, &native->event, error);
}

/* The least socket from this one on that has a CPU online, or -1; and that CPU. */
static int find_socket(int least, unsigned int *its_cpu)
{
	const long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);
	int found = -1, socket;

	for (unsigned int cpu = 0; cpu < nr_cpus && found != least; cpu++) {
		if (!pfg_socket_of_cpu(cpu, &socket) || socket < least)
			continue;
		if (found < 0 || socket < found) {
			found = socket;
			*its_cpu = cpu;
		}
	}
	return found;
}

int place_next_socket(int previous)
{
	unsigned int cpu;

	return find_socket(previous + 1, &cpu);
}

struct pfg_sockets *place_open(const struct socket_native *native, struct pfg_error *error)
{
	const int socket = (int)native->number;
	unsigned int cpu = native->number;

	if (native->place == ONE_SOCKET && find_socket(socket, &cpu) != socket) {
		pfg_describe(error, EINVAL, "%s: there is no socket %d with a CPU online",
			     native->event.name, socket);
		return NULL;
	}
	return pfg_sockets_open(&native->event, 1, &cpu, native->place != ALL_SOCKETS,
				native->place == NEAR_CPU ? PFG_SOCKETS_NEAREST : 0, error);
}
