// SPDX-License-Identifier: MIT
#include "samples.h"

#include "internal.h"

/* A software event's copies in the other sets follow the plan's events in the vector. */
static __attribute__((noinline)) void merge_copies(const struct pfg_plan *plan,
						   struct pfarg_msg *message)
{
	const size_t bits = 64 * ARRAY_SIZE(message->msg_ovfl_pmds);
	size_t copy = plan->count;

	for (size_t i = 0; i < plan->count; i++) {
		if (!pfg_event_is_software(&plan->events[i]))
			continue;
		for (unsigned int set = 1; set < plan->nr_sets && copy < bits; set++, copy++) {
			if (!(message->msg_ovfl_pmds[copy / 64] & BIT(copy % 64)))
				continue;
			message->msg_ovfl_pmds[copy / 64] &= ~BIT(copy % 64);
			message->msg_ovfl_pmds[0] |= BIT(i);
		}
	}
}

/* A context that listens samples no event beyond the first word of the vector. */
static bool next_from_view(struct pfg_context *context, struct pfg_sample *sample)
{
	struct pfarg_msg *const message = &context->cursor.message;
	unsigned int event;

	while (!message->msg_ovfl_pmds[0]) {
		if (!pfg_view_next(&context->view, message))
			return false;
		if (context->software_in_every_set)
			merge_copies(context->plan, message);
	}
	event = __builtin_ctzll(message->msg_ovfl_pmds[0]);
	message->msg_ovfl_pmds[0] &= message->msg_ovfl_pmds[0] - 1;
	*sample = (struct pfg_sample){
		.ip = message->msg_ovfl_ip,
		.period = pfg_plan_period(context->plan, event),
		.event = event,
		.tid = message->msg_ovfl_tid,
		.cpu = message->msg_ovfl_cpu,
	};
	return true;
}

/* An entry names its register, and the plan has written no other but copies. */
static uint32_t event_of(const struct pfg_context *context, const struct pfm_dfl_smpl_entry *entry)
{
	const struct pfg_plan *const plan = context->plan;

	for (uint32_t event = plan->count - 1; event; event--) {
		if (plan->slots[event].pmd != entry->ovfl_pmd)
			continue;
		if (plan->slots[event].set == entry->set ||
		    (context->software_in_every_set && entry->ovfl_pmd >= PFM_FIRST_SOFTWARE_PMD))
			return event;
	}
	return 0;
}

static bool next_from_buffer(struct pfg_context *context, struct pfg_sample *sample)
{
	struct pfg_sample_cursor *const cursor = &context->cursor;
	const struct pfm_dfl_smpl_entry *const entry =
		(const void *)((const char *)cursor->buffer + cursor->offset);
	uint64_t with_values;
	uint32_t event;

	/* Pairs with the kernel, which releases the offset when it has written the entry. */
	if (cursor->offset >= __atomic_load_n(&cursor->buffer->hdr_cur_offs, __ATOMIC_ACQUIRE))
		return false;
	event = event_of(context, entry);
	*sample = (struct pfg_sample){
		.ip = entry->ip,
		.period = -entry->last_reset_val,
		.event = event,
		.tid = entry->pid,
		.cpu = entry->cpu,
	};
	with_values = context->plan->pmds[event].reg_smpl_pmds[0];
	cursor->offset += sizeof(*entry);
	if (with_values)
		cursor->offset += __builtin_popcountll(with_values) * sizeof(uint64_t);
	return true;
}

bool pfg_next_sample(struct pfg_context *context, struct pfg_sample *sample)
{
	if (pfg_context_is_parents(context))
		return false;
	return context->cursor.buffer ? next_from_buffer(context, sample) :
					next_from_view(context, sample);
}

bool pfg_samples_wait(const struct pfg_context *context)
{
	const struct pfg_sample_cursor *const cursor = &context->cursor;

	if (pfg_context_is_parents(context))
		return false;
	if (cursor->buffer)
		return cursor->offset < cursor->buffer->hdr_cur_offs;
	return cursor->message.msg_ovfl_pmds[0] ||
	       (context->view.page && context->view.next_message != context->view.page->msg_head);
}

uint64_t pfg_samples_in_view(const struct pfg_context *context)
{
	const volatile struct pfm_view *const page = context->view.page;
	uint64_t count, head, unread;

	if (!page || pfg_context_is_parents(context) || context->being_served)
		return 0;
	count = __builtin_popcountll(context->cursor.message.msg_ovfl_pmds[0]);
	head = page->msg_head;
	unread = head - context->view.next_message;
	for (uint64_t age = 1; age <= unread && age <= PFM_VIEW_MSGS; age++)
		count += __builtin_popcountll(page->msgs[(head - age) % PFM_VIEW_MSGS]
						      .msg_ovfl_pmds[0]);
	return count;
}

int pfg_samples_missed(const struct pfg_context *context, uint64_t *missed, struct pfg_error *error)
{
	struct pfm_status status;
	const int result = pfg_context_status(context, &status, error);

	if (!result)
		*missed = status.missed_overflows + status.lost_samples +
			  pfg_samples_overwritten(context);
	return result;
}
