/* SPDX-License-Identifier: MIT */
/*
 * The PAPI component "perfmon".
 *
 * Each event set owns one kernel context.  Adding events only plans their registers; PAPI_start()
 * creates the context, which then lasts until the events or options change.  An event's position,
 * in PAPI's sense, is its index in the plan and the arrays here, and its bit in an overflow vector.
 */
#ifndef PAPI_PERFMON_COMPONENT_H
#define PAPI_PERFMON_COMPONENT_H

#include <signal.h>
#include <stdbool.h>
#include <sys/queue.h>

#include <pfm-glue.h>

#include "libpfm-glue/admission.h"
#include "libpfm-glue/create.h"
#include "libpfm-glue/listener.h"
#include "libpfm-glue/process.h"
#include "papi.h"
#include "papi_internal.h"
#include "papi_vector.h"

/* PAPI allocates for this many in every event set, so more would slow each thread's set-up. */
#define MAX_EVENTS 128
#define MAX_POSITIONS (2 * MAX_EVENTS) /* with the copies that placement.c makes */
#define VECTOR_BITS 64

/* Tools such as hpcrun have this number built in. */
#define OVERFLOW_SIGNAL (SIGRTMIN + 2)

/* The counts only ever grow; a start, reset or write notes where they stand. */
struct counter {
	uint64_t base; /* in a lone set, the PMD's total that reads as 0 */
	unsigned int pmd;
	/* Among several sets: the reading at that time, and what to add to the part since. */
	struct pfg_value origin;
	long long carried;
};

/* The position that a derived event is to use for one of its terms, instead of the native's own. */
struct term_copy {
	uint16_t event;
	uint16_t term;
};

/* What PAPI's options ask of a context. */
struct options {
	int domain;
	bool inherit;
	bool whole_cpu;
	bool attached; /* to a thread or CPU, which is then the target */
	int target;
};

enum purpose {
	COUNTING,
	CALLING, /* the user's overflow handler */
	PROFILING
};

/* PAPI's hwd_control_state_t, which starts zeroed. */
struct eventset {
	struct pfg_context context; /* first, so that the roster leads to the event set */
	bool only_counts_itself; /* so what RDPMC gives needs no verdict */

	/* One element for each position: the native events, and then any copies. */
	struct pfg_plan plan;
	struct counter *counters;
	struct pfg_value *readings;
	long long *values;
	struct term_copy *copies;

	/* PAPI's side; known from the first event on. */
	EventSetInfo_t *info;
	int nr_natives;
	int natives[MAX_EVENTS]; /* their codes in this component */
	bool multiplexed;
	bool has_own_slice;
	bool wants_all_domains; /* PAPI turns PAPI_DOM_ALL into those that there are */
	bool is_crowded; /* it has had to unload the thread's stopped sets, to find room */
	bool has_rival; /* another user holds counters, so full sets cannot take turns */

	/* What the context was opened for, and how it stands. */
	struct options options;
	enum purpose purpose;
	bool is_loaded;
	bool stays_loaded; /* while it is stopped, so that it starts cheaply and keeps its threads */
	bool is_spoiled; /* it has lost counts, and must be replaced before the next start */
	bool has_new_periods;
	int target; /* of the last load */
	unsigned int starts;
	uint64_t told; /* pfg_trouble_mark() when losses were last reported */
	LIST_ENTRY(eventset) link;
};

/* component.c */
extern papi_vector_t _perfmon_vector;
extern const struct pfg_pmu *perfmon_pmu;
extern bool perfmon_is_ending;

/* table.c, besides what PAPI's core calls */
int table_check_choice(struct pfg_error *error);

/* natives.c: event names.  A code is an index into a table of the names seen so far. */
void natives_describe(PAPI_component_info_t *component);
void natives_forget(void);
int natives_encode(int code, struct pfg_event *event);
int natives_enumerate(unsigned int *code, int modifier);
int natives_name_to_code(const char *name, unsigned int *code);
int natives_code_to_name(unsigned int code, char *name, int size);
int natives_code_to_description(unsigned int code, char *text, int size);

/* presets.c */
int presets_load(struct pfg_error *error);
void presets_forget(void);

