// SPDX-License-Identifier: MIT
/* Another process on the caller's CPU, to switch to and back from. */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftest_costs.h"

static int there[2], back[2];
static pid_t partner;

int partner_start(void)
{
	char byte;

	/* No wake-up preempts a batch task, so all trips take one path.  A refusal adds noise. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	if (pipe(there) || pipe(back))
		return -1;
	partner = fork();
	if (partner) {
		close(back[1]);
		return partner < 0 ? -1 : 0;
	}
	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	_exit(0);
}

int partner_round_trip(void)
{
	char byte = 0;

	return write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1 ? 0 : -1;
}

void partner_end(void)
{
	close(there[1]);
	waitpid(partner, NULL, 0);
}
