// SPDX-License-Identifier: MIT
#include <err.h>
#include <pfm-glue.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	struct pfg_socket_event event;
	struct pfg_sockets *sockets;
	struct pfg_error error;

	if (pfg_socket_event_find("power/energy-pkg/", &event, &error))
		errx(1, "%s", error.text);
	sockets = pfg_sockets_open(&event, 1, NULL, 0, 0, &error);
	if (!sockets || pfg_sockets_start(sockets, &error))
		errx(1, "%s", error.text);
	usleep(100000);

	struct pfg_value values[pfg_sockets_count(sockets)];

	if (pfg_sockets_read(sockets, values, NULL, &error))
		errx(1, "%s", error.text);
	for (size_t i = 0; i < pfg_sockets_count(sockets); i++)
		printf("socket %d: %.2f %s%s\n", pfg_sockets_id(sockets, i),
		       values[i].count * event.scale, event.unit,
		       values[i].state == PFG_EXACT ? "" : " (not exact)");
	pfg_sockets_close(sockets);
	return 0;
}