/* eventset.c: events and options */
int eventset_init(hwd_control_state_t *state);
int eventset_bind(EventSetInfo_t *info);
int eventset_update(hwd_control_state_t *state, NativeInfo_t *natives, int count,
		    hwd_context_t *thread);
void eventset_changed(EventSetInfo_t *info);
int eventset_set_domain(hwd_control_state_t *state, int domain);
void eventset_domain_asked(EventSetInfo_t *info, int domain);
void eventset_tell_domain(const struct eventset *set);
int eventset_control(hwd_context_t *thread, int option, _papi_int_option_t *value);
struct options eventset_options(const EventSetInfo_t *info);

/* placement.c: from native events to a plan.  Here and below, an error argument means -errno. */
int placement_check(struct eventset *set);
int placement_finish(struct eventset *set, const struct options *options, struct pfg_error *error);
void placement_use_copies(const struct eventset *set);
void placement_free(struct eventset *set);

/* context.c: the life of the kernel context */
int context_start(hwd_context_t *thread, hwd_control_state_t *state);
int context_stop(hwd_context_t *thread, hwd_control_state_t *state);
void context_renew(struct eventset *set, const struct options *options);
int context_make_room(struct eventset *set, struct pfg_error *error);
void context_abandon(struct eventset *set);
void context_close(struct eventset *set);
void context_end_calls(void);
void context_close_all(void);
int context_leave_thread(hwd_context_t *thread);

/* counts.c */
int counts_read(hwd_context_t *thread, hwd_control_state_t *state, long long **values, int flags);
int counts_write(hwd_context_t *thread, hwd_control_state_t *state, long long *values);
int counts_reset(hwd_context_t *thread, hwd_control_state_t *state);
int counts_zero(struct eventset *set, struct pfg_error *error);
bool counts_make_way(struct eventset *set);
void counts_tell_losses(struct eventset *set);

/* sampling.c: overflow and profil, by the counters' interrupts */
int sampling_set_overflow(EventSetInfo_t *info, int index, int threshold);
int sampling_check(const EventSetInfo_t *info);
int sampling_open(struct eventset *set, const struct pfg_setup *setup, struct pfg_error *error);
int sampling_resume(struct eventset *set, struct pfg_error *error);
void sampling_suspend(struct eventset *set);

/* polling.c: the same by PAPI's timer */
int polling_claim_timer(EventSetInfo_t *info);
void polling_abandon_timer(void);
void polling_carry_deadlines(EventSetInfo_t *info);
void polling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted);

/* lock.c */
void lock_init(void);
void process_lock(void);
void process_unlock(void);
void presets_lock(void);
void presets_unlock(void);

/* report.c.  The functions that return int return PAPI's error code. */
enum loss {
	LOSS_MISSED,
	LOSS_UNDELIVERED,
	LOSS_NEVER_RAN,
	LOSS_KERNEL_LEVEL,
	LOSS_FORKED,
	LOSS_CUT_OFF,
	LOSS_SOCKET_SHARED,
	LOSS_SOCKET_FORKED,
	NR_LOSSES
};

bool report_is_wanted(void);
void report_arrival(const PAPI_component_info_t *component);
void report_stand_in(const char *reason);
int report_refusal(int code, const char *reason);
int report_error(const struct pfg_error *error);
void report_loss(enum loss loss);
void report_share(double coverage);
void report_causes(uint32_t causes);

/* Whether it monitors the thread that starts it, and nothing else. */
static inline bool is_private(const struct options *options)
{
	return !options->whole_cpu && !options->attached && !options->inherit;
}

/* Unless it covers a whole CPU. */
static inline pid_t thread_of(const struct options *options)
{
	return options->attached ? options->target : pfg_thread_id();
}

static inline bool uses_software_overflow(const EventSetInfo_t *info)
{
	return (info->state & PAPI_OVERFLOWING) && !(info->overflow.flags & PAPI_OVERFLOW_HARDWARE);
}

static inline bool uses_hardware_overflow(const EventSetInfo_t *info)
{
	return (info->state & PAPI_OVERFLOWING) && (info->overflow.flags & PAPI_OVERFLOW_HARDWARE);
}

/* Of the event with this index in the user's order. */
static inline int position_of(const EventSetInfo_t *info, int index)
{
	return info->EventInfoArray[index].pos[0];
}

#endif
