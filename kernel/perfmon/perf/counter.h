/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One perf event, and how to have it interrupt at a given count whatever its
 * source.  The functions are for a gated context, and need a live section.
 */
#ifndef _PERFMON_PERF_COUNTER_H
#define _PERFMON_PERF_COUNTER_H

#include <linux/perf_event_owner.h>

#include "perf/source.h"

/* Of the layers above, which this one only passes back. */
struct pfm_context;
struct pfm_group;
struct pfm_pmd;

/* The period of a counter whose wrap is of no interest. */
#define PFM_PERIOD_NEVER BIT_ULL(62)
/* One that lets the kernel make progress, and still brings another interrupt soon. */
#define PFM_PERIOD_FALLBACK BIT_ULL(20)
/* perf's limit for a clock, in ns. */
#define PFM_SHORTEST_TIMER 10000

/**
 * struct pfm_counter - one perf event; fixed once made, unless a field says otherwise
 * @event: The original, if it is inherited.
 * @pmd: The PMD that it stands for; NULL for a group's clock.
 * @ctx: Its owner.
 * @group: To which it belongs.
 * @reg: The number of @pmd.
 * @alarm: How it interrupts.
 * @checked_later: A later hardware counter will show whether the whole group fits.
 * @throttled: Live.  perf has stopped it for overflowing too often, and that has
 *	       not been added to the context's losses yet.
 * @timer_due: Live.  The count at which a clock's timer is expected to expire.
 * @collected: Mutex.  How much of a summed context's count is in @pmd already.
 * @period: With which each of a summed context's threads samples, or 0.
 * @random_mask: Of what is added to @period.
 * @phase: Advanced for each new thread, to choose its first period.
 * @what: The event from which it was made.
 */
struct pfm_counter {
	struct perf_event *event;
	struct pfm_pmd *pmd;
	struct pfm_context *ctx;
	struct pfm_group *group;
	unsigned int reg;
	u8 alarm;
	bool checked_later;
	bool throttled;
	union {
		u64 timer_due;
		u64 collected;
	};
	u64 period;
	u64 random_mask;
	atomic64_t phase;
	struct pfm_event what;
};

/*
 * What perf calls in NMI.  The macro defines one that runs @fn(counter, regs), so that
 * the hottest path of all needs no second indirect call.
 */
typedef void pfm_nmi_handler(struct perf_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs);

#define PFM_DEFINE_NMI_HANDLER(name, fn)                                                         \
	void name(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs) \
	{                                                                                        \
		fn(perf_event_owner_context(event), regs);                                       \
	}

static inline bool pfm_counter_is_hardware(const struct pfm_counter *counter)
{
	return counter->alarm == PFM_ALARM_NMI;
}

/* The count as of the last read. */
static inline u64 pfm_counter_peek(const struct pfm_counter *counter)
{
	return perf_event_peek_local(counter->event);
}

static __always_inline u64 pfm_counter_read(const struct pfm_counter *counter)
{
	return perf_event_count_local(counter->event);
}

static inline bool pfm_counter_is_throttled(const struct pfm_counter *counter)
{
	return perf_event_is_throttled_local(counter->event);
}

/* Events until a hardware counter interrupts, as of the last read; not positive if it has. */
static inline s64 pfm_counter_left(const struct pfm_counter *counter)
{
	return perf_event_period_left_local(counter->event);
}

/* Set the period that begins at the next interrupt, or for a clock at the present one. */
static inline void pfm_counter_stage(const struct pfm_counter *counter, u64 period)
{
	perf_event_stage_period_local(counter->event, period);
}

/* Let the next interrupt be the last. */
static inline void pfm_counter_silence(struct pfm_counter *counter)
{
	pfm_counter_stage(counter, PFM_PERIOD_NEVER);
}

u64 pfm_counter_program_software(struct pfm_counter *counter, u64 left, u64 period);
bool pfm_counter_follow_software(struct pfm_counter *counter, s64 left, bool in_own_handler);
void pfm_counter_silence_software(struct pfm_counter *counter);
void pfm_timer_expire_in(struct perf_event *clock, s64 ns);

/*
 * Interrupt after @left events from the returned count, and stage @period.  Not
 * in NMI.  A hardware counter must be frozen unless pfm_pmu.independent is set.
 */
static inline u64 pfm_counter_program(struct pfm_counter *counter, u64 left, u64 period)
{
	if (unlikely(!pfm_counter_is_hardware(counter)))
		return pfm_counter_program_software(counter, left, period);
	return perf_event_set_period_local(counter->event, left, period);
}

/* How user mode gets the count: *@offset plus RDPMC(result - 1).  0 if it cannot. */
static inline u32 pfm_counter_user_index(const struct pfm_counter *counter, unsigned int width,
					 u64 *offset)
{
	if (!pfm_counter_is_hardware(counter) || !pfm_arch_user_read_allowed())
		return 0;
	return perf_event_user_index_local(counter->event, width, offset);
}

static inline unsigned int pfm_interrupts_per_tick(void)
{
	return DIV_ROUND_UP(READ_ONCE(sysctl_perf_event_sample_rate), HZ);
}

#endif /* _PERFMON_PERF_COUNTER_H */
