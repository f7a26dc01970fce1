// SPDX-License-Identifier: MIT
/* What PAPI sees of the component.  Each event of a set has counters of its own, from its adding. */
#include <errno.h>
#include <string.h>
#include <sys/queue.h>

#include "sockets.h"

struct member {
	int code;
	struct pfg_sockets *counters;
	struct pfg_value *readings; /* one for each socket */
	long double per_count;
	long long written;
};

/* PAPI's hwd_control_state_t, which starts zeroed. */
struct socket_set {
	const EventSetInfo_t *info;
	int count;
	uint64_t process; /* that opened the counters */
	struct member members[MAX_EVENTS];
	long long values[MAX_EVENTS];
	LIST_ENTRY(socket_set) link; /* while it has members */
};

/* Under process_lock().  PAPI_shutdown() empties only its caller's sets. */
static LIST_HEAD(, socket_set) sets_in_use;

static void close_member(struct member *member)
{
	if (member->counters)
		pfg_sockets_close(member->counters);
	free(member->readings);
	member->counters = NULL;
	member->readings = NULL;
}

static int open_member(struct member *member)
{
	struct socket_native native;
	struct pfg_error error;
	const int result = socket_natives_encode(member->code, &native);

	if (result)
		return result;
	member->per_count = socket_unit(&native.event).per_count;
	member->counters = place_open(&native, &error);
	if (!member->counters)
		return report_error(&error);
	member->readings = calloc(pfg_sockets_count(member->counters), sizeof(*member->readings));
	if (member->readings)
		return PAPI_OK;
	close_member(member);
	return PAPI_ENOMEM;
}

static bool is_parents(const struct socket_set *set)
{
	return set->process != *pfg_process_word(NULL);
}

/* A forked child can read its parent's counters, but must not start or stop them. */
static int open_members(struct socket_set *set)
{
	int result = PAPI_OK;

	for (int i = 0; is_parents(set) && i < set->count; i++)
		close_member(&set->members[i]);
	set->process = *pfg_process_word(NULL);
	for (int i = 0; !result && i < set->count; i++)
		if (!set->members[i].counters)
			result = open_member(&set->members[i]);
	return result;
}

/* After a failure PAPI calls again with the earlier events, and before it frees the set with none. */
static int update(hwd_control_state_t *state, NativeInfo_t *natives, int count,
		  hwd_context_t *thread)
{
	struct socket_set *const set = state;

	(void)thread;
	for (int i = 0; i < set->count; i++)
		if (i >= count || set->members[i].code != natives[i].ni_event)
			close_member(&set->members[i]);
	for (int i = 0; i < count; i++) {
		set->members[i].code = natives[i].ni_event;
		natives[i].ni_position = i;
	}
	process_lock();
	if (count && !set->count)
		LIST_INSERT_HEAD(&sets_in_use, set, link);
	else if (set->count && !count)
		LIST_REMOVE(set, link);
	process_unlock();
	set->count = count;
	return open_members(set);
}

static int for_each_member(struct socket_set *set,
			   int (*call)(struct pfg_sockets *, struct pfg_error *))
{
	struct pfg_error error;

	for (int i = 0; i < set->count; i++)
		if (set->members[i].counters && call(set->members[i].counters, &error))
			return report_error(&error);
	return PAPI_OK;
}

static int reset(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct socket_set *const set = state;

	(void)thread;
	for (int i = 0; i < set->count; i++)
		set->members[i].written = 0;
	return for_each_member(set, pfg_sockets_reset);
}

static int reset_to_last_read(hwd_control_state_t *state)
{
	struct socket_set *const set = state;

	for (int i = 0; i < set->count; i++)
		set->members[i].written -= set->values[i];
	return PAPI_OK;
}

static int start(hwd_context_t *thread, hwd_control_state_t *state)
{
	int result = open_members(state);

	if (!result)
		result = reset(thread, state);
	return result ? result : for_each_member(state, pfg_sockets_start);
}

static int stop(hwd_context_t *thread, hwd_control_state_t *state)
{
	(void)thread;
	return is_parents(state) ? PAPI_OK : for_each_member(state, pfg_sockets_stop);
}

static int read_member(const struct member *member, long long *value)
{
	struct pfg_error error;
	long double sum = 0;

	if (pfg_sockets_read(member->counters, member->readings, NULL, &error))
		return report_error(&error);
	for (size_t i = 0; i < pfg_sockets_count(member->counters); i++) {
		const struct pfg_value *const reading = &member->readings[i];

		sum += reading->count;
		report_causes(reading->causes);
		if (reading->coverage < 1)
			report_loss(LOSS_SOCKET_SHARED);
	}
	*value = member->written + (long long)(sum * member->per_count + 0.5L);
	return PAPI_OK;
}

