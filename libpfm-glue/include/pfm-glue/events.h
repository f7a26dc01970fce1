/* SPDX-License-Identifier: MIT */
/* Event names and their encodings.  Nothing here needs perfmon in the kernel. */
#ifndef PFM_GLUE_EVENTS_H
#define PFM_GLUE_EVENTS_H

#include <pfm-glue/calls.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PFG_NAME_MAX 256 /* with the final NUL */

/* Privilege levels */
#define PFG_USER 0x1
#define PFG_KERNEL 0x2

/* Parts of pfg_event.code that a caller may change before it assigns registers */
#define PFG_CODE_EDGE (1ULL << 18)
#define PFG_CODE_ANY_THREAD (1ULL << 21)
#define PFG_CODE_INVERT (1ULL << 23)
#define PFG_CODE_CMASK(threshold) (((threshold)&0xffULL) << 24)

/* pfg_event.flags */
#define PFG_EVENT_LEVELS_NAMED 0x1 /* the name chose the levels; otherwise they are PFG_USER */

/* pfg_event.source */
#define PFG_SOURCE_CORE 0 /* the CPU's counters */
#define PFG_SOURCE_SOFTWARE 1 /* the kernel: it takes no counter, and code is one of PFM_SW_* */

/* Plain data: copy it freely. */
struct pfg_event {
	uint64_t code; /* the event selector, without level, interrupt and enable bits */
	uint64_t extra; /* the second code of an offcore response or frontend event */
	uint32_t levels; /* PFG_USER, PFG_KERNEL or both; a caller may change it */
	uint32_t flags;
	int32_t index; /* for pfg_event_info(); -1 for a raw code */
	uint32_t source;
	uint32_t reserved[8];
	char name[PFG_NAME_MAX]; /* in its standard spelling, which is accepted back */
};

/*
 * Encodes one name: [pmu::]EVENT[:MASK]...[:modifier[=value]]..., one of perf's generic, cache or
 * software names, a raw code (r1c2, 0x1c2) or perf's terms (cpu/event=0xc2,umask=1/u).  Spaces are
 * ignored, as is case but in perf's modifiers, and dots are colons.  The modifiers are u, k, uk, e,
 * i, c=N and t, and whatever else libpfm4 has for the event.
 *
 * ENOENT: no such event or mask; the text has the nearest names.  EINVAL: a bad modifier or
 * combination.  EOPNOTSUPP: the event needs something that perfmon lacks, such as PEBS.
 */
int pfg_event_find(const char *name, struct pfg_event *event, struct pfg_error *error);

/* pfg_event_info.flags */
#define PFG_INFO_USABLE 0x1 /* pfg_event_find() accepts the name as it stands */
#define PFG_INFO_GENERIC 0x2 /* one of perf's names; these come last */
#define PFG_INFO_DEFAULT_MASK 0x4 /* this mask is implied if none is named */
#define PFG_INFO_SOFTWARE 0x8 /* of PFG_SOURCE_SOFTWARE; the last of the generic names */

struct pfg_event_info {
	const char *pmu; /* libpfm4's name for the event's table, or "generic" */
	const char *description; /* of the mask, if one was asked for */
	uint64_t code; /* the event's number, or the mask's */
	uint32_t nr_masks;
	uint32_t flags;
	uint32_t reserved[8];
	char name[PFG_NAME_MAX]; /* EVENT or EVENT:MASK, after "pmu::" if it needs that */
};

/*
 * Describes this CPU's event number index, or with mask >= 0 one of its unit masks.  Both run
 * from 0 without gaps, and ENOENT marks the end.  The strings last as long as the process.
 * An event that is not PFG_INFO_USABLE may still have masks that are.
 */
int pfg_event_info(int index, int mask, struct pfg_event_info *info, struct pfg_error *error);

#ifdef __cplusplus
}
#endif

#endif
