// SPDX-License-Identifier: MIT
/* An event set's events and options.  A change closes its context; the next start makes another. */
#include <errno.h>
#include <unistd.h>

#include "component.h"
#include "cpus.h"

/* PAPI's default slice was chosen for a timer signal.  The kernel can afford shorter ones. */
#define PAPI_DEFAULT_SLICE_NS (PAPI_INT_MPX_DEF_US * 1000UL)
#define DEFAULT_SLICE_NS 2000000UL

static bool all_domains_by_default;

int eventset_init(hwd_control_state_t *state)
{
	*(struct eventset *)state =
		(struct eventset){ .wants_all_domains = all_domains_by_default };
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
	placement_free(set);
	set->nr_natives = 0;
	set->has_rival = false;
	set->is_crowded = false;
}

static bool has_events(const struct eventset *set, const NativeInfo_t *natives, int count)
{
	if (!count || count != set->nr_natives)
		return false;
	for (int i = 0; i < count; i++)
		if (set->natives[i] != natives[i].ni_event)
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
	int result;

	(void)thread;
	for (int i = 0; i < count; i++)
		natives[i].ni_position = i;
	if (has_events(set, natives, count))
		return PAPI_OK;
	forget_events(set);
	if (!count)
		return PAPI_OK;

	set->nr_natives = count;
	for (int i = 0; i < count; i++)
		set->natives[i] = natives[i].ni_event;
	result = placement_check(set);
	if (result)
		forget_events(set);
	return result;
}

struct options eventset_options(const EventSetInfo_t *info)
{
	struct options options = { .domain = info->domain.domain };

	if (info->state & PAPI_ATTACHED) {
		options.attached = true;
		options.target = (int)info->attach.tid;
	} else if (info->state & PAPI_CPU_ATTACHED) {
		options.attached = true;
		options.whole_cpu = true;
		options.target = (int)info->CpuInfo->cpu_num;
	} else {
		options.whole_cpu = info->granularity.granularity == PAPI_GRN_SYS;
	}
	options.inherit = info->inherit.inherit && !options.whole_cpu;
	return options;
}

/* After each attempt to add or remove an event, when PAPI has filled in its terms. */
void eventset_changed(EventSetInfo_t *info)
{
	struct eventset *set = info->ctl_state;
	const struct options options = eventset_options(info);

	/* A derived event can need another bundle without bringing a native event. */
	if (set->multiplexed || set->plan.layout == PFG_APART ||
	    !pfg_context_is_open(&set->context))
		context_renew(set, &options);
}

int eventset_set_domain(hwd_control_state_t *state, int domain)
{
	(void)state;
	if (!(domain & (PAPI_DOM_USER | PAPI_DOM_KERNEL)))
		return report_refusal(PAPI_EINVAL_DOM, "a domain needs user or kernel level");
	return PAPI_OK;
}

void eventset_tell_domain(const struct eventset *set)
{
	if (set->wants_all_domains &&
	    !(_perfmon_vector.cmp_info.available_domains & PAPI_DOM_KERNEL))
		report_loss(LOSS_KERNEL_LEVEL);
}

/* With no event set, it is the default. */
void eventset_domain_asked(EventSetInfo_t *info, int domain)
{
	struct eventset *const set = info ? info->ctl_state : NULL;

	if (!set) {
		all_domains_by_default = domain == PAPI_DOM_ALL;
		return;
	}
	set->wants_all_domains = domain == PAPI_DOM_ALL;
	if (pfg_context_is_open(&set->context))
		eventset_tell_domain(set);
}

static int check_thread(unsigned long tid)
{
	if (!tid || tid > INT_MAX || (kill((pid_t)tid, 0) && errno == ESRCH))
		return report_refusal(PAPI_EINVAL, "cannot attach: there is no such thread");
	return PAPI_OK;
}

static int check_cpu(unsigned int cpu)
{
	struct pfg_error error;
	int fd;

	if (cpu >= (unsigned long)sysconf(_SC_NPROCESSORS_CONF))
		return report_refusal(PAPI_EINVAL, "cannot attach: there is no such CPU");
	fd = pfg_create(PFM_FL_SYSTEM_WIDE, NULL, NULL, 0, "cannot monitor a whole CPU", &error);
	if (fd < 0)
		return report_error(&error);
	close(fd);
	return PAPI_OK;
}

/* PAPI records an option only after this has succeeded, so the caller has added it to options. */
static int accept_option(EventSetInfo_t *info, const struct options *options, int verdict)
{
	if (verdict != PAPI_OK)
		return verdict;
	/* PAPI checks this for all options but the granularity. */
	if (info->state & PAPI_RUNNING)
		return PAPI_EISRUN;
	context_renew(info->ctl_state, options);
	return PAPI_OK;
}

static int set_domain(const _papi_int_domain_t *option)
{
	struct options options = eventset_options(option->ESI);

	/* A new context would not know the threads that the old one has inherited. */
	if (options.domain == option->domain)
		return PAPI_OK;
	options.domain = option->domain;
	return accept_option(option->ESI, &options, eventset_set_domain(NULL, option->domain));
}

static int set_granularity(const _papi_int_granularity_t *option)
{
	struct options options = eventset_options(option->ESI);
	const bool whole_cpu = option->granularity == PAPI_GRN_SYS;

	if (!options.attached) {
		options.whole_cpu = whole_cpu;
		options.inherit = option->ESI->inherit.inherit && !whole_cpu;
	}
	return accept_option(option->ESI, &options, whole_cpu ? check_cpu(0) : PAPI_OK);
}

static int set_thread(const _papi_int_attach_t *option, bool attached)
{
	struct options options = eventset_options(option->ESI);

	options.attached = attached;
	options.target = attached ? (int)option->tid : 0;
	options.whole_cpu = !attached && option->ESI->granularity.granularity == PAPI_GRN_SYS;
	options.inherit = option->ESI->inherit.inherit && !options.whole_cpu;
	return accept_option(option->ESI, &options, attached ? check_thread(option->tid) : PAPI_OK);
}

static int set_inheritance(const _papi_int_inherit_t *option)
{
	struct options options = eventset_options(option->ESI);

	if (!option->ESI->inherit.inherit == !option->inherit)
		return PAPI_OK;
	options.inherit = option->inherit && !options.whole_cpu;
	return accept_option(option->ESI, &options, PAPI_OK);
}

static int allow_multiplexing(_papi_int_multiplex_t *option)
{
	const struct options options = eventset_options(option->ESI);
	struct eventset *set = option->ESI->ctl_state;

	set->has_own_slice = option->ns && option->ns != PAPI_DEFAULT_SLICE_NS;
	if (!set->has_own_slice)
		option->ns = DEFAULT_SLICE_NS;
	set->multiplexed = true;
	return accept_option(option->ESI, &options, PAPI_OK);
}

int eventset_control(hwd_context_t *thread, int option, _papi_int_option_t *value)
{
	(void)thread;
	switch (option) {
	case PAPI_DOMAIN:
		return set_domain(&value->domain);
	case PAPI_GRANUL:
		return set_granularity(&value->granularity);
	case PAPI_ATTACH:
	case PAPI_DETACH:
		return set_thread(&value->attach, option == PAPI_ATTACH);
	case PAPI_CPU_ATTACH:
		return accept_option(value->cpu.ESI, &(struct options){ .whole_cpu = true },
				     check_cpu(value->cpu.cpu_num));
	case PAPI_INHERIT:
		return set_inheritance(&value->inherit);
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
