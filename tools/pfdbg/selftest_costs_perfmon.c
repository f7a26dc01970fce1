// SPDX-License-Identifier: MIT
/* perfmon's bare calls.  The library only sets the context up, so none of its checks is timed. */
#include <errno.h>
#include <unistd.h>

#include "libpfm-glue/listener.h"
#include "selftest_costs.h"

static struct pfg_plan plan;
static struct pfg_context context;
static struct pfarg_pmd pmds[MAX_COST_EVENTS];
static volatile sig_atomic_t overflows;

static void read_and_restart(int signal)
{
	const int saved_errno = errno;
	struct pfarg_msg message;

	(void)signal;
	overflows += read(context.fd, &message, sizeof(message)) == sizeof(message);
	pfm_restart(context.fd);
	errno = saved_errno;
}

static bool set_up(const struct loop_event *events, size_t count, uint64_t period,
		   struct pfg_error *error)
{
	if (pfg_plan_init(&plan, count, error))
		return false;
	for (size_t i = 0; i < count; i++)
		if (pfg_event_find(events[i].name, &plan.events[i], error))
			return false;
	if (pfg_plan_assign(&plan, PFG_ONE_SET, error))
		return false;
	for (size_t i = 0; i < count; i++)
		pmds[i] = (struct pfarg_pmd){ .reg_num = plan.slots[i].pmd };
	if (period)
		pfg_plan_arm(&plan, 0, &(struct pfg_period){ .events = period, .notify = true });
	return !pfg_context_open(&context, &plan, &(struct pfg_setup){ 0 }, error) &&
	       !pfg_context_load(&context, getpid(), 0, error) &&
	       !(period && pfg_signal_me(context.fd, SIGIO, error));
}

static int open_context(const struct loop_event *events, size_t count, uint64_t period,
			struct reading *reading)
{
	const struct sigaction action = { .sa_handler = read_and_restart, .sa_flags = SA_RESTART };
	struct pfg_error error;

	if (period && sigaction(SIGIO, &action, NULL))
		return remark_errno(reading, "cannot catch overflows");
	if (set_up(events, count, period, &error))
		return 0;
	snprintf(reading->remark, sizeof(reading->remark), "%s", error.text);
	return -1;
}

static void close_context(void)
{
	signal(SIGIO, SIG_IGN);
	pfg_context_close(&context);
	pfg_plan_free(&plan);
}

static int start(void)
{
	return pfm_start(context.fd, NULL);
}

static int stop(void)
{
	return pfm_stop(context.fd);
}

static int read_pmds(void)
{
	return pfm_read_pmds(context.fd, pmds, plan.count);
}

static uint64_t first_count(void)
{
	return pmds[0].reg_value;
}

const struct interface perfmon_interface = {
	.open = open_context,
	.close = close_context,
	.start = start,
	.stop = stop,
	.read = read_pmds,
	.first_count = first_count,
	.overflows = &overflows,
};
