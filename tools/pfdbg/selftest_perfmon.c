// SPDX-License-Identifier: MIT
/* The loop as perfmon sees it, at user level in the calling thread. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libpfm-glue/listener.h"
#include "selftest.h"

#define MAX_COPIES 32
#define BUFFER_BYTES 8192
#define NR_SETS 2
/* A fast CPU runs the loop in 3 ms. */
#define TURN_NS 200000

/* The process makes one measurement, which its signal handlers share. */
static struct reading *reading;
static struct pfg_plan plan;
static struct pfg_context context;
static struct pfg_error error;
static struct pfg_value values[MAX_COPIES];
static volatile uint64_t overflows, worst_skid;

static __attribute__((format(printf, 1, 2))) void remark(const char *format, ...)
{
	size_t length = strlen(reading->remark);
	va_list arguments;

	if (length && length + strlen("; ") < sizeof(reading->remark))
		length = stpcpy(reading->remark + length, "; ") - reading->remark;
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

/* For a call that has left its cause in error. */
static void must(int result)
{
	if (result < 0)
		give_up(error.text);
}

/* For one that has left it in errno. */
static void must_call(long result, const char *action)
{
	if (result < 0)
		must(pfg_explain(context.fd, action, &error));
}

/* Returns what pfg_plan_assign() does. */
static int plan_copies(const struct loop_event *event, size_t count, enum pfg_layout layout)
{
	pfg_plan_free(&plan);
	must(pfg_plan_init(&plan, count, &error));
	for (size_t i = 0; i < count; i++) {
		must(pfg_event_find(event->name, &plan.events[i], &error));
		plan.slots[i].set = i;
	}
	return pfg_plan_assign(&plan, layout, &error);
}

static void open_and_load(struct pfg_setup setup)
{
	must(pfg_context_open(&context, &plan, &setup, &error));
	must(pfg_context_load(&context, getpid(), 0, &error));
}

static void prepare_to_count(const struct loop_event *event, struct readings *readings,
			     uint32_t flags)
{
	reading = &readings->perfmon;
	must(plan_copies(event, 1, PFG_ONE_SET));
	open_and_load((struct pfg_setup){ .flags = flags });
}

static void prepare_to_sample(const struct loop_event *event, struct readings *readings,
			      struct pfg_setup setup)
{
	reading = &readings->perfmon;
	must(plan_copies(event, 1, PFG_ONE_SET));
	pfg_plan_arm(&plan, 0, &(struct pfg_period){ .events = event->period, .notify = true });
	open_and_load(setup);
}

static void measure_loop(const struct loop_event *event)
{
	must(pfg_context_start(&context, &error));
	run_work(event);
	must(pfg_context_stop(&context, &error));
	must(pfg_context_read(&context, values, plan.count, &error));
}

static void conclude(uint64_t value)
{
	struct pfg_value last;
	uint64_t missed;

	must(pfg_context_read(&context, &last, 1, &error));
	must(pfg_samples_missed(&context, &missed, &error));
	/* The checks that restart are masked for their handlers, by design. */
	for (uint32_t causes = last.causes & ~PFG_CAUSE_MASKED; causes; causes &= causes - 1)
		remark("%s", pfg_cause_text(causes));
	if (missed)
		remark("samples missed: %llu", (unsigned long long)missed);
	reading->value = value;
	reading->taken = true;
}

static const struct pfg_value *worst_value(void)
{
	const struct pfg_value *worst = values;

	for (const struct pfg_value *value = values; value < values + plan.count; value++)
		if (distance(value->count, LOOP_INSTRUCTIONS) >
		    distance(worst->count, LOOP_INSTRUCTIONS))
			worst = value;
	return worst;
}

void perfmon_count(const struct loop_event *event, struct readings *readings)
{
	prepare_to_count(event, readings, 0);
	measure_loop(event);
	conclude(values[0].count);
}

/* No two runs take the same cycles, so both measure the same run. */
void perfmon_count_beside_perf(const struct loop_event *event, struct readings *readings)
{
	int peer;

	prepare_to_count(event, readings, 0);
	peer = perf_begin(event, &readings->perf);
	measure_loop(event);
	perf_end(peer, &readings->perf);
	conclude(values[0].count);
}

/* The later of two contexts on the thread gives the reading, if the earlier saw as much. */
void perfmon_count_twice(const struct loop_event *event, struct readings *readings)
{
	struct pfg_context earlier;
	struct pfg_value seen;

	prepare_to_count(event, readings, 0);
	earlier = context;
	open_and_load((struct pfg_setup){ 0 });
	must(pfg_context_start(&earlier, &error));
	measure_loop(event);
	must(pfg_context_read(&earlier, &seen, 1, &error));
	if (seen.state != PFG_EXACT || seen.count < values[0].count)
		give_up("the first context missed events that the second saw");
	conclude(values[0].count);
}

void perfmon_count_on_all(const struct loop_event *event, struct readings *readings)
{
	size_t count = 1;

	reading = &readings->perfmon;
	while (count < MAX_COPIES && !plan_copies(event, count + 1, PFG_ONE_SET))
		count++;
	must(plan_copies(event, count, PFG_ONE_SET));
	open_and_load((struct pfg_setup){ 0 });
	measure_loop(event);
	remark("the worst of %zu is PMD%u", count, plan.slots[worst_value() - values].pmd);
	conclude(worst_value()->count);
}

void perfmon_count_by_rdpmc(const struct loop_event *event, struct readings *readings)
{
	const struct pfg_view *const view = &context.view;
	uint64_t before, after;
	unsigned int pmd;

	prepare_to_count(event, readings, PFM_FL_USER_READ);
	pmd = plan.slots[0].pmd;
	must(pfg_context_start(&context, &error));
	must_call(pfg_view_read(view, pmd, &before), "cannot read");
	run_loop(event->rounds);
	must_call(pfg_view_read(view, pmd, &after), "cannot read");
	if (!pfg_view_is_mine(view) || view->page->pmds[pmd].index == PFM_VIEW_SYSCALL)
		remark("RDPMC is not allowed, so the kernel was asked");
	conclude(after - before);
}

static void catch_overflows(void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

	must_call(sigaction(SIGIO, &action, NULL), "cannot catch SIGIO");
	must(pfg_signal_me(context.fd, SIGIO, &error));
}

/* The counter is masked.  What it has gained beyond a period came between wrap and interrupt. */
static void read_and_restart(int signal)
{
	static uint64_t total_at_restart;
	const int saved_errno = errno;
	struct pfarg_msg message;
	struct pfg_value total;
	uint64_t skid;

	(void)signal;
	must_call(read(context.fd, &message, sizeof(message)), "cannot read the message");
	if (message.msg_type != PFM_MSG_OVFL || message.msg_ovfl_pmds[0] != 1)
		give_up("a message does not name the counter that overflowed");
	must(pfg_context_read(&context, &total, 1, &error));
	skid = total.raw - total_at_restart - pfg_plan_period(&plan, 0);
	if (skid > worst_skid)
		worst_skid = skid;
	total_at_restart = total.raw;
	overflows++;
	must_call(pfg_context_restart(&context), "cannot restart");
	errno = saved_errno;
}

static void measure_with_restarts(const struct loop_event *event, struct readings *readings)
{
	prepare_to_sample(event, readings, (struct pfg_setup){ 0 });
	catch_overflows(read_and_restart);
	measure_loop(event);
}

void perfmon_overflows(const struct loop_event *event, struct readings *readings)
{
	measure_with_restarts(event, readings);
	remark("PMD%u skids by up to %llu", plan.slots[0].pmd, (unsigned long long)worst_skid);
	conclude(overflows);
}

void perfmon_count_over_restarts(const struct loop_event *event, struct readings *readings)
{
	measure_with_restarts(event, readings);
	conclude(values[0].raw);
}

static void take_from_view(int signal)
{
	struct pfg_sample sample;

	(void)signal;
	while (pfg_next_sample(&context, &sample))
		overflows++;
}

void perfmon_rearmed_overflows(const struct loop_event *event, struct readings *readings)
{
	prepare_to_sample(event, readings, (struct pfg_setup){ .flags = PFM_FL_REARM });
	catch_overflows(take_from_view);
	measure_loop(event);
	conclude(overflows);
}

/* A quarter of a period, which if it were counted would bring a third more calls. */
static void work_in_handler(const struct pfg_sample *sample, void *unused)
{
	(void)unused;
	run_loop(sample->period / (LOOP_INSTRUCTIONS / LOOP_BRANCHES) / 4);
	overflows++;
}

/* As sessions and PAPI_overflow() sample. */
void perfmon_paused_overflows(const struct loop_event *event, struct readings *readings)
{
	struct pfg_setup setup = { 0 };

	pfg_listener_prepare(&setup);
	prepare_to_sample(event, readings, setup);
	must(pfg_listener_install(SIGIO, true, &error));
	must(pfg_listener_open(&context, SIGIO, work_in_handler, NULL, &error));
	must(pfg_roster_enlist(&context, &error));
	pfg_listener_resume(&context);
	measure_loop(event);
	conclude(overflows);
}

void perfmon_samples(const struct loop_event *event, struct readings *readings)
{
	uint64_t in_loop = 0, elsewhere = 0;
	struct pfg_sample sample;

	prepare_to_sample(event, readings, (struct pfg_setup){ .buffer_size = BUFFER_BYTES });
	measure_loop(event);
	while (pfg_next_sample(&context, &sample)) {
		in_loop += is_in_loop(sample.ip);
		elsewhere += !is_in_loop(sample.ip);
	}
	if (elsewhere)
		remark("samples outside the loop: %llu", (unsigned long long)elsewhere);
	conclude(in_loop);
}

static void measure_in_turns(const struct loop_event *event, struct readings *readings)
{
	reading = &readings->perfmon;
	must(plan_copies(event, NR_SETS, PFG_GIVEN_SETS));
	open_and_load((struct pfg_setup){ .switch_ns = TURN_NS });
	measure_loop(event);
	for (size_t i = 0; i < NR_SETS; i++)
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
