// SPDX-License-Identifier: MIT
/* The loop as perfmon sees it, at user level in the calling thread. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pfm-glue.h>

#include "selftest.h"

#define MAX_COPIES 32
#define BUFFER_BYTES 8192
#define NR_SETS 2
/* A fast CPU runs the loop in 3 ms. */
#define TURN_NS 200000

/* A context that counts one event, perhaps on several counters or in several sets. */
struct plan {
	uint32_t flags;
	const char *format;
	bool overflows;
	enum {
		ONE_COUNTER,
		EVERY_COUNTER,
		ONE_IN_EACH_SET
	} spread;
};

/* The process makes one measurement, which its signal handlers share. */
static struct reading *reading;
static int fd = -1;
static size_t nr_pmds;
static struct pfarg_pmd pmds[MAX_COPIES];
static struct pfg_value values[MAX_COPIES];
static struct pfg_view view;
static volatile uint64_t overflows, total_skid, worst_skid;

static __attribute__((format(printf, 1, 2))) void remark(const char *format, ...)
{
	const size_t length = strlen(reading->remark);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reading->remark + length, sizeof(reading->remark) - length, format, arguments);
	va_end(arguments);
}

/* Signal-safe. */
static __attribute__((noreturn)) void give_up(const char *cause)
{
	memcpy(reading->remark, cause, strnlen(cause, sizeof(reading->remark) - 1));
	_exit(EXIT_SUCCESS);
}

static void must(int result, const char *action)
{
	struct pfg_error error;

	if (result >= 0)
		return;
	pfg_explain(fd, action, &error);
	give_up(error.text);
}

static size_t place_copies(const struct pfg_pmu *pmu, const struct pfg_event *events,
			   const struct plan *plan, struct pfg_slot *slots)
{
	size_t count = plan->spread == ONE_IN_EACH_SET ? NR_SETS : 1;
	struct pfg_error error;

	if (plan->spread == EVERY_COUNTER)
		while (count < MAX_COPIES && pfg_assign(pmu, events, count + 1, 0, slots, NULL) > 0)
			count++;
	for (size_t i = 0; i < count; i++)
		slots[i].set = plan->spread == ONE_IN_EACH_SET ? i : 0;
	if (pfg_assign(pmu, events, count, PFG_ASSIGN_GIVEN_SETS, slots, &error) < 0)
		give_up(error.text);
	return count;
}

static void prepare(const struct loop_event *event, struct readings *readings, struct plan plan)
{
	const struct pfarg_ctx ctx = { .ctx_flags = plan.flags | PFM_FL_OVFL_INDEX };
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = BUFFER_BYTES };
	const uint64_t start = plan.overflows ? -event->period : 0;
	struct pfg_event events[MAX_COPIES];
	struct pfg_slot slots[MAX_COPIES];
	struct pfg_error error;
	const struct pfg_pmu *pmu = pfg_pmu(&error);

	reading = &readings->perfmon;
	if (!pmu || pfg_event_find(event->name, &events[0], &error))
		give_up(error.text);
	for (size_t i = 1; i < MAX_COPIES; i++)
		events[i] = events[0];
	nr_pmds = place_copies(pmu, events, &plan, slots);
	for (size_t i = 0; i < nr_pmds; i++)
		pmds[i] = (struct pfarg_pmd){
			.reg_num = slots[i].pmd,
			.reg_set = slots[i].set,
			.reg_flags = plan.overflows ? PFM_REGFL_OVFL_NOTIFY : 0,
			.reg_value = start,
			.reg_long_reset = start,
			.reg_short_reset = start,
		};

	fd = pfm_create_context(&ctx, plan.format, &buffer, sizeof(buffer));
	must(fd, "cannot create a context");
	if (pfg_program(fd, pmu, events, slots, nr_pmds, TURN_NS, &error) ||
	    (plan.flags & (PFM_FL_USER_READ | PFM_FL_REARM) && pfg_view_open(&view, fd, &error)))
		give_up(error.text);
	must(pfm_write_pmds(fd, pmds, nr_pmds), "cannot write the counters");
	must(pfm_load_context(fd, &(struct pfarg_load){ .load_pid = getpid() }), "cannot load");
}

static void measure_loop(const struct loop_event *event)
{
	struct pfg_error error;

	must(pfm_start(fd, NULL), "cannot start");
	run_loop(event->rounds);
	must(pfm_stop(fd), "cannot stop");
	if (pfg_read_values(fd, pmds, nr_pmds, values, &error))
		give_up(error.text);
}

static void remark_on_loss(const char *name, uint64_t count)
{
	if (count)
		remark("%s%s: %llu", *reading->remark ? "; " : "", name, (unsigned long long)count);
}

static void conclude(uint64_t value)
{
	struct pfm_status status;

	must(pfg_status(fd, &status, NULL), "cannot get the status");
	remark_on_loss("throttles", status.throttles);
	remark_on_loss("missed overflows", status.missed_overflows);
	remark_on_loss("lost samples", status.lost_samples);
	remark_on_loss("lost messages", status.lost_messages);
	reading->value = value;
	reading->taken = true;
}

static const struct pfg_value *worst_value(void)
{
	const struct pfg_value *worst = values;

	for (const struct pfg_value *value = values; value < values + nr_pmds; value++)
		if (distance(value->count, LOOP_INSTRUCTIONS) >
		    distance(worst->count, LOOP_INSTRUCTIONS))
			worst = value;
	return worst;
}

