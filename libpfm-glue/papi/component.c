// SPDX-License-Identifier: MIT
/* What PAPI sees of the component, and its start and end. */
#include <errno.h>
#include <unistd.h>

#include "component.h"

/* x86 has no level for PAPI_DOM_SUPERVISOR, but portable programs ask for it with the others. */
#define UNPRIVILEGED_DOMAINS (PAPI_DOM_USER | PAPI_DOM_SUPERVISOR)

const struct pfg_pmu *perfmon_pmu;
bool perfmon_is_ending;

static bool may_count_kernel(int fd)
{
	const struct pfg_slot slot = { .pmd = PFM_FIRST_SOFTWARE_PMD };
	struct pfg_event event;

	if (pfg_event_find("page-faults:k", &event, NULL))
		return false;
	return pfg_program(fd, perfmon_pmu, &event, &slot, 1, 0, NULL) == 0;
}

/* Only the kernel knows all that decides what this process may do, so ask it. */
static int probe_permissions(PAPI_component_info_t *component, struct pfg_error *error)
{
	const int fd = pfg_create(0, NULL, NULL, 0, "cannot create a context", error);

	if (fd < 0)
		return fd;
	component->available_domains = UNPRIVILEGED_DOMAINS;
	if (may_count_kernel(fd))
		component->available_domains |= PAPI_DOM_KERNEL;
	close(fd);
	return 0;
}

static int set_up(PAPI_component_info_t *component, struct pfg_error *error)
{
	if (table_check_choice(error))
		return -error->code;
	perfmon_pmu = pfg_pmu(error);
	if (!perfmon_pmu)
		return -error->code;
	if (!pfg_process_word(error) || probe_permissions(component, error))
		return -error->code;
	lock_init();

	component->num_cntrs = __builtin_popcountll(perfmon_pmu->pmds) - perfmon_pmu->watchdog;
	component->hardware_intr_sig = OVERFLOW_SIGNAL;
	snprintf(component->kernel_version, sizeof(component->kernel_version), "%s",
		 perfmon_pmu->version);
	if (!perfmon_pmu->pmds)
		snprintf(component->description, sizeof(component->description),
			 "Software events only: %s", pfg_why_no_counters(perfmon_pmu));
	natives_describe(component);
	return presets_load(error);
}

static int init_component(int index)
{
	PAPI_component_info_t *component = &_perfmon_vector.cmp_info;
	struct pfg_error error;

	component->CmpIdx = index;
	if (set_up(component, &error)) {
		const bool forbidden = error.code == EACCES || error.code == EPERM;

		snprintf(component->disabled_reason, sizeof(component->disabled_reason), "%s",
			 error.text);
		component->disabled = forbidden ? PAPI_EPERM : PAPI_ECMP;
		report_arrival(component);
		return component->disabled;
	}
	component->initialized = 1;
	perfmon_is_ending = false;
	report_arrival(component);
	return PAPI_OK;
}

static void begin_shutdown(void)
{
	perfmon_is_ending = true;
	context_end_calls();
}

static int shutdown_component(void)
{
	_perfmon_vector.cmp_info.initialized = 0;
	context_close_all();
	pfg_listener_uninstall(OVERFLOW_SIGNAL);
	presets_forget();
	natives_forget();
	return PAPI_OK;
}

papi_vector_t _perfmon_vector = {
	.cmp_info = {
		.name = "perfmon",
		.short_name = "perfmon",
		.description = "The core PMU and software events, through perfmon contexts and libpfm-glue",
		.version = "1.0",
		.support_version = "libpfm-glue 1",
		.num_mpx_cntrs = MAX_EVENTS,
		.default_domain = PAPI_DOM_USER,
		.available_domains = UNPRIVILEGED_DOMAINS,
		.default_granularity = PAPI_GRN_THR,
		.available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS,
		.hardware_intr = 1,
		/*
		 * Profiles do use the kernel's buffer.  But with kernel_profile set, PAPI would turn
		 * PAPI_PROFIL_FORCE_SW into hardware overflows, and refuse it for derived events.
		 */
		.kernel_profile = 0,
		.kernel_multiplex = 1,
		.fast_counter_read = 1,
		.fast_real_timer = 1,
		.attach = 1,
		/* Not needed, but PAPI's attach tests hang without it, and perf_event says the same. */
		.attach_must_ptrace = 1,
		.cntr_umasks = 1,
		.cpu = 1,
		.inherit = 1,
	},
	.size = {
		.context = 1,
		.control_state = sizeof(struct eventset),
		.reg_value = 1,
		.reg_alloc = 1,
	},
	.runs_several = 1,
	.num_soft_cntrs = PFM_NR_SOFTWARE_PMDS,

	.init_component = init_component,
	.begin_shutdown = begin_shutdown,
	.shutdown_component = shutdown_component,
	.shutdown_thread = context_leave_thread,

	.ntv_enum_events = natives_enumerate,
	.ntv_name_to_code = natives_name_to_code,
	.ntv_code_to_name = natives_code_to_name,
	.ntv_code_to_descr = natives_code_to_description,

	.init_control_state = eventset_init,
	.allocate_registers = eventset_bind,
	.update_control_state = eventset_update,
	.events_changed = eventset_changed,
	.set_domain = eventset_set_domain,
	.domain_asked = eventset_domain_asked,
	.ctl = eventset_control,

	.start = context_start,
	.stop = context_stop,
	.read = counts_read,
	.write = counts_write,
	.reset = counts_reset,

	.set_overflow = sampling_set_overflow,
	.claim_timer = polling_claim_timer,
	.dispatch_timer = polling_handle_signal,
};
