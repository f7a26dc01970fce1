// SPDX-License-Identifier: MIT
#include "hold.h"

#include "internal.h"

static void start_again(struct pfg_context *context)
{
	if (!context->is_started || !pfg_context_has_fd(context))
		return;
	if (pfg_context_has_lost_counters(context) ||
	    (pfm_start(context->fd, NULL) && errno == EBUSY)) {
		pfg_context_note_loss(context, PFG_CAUSE_COUNTERS_TAKEN);
		pfg_context_begin_gap(context);
	}
	/* Another thread's stop may have come just before that start. */
	if (!context->is_started)
		pfm_stop(context->fd);
}

static void release(uint32_t entries, uint32_t cause)
{
	for (; entries; entries &= entries - 1) {
		struct pfg_listener *listener;
		struct pfg_context *const context = pfg_roster_enter(__builtin_ctz(entries),
								     &listener);

		if (!context)
			continue;
		if (pfg_context_is_held(context)) {
			context->view.reader = listener->reader;
			if (cause)
				pfg_context_note_loss(context, cause);
			start_again(context);
		}
		pfg_roster_leave(listener);
	}
}

static void release_forsaken(void)
{
	const uint64_t mask = pfg_signals_block();

	pfg_holder.address = NULL;
	release(BIT(pfg_roster.length) - 1, PFG_CAUSE_HANDLER_SKIPPED);
	pfg_signals_restore(mask);
}

void pfg_hold_mend(void)
{
	if (pfg_frame_was_left(pfg_holder))
		release_forsaken();
}

uint64_t pfg_hold_begin(struct pfg_hold *hold, int signo)
{
	uint64_t mask;

	/* The same signal could not have come inside that handler. */
	if (pfg_holder.address &&
	    ((signo && pfg_holder.signo == signo) || pfg_frame_was_left(pfg_holder)))
		release_forsaken();
	mask = pfg_signals_block();
	*hold = (struct pfg_hold){ .outer = pfg_holder };
	pfg_holder = (struct pfg_frame){ hold, signo && pfg_signals_have(mask, signo) ? signo : 0 };
	return mask;
}

void pfg_hold_add(struct pfg_hold *hold, unsigned int index, struct pfg_listener *listener,
		  struct pfg_context *context)
{
	if (!(context->is_started || context->is_stopping) || pfg_context_is_held(context) ||
	    !pfg_context_has_fd(context))
		return;
	if (pfg_context_has_lost_counters(context))
		pfg_context_end_gap(context);
	else
		pfm_stop(context->fd);
	hold->entries |= BIT(index);
	listener->reader = context->view.reader;
	context->view.reader = &pfg_holder;
	pfg_roster.vets_starts = true;
}

void pfg_hold_add_all(struct pfg_hold *hold, const struct pfg_context *except)
{
	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		if (context != except)
			pfg_hold_add(hold, i, listener, context);
		pfg_roster_leave(listener);
	}
}

void pfg_hold_end(struct pfg_hold *hold)
{
	const uint32_t entries = hold->entries;

	hold->entries = 0;
	pfg_holder = hold->outer;
	release(entries, 0);
}

bool pfg_in_handler(void)
{
	bool inside = !pfg_frame_was_left(pfg_holder);
	const uint64_t mask = pfg_signals_block();

	/* The handler of a thread's only context holds nothing. */
	for (unsigned int i = 0; !inside && i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		const struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		inside = context->being_served;
		pfg_roster_leave(listener);
	}
	pfg_signals_restore(mask);
	return inside;
}