void perfmon_count(const struct loop_event *event, struct readings *readings)
{
	prepare(event, readings, (struct plan){ 0 });
	measure_loop(event);
	conclude(values[0].count);
}

/* No two runs take the same cycles, so both measure the same run. */
void perfmon_count_beside_perf(const struct loop_event *event, struct readings *readings)
{
	int peer;

	prepare(event, readings, (struct plan){ 0 });
	peer = perf_begin(event, &readings->perf);
	measure_loop(event);
	perf_end(peer, &readings->perf);
	conclude(values[0].count);
}

void perfmon_count_on_all(const struct loop_event *event, struct readings *readings)
{
	prepare(event, readings, (struct plan){ .spread = EVERY_COUNTER });
	measure_loop(event);
	remark("the worst of %zu is PMD%u", nr_pmds, pmds[worst_value() - values].reg_num);
	conclude(worst_value()->count);
}

void perfmon_count_by_rdpmc(const struct loop_event *event, struct readings *readings)
{
	uint64_t before, after;

	prepare(event, readings, (struct plan){ .flags = PFM_FL_USER_READ });
	must(pfm_start(fd, NULL), "cannot start");
	must(pfg_view_read(&view, pmds[0].reg_num, &before), "cannot read");
	run_loop(event->rounds);
	must(pfg_view_read(&view, pmds[0].reg_num, &after), "cannot read");
	if (!pfg_view_is_mine(&view) || view.page->pmds[pmds[0].reg_num].index == PFM_VIEW_SYSCALL)
		remark("RDPMC is not allowed, so the kernel was asked");
	conclude(after - before);
}

static void catch_overflows(void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
	struct pfg_error error;

	must(sigaction(SIGIO, &action, NULL), "cannot catch SIGIO");
	if (pfg_signal_me(fd, SIGIO, &error))
		give_up(error.text);
}

static void take_message(const struct pfarg_msg *message)
{
	if (message->msg_type != PFM_MSG_OVFL || message->msg_ovfl_pmds[0] != 1)
		give_up("a message does not name the counter that overflowed");
	overflows++;
}

/* The counter is masked, and holds the events that came between its wrap and the interrupt. */
static void read_and_restart(int signal)
{
	const int saved_errno = errno;
	struct pfarg_pmd skid = pmds[0];
	struct pfarg_msg message;

	(void)signal;
	must(read(fd, &message, sizeof(message)), "cannot read the message");
	take_message(&message);
	must(pfm_read_pmds(fd, &skid, 1), "cannot read the counter");
	total_skid += skid.reg_value;
	if (skid.reg_value > worst_skid)
		worst_skid = skid.reg_value;
	must(pfm_restart(fd), "cannot restart");
	errno = saved_errno;
}

static void measure_with_restarts(const struct loop_event *event, struct readings *readings)
{
	prepare(event, readings, (struct plan){ .overflows = true });
	catch_overflows(read_and_restart);
	measure_loop(event);
}

void perfmon_overflows(const struct loop_event *event, struct readings *readings)
{
	measure_with_restarts(event, readings);
	remark("PMD%u skids by up to %llu", pmds[0].reg_num, (unsigned long long)worst_skid);
	conclude(overflows);
}

void perfmon_count_over_restarts(const struct loop_event *event, struct readings *readings)
{
	measure_with_restarts(event, readings);
	conclude(overflows * event->period + total_skid + values[0].raw);
}

static void take_from_view(int signal)
{
	struct pfarg_msg message;

	(void)signal;
	while (pfg_view_next(&view, &message))
		take_message(&message);
}

void perfmon_rearmed_overflows(const struct loop_event *event, struct readings *readings)
{
	prepare(event, readings, (struct plan){ .flags = PFM_FL_REARM, .overflows = true });
	catch_overflows(take_from_view);
	measure_loop(event);
	conclude(overflows);
}

void perfmon_samples(const struct loop_event *event, struct readings *readings)
{
	const struct pfm_dfl_smpl_entry *entries;
	const struct pfm_dfl_smpl_hdr *header;
	uint64_t in_loop = 0;

	prepare(event, readings, (struct plan){ .format = PFM_DFL_SMPL_NAME, .overflows = true });
	header = mmap(NULL, BUFFER_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	must(header == MAP_FAILED ? -1 : 0, "cannot map the buffer");
	measure_loop(event);
	entries = (const void *)(header + 1);
	for (uint64_t i = 0; i < header->hdr_count; i++)
		in_loop += is_in_loop(entries[i].ip);
	remark_on_loss("samples outside the loop", header->hdr_count - in_loop);
	conclude(in_loop);
}

static void measure_in_turns(const struct loop_event *event, struct readings *readings)
{
	prepare(event, readings, (struct plan){ .spread = ONE_IN_EACH_SET });
	measure_loop(event);
	for (size_t i = 0; i < nr_pmds; i++)
		if (values[i].state == PFG_NEVER_RAN)
			give_up("a set never had its turn");
}

void perfmon_sum_of_sets(const struct loop_event *event, struct readings *readings)
{
	measure_in_turns(event, readings);
	conclude(values[0].raw + values[1].raw);
}

void perfmon_scaled_set(const struct loop_event *event, struct readings *readings)
{
	measure_in_turns(event, readings);
	remark("the worse set ran for %.0f%% of the time", 100 * worst_value()->coverage);
	conclude(worst_value()->count);
}
