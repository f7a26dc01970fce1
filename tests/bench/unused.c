// SPDX-License-Identifier: MIT
/* What programs that measure nothing pay.  Run on kernels with CONFIG_PERFMON on and off. */
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "meter.h"
#include "partner.h"

static void system_call(void)
{
	if (syscall(SYS_getppid) <= 0)
		err(1, "getppid");
}

static void fork_and_exit(void)
{
	const pid_t child = fork();

	if (!child)
		_exit(0);
	if (child < 0 || waitpid(child, NULL, 0) != child)
		err(1, "running a child");
}

int main(int argc __attribute__((unused)), char **argv)
{
	const char *const side = access("/sys/kernel/perfmon", F_OK) ? "peer" : "ours";

	meter_init();
	partner_start();
	if (is_wanted(argv, "unused-syscall", side))
		record("unused-syscall", side, measure_call(system_call));
	if (is_wanted(argv, "unused-switch", side))
		record("unused-switch", side, measure_call(partner_round_trip));
	if (is_wanted(argv, "unused-fork", side))
		record("unused-fork", side, measure_call(fork_and_exit));
	return 0;
}
