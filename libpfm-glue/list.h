/* SPDX-License-Identifier: MIT */
/* Lists of events as perf takes them: a,cpu/event=1,umask=2/,{b,c}:u */
#ifndef PFG_LIST_H
#define PFG_LIST_H

#include <pfm-glue/events.h>
#include <stdbool.h>

/* Begin with { .next = text }. */
struct pfg_list {
	const char *next; /* NULL after the last item */
	const char *group_end; /* the closing brace, while within a group */
	bool joins_previous; /* the latest item is in one group with that before it */
	char item[2 * PFG_NAME_MAX]; /* with its group's modifiers; it may be empty */
};

/* Returns 1 with the next item, 0 at the end, or -EINVAL. */
int pfg_list_next(struct pfg_list *list, struct pfg_error *error);

#endif
