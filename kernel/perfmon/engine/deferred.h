/* SPDX-License-Identifier: GPL-2.0 */
/* The irq_work, the task work and the delayed work; state.h lists what each is for. */
#ifndef _PERFMON_ENGINE_DEFERRED_H
#define _PERFMON_ENGINE_DEFERRED_H

struct irq_work;
struct pfm_counter;
struct pfm_target;
struct pt_regs;

void pfm_irq_work(struct irq_work *work);
void pfm_task_work(struct pfm_target *target);
void pfm_delayed_work(struct pfm_target *target);
void pfm_on_timeout(struct pfm_counter *clock, struct pt_regs *regs);

#endif /* _PERFMON_ENGINE_DEFERRED_H */
