// SPDX-License-Identifier: MIT
/* An event set's events and options.  A change closes its context; the next start makes another. */
#include <errno.h>
#include <unistd.h>

#include "component.h"

/* PAPI's default slice was chosen for a timer signal.  The kernel can afford shorter ones. */
#define PAPI_DEFAULT_SLICE_NS (PAPI_INT_MPX_DEF_US * 1000UL)
#define DEFAULT_SLICE_NS 2000000UL

int eventset_init(hwd_control_state_t *state)
{
	*(struct eventset *)state = (struct eventset){ .fd = -1 };
	return PAPI_OK;
}

/* PAPI calls this before each update that adds an event; start() and read() are not told. */
int eventset_bind(EventSetInfo_t *info)
{
	struct eventset *set = info->ctl_state;

	set->info = info;
	return PAPI_OK;
}

static void forget_events(struct eventset *set)
{
	context_close(set);
	free(set->counters);
	set->counters = NULL;
	set->count = 0;
}

/* One block holds all the arrays, most strictly aligned first. */
static bool allocate_arrays(struct eventset *set, int count)
{
	set->counters = calloc(count, sizeof(*set->counters) + sizeof(*set->events) +
					      sizeof(*set->pmds) + sizeof(*set->values) +
					      sizeof(*set->sets) + sizeof(*set->slots));
	if (!set->counters)
		return false;
	set->events = (struct pfg_event *)(set->counters + count);
	set->pmds = (struct pfarg_pmd *)(set->events + count);
	set->values = (long long *)(set->pmds + count);
	set->sets = (struct pfarg_setinfo *)(set->values + count);
	set->slots = (struct pfg_slot *)(set->sets + count);
	return true;
}

static int plan_events(struct eventset *set, const NativeInfo_t *natives, int count)
{
	struct pfg_error error;

	if (!allocate_arrays(set, count))
		return PAPI_ENOMEM;
	for (int i = 0; i < count; i++) {
		const int result = natives_encode(natives[i].ni_event, &set->events[i]);

		if (result)
			return result;
	}
	set->nr_sets = pfg_assign(perfmon_pmu, set->events, count,
				  set->multiplexed ? PFG_ASSIGN_SPLIT : 0, set->slots, &error);
	if (set->nr_sets < 0)
		return report_error(&error);

	for (int i = 0; i < count; i++) {
		set->counters[i].native = natives[i].ni_event;
		set->counters[i].pmd = set->slots[i].pmd;
		set->pmds[i].reg_set = set->slots[i].set;
		set->pmds[i].reg_num = set->slots[i].pmd;
		set->sets[i].set_id = i;
	}
	set->count = count;
	return PAPI_OK;
}

static bool has_events(const struct eventset *set, const NativeInfo_t *natives, int count)
{
	if (!count || count != set->count)
		return false;
	for (int i = 0; i < count; i++)
		if (set->counters[i].native != natives[i].ni_event)
			return false;
	return true;
}

/*
 * PAPI_start() repeats this whenever the thread last used another event set.  After a failure PAPI
 * calls again with the earlier events, and before it frees the set it calls with none.
 */
int eventset_update(hwd_control_state_t *state, NativeInfo_t *natives, int count,
		    hwd_context_t *thread)
{
	struct eventset *set = state;

	(void)thread;
	for (int i = 0; i < count; i++)
		natives[i].ni_position = i;
	if (has_events(set, natives, count))
		return PAPI_OK;
	forget_events(set);
	return count ? plan_events(set, natives, count) : PAPI_OK;
}

int eventset_set_domain(hwd_control_state_t *state, int domain)
{
	if (!(domain & (PAPI_DOM_USER | PAPI_DOM_KERNEL)))
		return report_refusal(PAPI_EINVAL_DOM, "a domain needs user or kernel level");
	context_close(state);
	return PAPI_OK;
}

static int check_thread(unsigned long tid)
{
	if (!tid || tid > INT_MAX || (kill((pid_t)tid, 0) && errno == ESRCH))
		return report_refusal(PAPI_EINVAL, "cannot attach: there is no such thread");
	return PAPI_OK;
}

static int check_cpu(unsigned int cpu)
{
	const struct pfarg_ctx context = { .ctx_flags = PFM_FL_SYSTEM_WIDE | PFM_FL_CLOEXEC };
	int fd;

	if (cpu >= (unsigned long)sysconf(_SC_NPROCESSORS_CONF))
		return report_refusal(PAPI_EINVAL, "cannot attach: there is no such CPU");
	fd = pfm_create_context(&context, NULL, NULL, 0);
	if (fd < 0)
		return report_failed_call(-1, "cannot monitor a whole CPU");
	close(fd);
	return PAPI_OK;
}

/* PAPI records the option itself if this succeeds, and the next start reads it there. */
static int accept_option(EventSetInfo_t *info, int verdict)
{
	if (verdict != PAPI_OK)
		return verdict;
	/* PAPI checks this for all options but the granularity. */
	if (info->state & PAPI_RUNNING)
		return PAPI_EISRUN;
	context_close(info->ctl_state);
	return PAPI_OK;
}

static int allow_multiplexing(_papi_int_multiplex_t *option)
{
	struct eventset *set = option->ESI->ctl_state;

	if (!option->ns || option->ns == PAPI_DEFAULT_SLICE_NS)
		option->ns = DEFAULT_SLICE_NS;
	set->multiplexed = true;
	return accept_option(option->ESI, PAPI_OK);
}

int eventset_control(hwd_context_t *thread, int option, _papi_int_option_t *value)
{
	(void)thread;
	switch (option) {
	case PAPI_DOMAIN:
		return eventset_set_domain(value->domain.ESI->ctl_state, value->domain.domain);
	case PAPI_GRANUL:
		return accept_option(value->granularity.ESI,
				     value->granularity.granularity == PAPI_GRN_SYS ? check_cpu(0) :
										      PAPI_OK);
	case PAPI_ATTACH:
		return accept_option(value->attach.ESI, check_thread(value->attach.tid));
	case PAPI_DETACH:
		return accept_option(value->attach.ESI, PAPI_OK);
	case PAPI_CPU_ATTACH:
		return accept_option(value->cpu.ESI, check_cpu(value->cpu.cpu_num));
	case PAPI_INHERIT:
		return accept_option(value->inherit.ESI, PAPI_OK);
	case PAPI_MULTIPLEX:
		return allow_multiplexing(&value->multiplex);
	case PAPI_DEF_MPX_NS:
	case PAPI_DEF_ITIMER:
	case PAPI_DEF_ITIMER_NS:
		return PAPI_OK;
	default:
		return PAPI_ENOSUPP;
	}
}
