// SPDX-License-Identifier: MIT
/* PAPI's table of components: which is the CPU's, and when the others start.  Its core calls these. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "component.h"
#include "papi_libpfm4_events.h"
#include "sockets/sockets.h"

#define CHOICE_VARIABLE "PAPI_CPU_COMPONENT"

extern papi_vector_t _perf_event_uncore_vector;

static const char *users_choice(void)
{
	const char *const choice = getenv(CHOICE_VARIABLE);

	return choice && *choice ? choice : NULL;
}

int table_check_choice(struct pfg_error *error)
{
	const char *const choice = users_choice();

	if (!choice || !strcmp(choice, "perfmon"))
		return 0;
	error->code = EINVAL;
	snprintf(error->text, sizeof(error->text),
		 CHOICE_VARIABLE " is '%.40s'; it can be perfmon or perf_event", choice);
	return -EINVAL;
}

/* ENOSYS alone says that there is none for us.  Any other failure is for perfmon to report. */
static bool wants_perf_event(struct pfg_error *reason)
{
	const char *const choice = users_choice();

	if (!choice)
		return !pfg_pmu(reason) && reason->code == ENOSYS;
	*reason = (struct pfg_error){ .text = CHOICE_VARIABLE " is perf_event" };
	return !strcmp(choice, "perf_event");
}

/* perf_event leaves the table, lest a program that searches for it find it disabled and give up. */
static void put_perfmon_first(void)
{
	int i = 1;

	while (_papi_hwd[i] != &_perfmon_vector)
		i++;
	_papi_hwd[0] = &_perfmon_vector;
	for (; i < papi_num_components; i++)
		_papi_hwd[i] = _papi_hwd[i + 1];
	papi_num_components--;
}

/* Without the "cannot ...: " before it, since perf_event can. */
static const char *cause_in(const char *text)
{
	const char *const colon = strstr(text, ": ");

	return colon ? colon + 2 : text;
}

static void arrange(void)
{
	PAPI_component_info_t *const perfmon = &_perfmon_vector.cmp_info;
	struct pfg_error reason;

	_perf_event_uncore_vector.starts_on_use = 1;
	if (!wants_perf_event(&reason)) {
		put_perfmon_first();
		return;
	}
	perfmon->disabled = PAPI_ECMP;
	snprintf(perfmon->disabled_reason, sizeof(perfmon->disabled_reason), "%s",
		 cause_in(reason.text));
	report_stand_in(perfmon->disabled_reason);
}

void _perfmon_arrange_components(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, arrange);
}

/* PAPI ends libpfm4 with the last of its own components, but libpfm-glue goes on using it. */
static void keep_libpfm(papi_vector_t *component)
{
	static bool is_kept;

	if (!is_kept)
		is_kept = _papi_libpfm4_init(component) == PAPI_OK;
}

void _perfmon_start_component(int cidx)
{
	papi_vector_t *component;

	if (init_level == PAPI_NOT_INITED || _papi_hwi_invalid_cmp(cidx))
		return;
	component = _papi_hwd[cidx];
	if (!__atomic_load_n(&component->is_waiting, __ATOMIC_ACQUIRE))
		return;
	_papi_hwi_lock(COMPONENT_LOCK);
	if (component->is_waiting) {
		keep_libpfm(component);
		component->init_component(cidx);
		__atomic_store_n(&component->is_waiting, 0, __ATOMIC_RELEASE);
	}
	_papi_hwi_unlock(COMPONENT_LOCK);
}

int _perfmon_may_have_event(int cidx, const char *name)
{
	/* A term that the CPU lacks must not start the other components. */
	if (_perfmon_is_defining_presets())
		return cidx == 0;
	return (_papi_hwd[cidx] == &_sockets_vector) == sockets_claim_name(name);
}
