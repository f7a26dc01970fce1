/* SPDX-License-Identifier: MIT */
/* The samples of one context, from its buffer or else its view.  All of it is signal-safe. */
#ifndef PFG_SAMPLES_H
#define PFG_SAMPLES_H

#include <pfm-glue/session.h>

#include "context.h"

/* Takes the oldest, and fills in all but its ucontext.  For one caller at a time. */
bool pfg_next_sample(struct pfg_context *context, struct pfg_sample *sample);

bool pfg_samples_wait(const struct pfg_context *context);

/* Whether the buffer is so full that the kernel wants it emptied. */
static inline bool pfg_buffer_is_due(const struct pfg_context *context)
{
	const struct pfg_sample_cursor *const cursor = &context->cursor;

	return cursor->buffer && cursor->buffer->hdr_cur_offs >= cursor->buffer_size / 2;
}

/* Messages that the kernel has written over before they were taken. */
static inline uint64_t pfg_samples_overwritten(const struct pfg_context *context)
{
	const struct pfg_view *const view = &context->view;
	const bool mapped = view->page && !pfg_context_is_parents(context);
	const uint64_t unread = mapped ? view->page->msg_head - view->next_message : 0;

	return view->overwritten + (unread > PFM_VIEW_MSGS ? unread - PFM_VIEW_MSGS : 0);
}

/* How many the view still holds, unless a handler is taking them now. */
uint64_t pfg_samples_in_view(const struct pfg_context *context);

/* Periods that have ended, and will never bring a sample. */
int pfg_samples_missed(const struct pfg_context *context, uint64_t *missed,
		       struct pfg_error *error);

/*
 * For a context with a view, in the process that opened it.  With no system call, a number that
 * grows whenever samples are missed, or counts come to be short without a read failing.
 */
static inline uint64_t pfg_trouble_mark(const struct pfg_context *context)
{
	const volatile struct pfm_view *const page = context->view.page;

	return page->missed + page->throttles + pfg_samples_overwritten(context) +
	       (context->cursor.buffer ? context->cursor.buffer->hdr_overflows : 0) +
	       pfg_context_is_stranded(context);
}

#endif
