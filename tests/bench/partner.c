// SPDX-License-Identifier: MIT
#include "partner.h"

#include <err.h>
#include <sched.h>
#include <unistd.h>

static int there[2], back[2];

void partner_start(void)
{
	pid_t partner;
	char byte;

	/* No wake-up preempts a batch task, so every round trip takes the same path. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }))
		err(1, "sched_setscheduler");
	if (pipe(there) || pipe(back) || (partner = fork()) < 0)
		err(1, "starting a partner");
	if (partner)
		return;

	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	_exit(0);
}

void partner_round_trip(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "switching to the partner");
}
