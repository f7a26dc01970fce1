// SPDX-License-Identifier: GPL-2.0
/* The trace switches, and getting overflow lines from NMI to the log. */

#include <linux/cleanup.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/ratelimit.h>
#include <linux/workqueue.h>

#include <asm/local.h>

#include "core/trace.h"

#define CREATE_TRACE_POINTS
#include "core/tracepoints.h"

#ifdef CONFIG_DYNAMIC_DEBUG

/* A bit reads as set only if every one of its sites prints, whoever switched them last. */
static unsigned int get_bits(void)
{
	return (dynamic_debug_format_is_on(KBUILD_MODNAME, PFM_CALL_PREFIX) ? PFM_TRACE_CALLS : 0) |
	       (dynamic_debug_format_is_on(KBUILD_MODNAME, PFM_OVERFLOW_PREFIX) ?
			PFM_TRACE_OVERFLOWS :
			0);
}

static void set_bits(unsigned int bits)
{
	dynamic_debug_set_format(KBUILD_MODNAME, PFM_CALL_PREFIX, bits & PFM_TRACE_CALLS);
	dynamic_debug_set_format(KBUILD_MODNAME, PFM_OVERFLOW_PREFIX, bits & PFM_TRACE_OVERFLOWS);
}

#else

DEFINE_STATIC_KEY_FALSE(pfm_trace_calls_key);
DEFINE_STATIC_KEY_FALSE(pfm_trace_overflows_key);

static unsigned int get_bits(void)
{
	return (static_key_enabled(&pfm_trace_calls_key) ? PFM_TRACE_CALLS : 0) |
	       (static_key_enabled(&pfm_trace_overflows_key) ? PFM_TRACE_OVERFLOWS : 0);
}

static void set_key(struct static_key_false *key, bool on)
{
	if (on)
		static_branch_enable(key);
	else
		static_branch_disable(key);
}

static void set_bits(unsigned int bits)
{
	set_key(&pfm_trace_calls_key, bits & PFM_TRACE_CALLS);
	set_key(&pfm_trace_overflows_key, bits & PFM_TRACE_OVERFLOWS);
}

#endif /* CONFIG_DYNAMIC_DEBUG */

/* The two bits change as one.  Without CONFIG_JUMP_LABEL, a key has no lock of its own either. */
static DEFINE_MUTEX(bits_mutex);

unsigned int pfm_trace_get(void)
{
	guard(mutex)(&bits_mutex);
	return get_bits();
}

void pfm_trace_set(unsigned int bits)
{
	guard(mutex)(&bits_mutex);
	set_bits(bits);
}

/*
 * perf charges the time spent in its NMI to everyone's sample rate, so lines are
 * printed afterwards.  Writers have interrupts off, and so have finished by then.
 */
#define BACKLOG 4

struct pfm_backlog {
	local_t head;
	long tail;
	char lines[BACKLOG][160];
};

static DEFINE_PER_CPU(struct pfm_backlog, backlogs);

/* The printk_ratelimit settings apply, but not its count, nor its line without our prefix. */
static struct ratelimit_state limit = RATELIMIT_STATE_INIT_FLAGS(limit, 0, 0,
								 RATELIMIT_MSG_ON_RELEASE);
static atomic_long_t dropped;

static void report_dropped(struct work_struct *unused)
{
	const long lines = atomic_long_xchg(&dropped, 0);

	if (lines)
		printk(KERN_DEBUG PFM_OVERFLOW_PREFIX "%ld lines dropped\n", lines);
}

static DECLARE_DELAYED_WORK(report_work, report_dropped);

static void print_backlog(struct irq_work *unused)
{
	struct pfm_backlog *backlog = this_cpu_ptr(&backlogs);

	while (backlog->tail != local_read(&backlog->head)) {
		report_dropped(NULL);
		printk(KERN_DEBUG PFM_OVERFLOW_PREFIX "%s\n",
		       backlog->lines[backlog->tail % BACKLOG]);
		barrier();
		WRITE_ONCE(backlog->tail, backlog->tail + 1);
	}

	/* No further line may come to carry the news. */
	if (atomic_long_read(&dropped))
		schedule_delayed_work(&report_work, HZ);
}

static DEFINE_PER_CPU(struct irq_work, print_work) = IRQ_WORK_INIT(print_backlog);

static char *reserve_line(void)
{
	struct pfm_backlog *backlog = this_cpu_ptr(&backlogs);
	long head = local_read(&backlog->head);

	WRITE_ONCE(limit.interval, READ_ONCE(printk_ratelimit_state.interval));
	WRITE_ONCE(limit.burst, READ_ONCE(printk_ratelimit_state.burst));
	if (!__ratelimit(&limit))
		return NULL;

	do {
		if (head - READ_ONCE(backlog->tail) == BACKLOG)
			return NULL;
	} while (!local_try_cmpxchg(&backlog->head, &head, head + 1));

	return backlog->lines[head % BACKLOG];
}

void pfm_trace_overflow(const char *fmt, ...)
{
	char *line = reserve_line();
	va_list args;

	if (line) {
		va_start(args, fmt);
		vsnprintf(line, sizeof_field(struct pfm_backlog, lines[0]), fmt, args);
		va_end(args);
	} else if (atomic_long_inc_return(&dropped) > 1) {
		return;
	}
	irq_work_queue(this_cpu_ptr(&print_work));
}