static int read_values(hwd_context_t *thread, hwd_control_state_t *state, long long **values,
		       int flags)
{
	struct socket_set *const set = state;
	int result = PAPI_OK;

	(void)thread;
	(void)flags;
	if (is_parents(set))
		report_loss(LOSS_SOCKET_FORKED);
	for (int i = 0; !result && i < set->count; i++)
		result = read_member(&set->members[i], &set->values[i]);
	*values = set->values;
	return result;
}

static int write_values(hwd_context_t *thread, hwd_control_state_t *state, long long *values)
{
	struct socket_set *const set = state;
	const int result = reset(thread, state);

	for (int i = 0; !result && i < set->info->NumberOfEvents; i++)
		set->members[position_of(set->info, i)].written = values[i];
	return result;
}

static int set_domain(hwd_control_state_t *state, int domain)
{
	(void)state;
	if (~domain & (PAPI_DOM_USER | PAPI_DOM_KERNEL))
		return report_refusal(PAPI_EINVAL_DOM, "a socket counts every level at once");
	return PAPI_OK;
}

static int control(hwd_context_t *thread, int option, _papi_int_option_t *value)
{
	(void)thread;
	if (option == PAPI_DOMAIN)
		return set_domain(NULL, value->domain.domain);
	/* perf rotates events that do not fit, unasked. */
	return option == PAPI_GRANUL || option == PAPI_MULTIPLEX ? PAPI_OK : PAPI_ENOSUPP;
}

static int refuse_timer(EventSetInfo_t *info)
{
	(void)info;
	return report_refusal(
		PAPI_ENOSUPP,
		"a socket's events cannot overflow, profile or take turns by PAPI's timer");
}

static int init_control_state(hwd_control_state_t *state)
{
	(void)state;
	return PAPI_OK;
}

/* PAPI calls this before each update that adds an event. */
static int bind_set(EventSetInfo_t *info)
{
	((struct socket_set *)info->ctl_state)->info = info;
	return PAPI_OK;
}

static int init_component(int index)
{
	PAPI_component_info_t *const component = &_sockets_vector.cmp_info;
	struct pfg_error error = { .text = "Linux has no energy or uncore PMU on this machine" };

	component->CmpIdx = index;
	component->num_native_events = socket_natives_count();
	if (!component->num_native_events || !pfg_process_word(&error)) {
		snprintf(component->disabled_reason, sizeof(component->disabled_reason), "%s",
			 error.text);
		component->disabled = PAPI_ECMP;
		return component->disabled;
	}
	lock_init();
	component->initialized = 1;
	return PAPI_OK;
}

static int shutdown_thread(hwd_context_t *thread)
{
	(void)thread;
	return PAPI_OK;
}

static int shutdown_component(void)
{
	while (!LIST_EMPTY(&sets_in_use))
		update(LIST_FIRST(&sets_in_use), NULL, 0, NULL);
	_sockets_vector.cmp_info.initialized = 0;
	socket_natives_forget();
	return PAPI_OK;
}

papi_vector_t _sockets_vector = {
	.cmp_info = {
		.name = "sockets",
		.short_name = "sockets",
		.description = "Energy and uncore events of each socket, in their units",
		.version = "1.0",
		.num_cntrs = MAX_EVENTS,
		.num_mpx_cntrs = MAX_EVENTS,
		.default_domain = PAPI_DOM_ALL,
		.available_domains = PAPI_DOM_ALL,
		.default_granularity = PAPI_GRN_SYS,
		.available_granularities = PAPI_GRN_SYS,
		.kernel_multiplex = 1,
		.cntr_umasks = 1,
	},
	.size = {
		.context = 1,
		.control_state = sizeof(struct socket_set),
		.reg_value = 1,
		.reg_alloc = 1,
	},
	.runs_several = 1,
	.starts_on_use = 1,

	.init_component = init_component,
	.shutdown_component = shutdown_component,
	.shutdown_thread = shutdown_thread,

	.ntv_enum_events = socket_natives_enumerate,
	.ntv_name_to_code = socket_natives_name_to_code,
	.ntv_code_to_name = socket_natives_code_to_name,
	.ntv_code_to_info = socket_natives_code_to_info,

	.init_control_state = init_control_state,
	.allocate_registers = bind_set,
	.update_control_state = update,
	.set_domain = set_domain,
	.ctl = control,
	.claim_timer = refuse_timer,

	.start = start,
	.stop = stop,
	.read = read_values,
	.write = write_values,
	.reset = reset,
	.reset_to_last_read = reset_to_last_read,
};
